"""The `williamson` and `naep` policies: the field's own limits, on point estimates."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .findings import Check, Finding, judge
from .limits import Limits
from .rules import EPSILON
from .words import students


def _floor(measure: str, what: str, value: float, floor: float, why: str = "") -> Check:
    text = f"{what} is {value:.3f}; at least {floor:.3f} is needed{why}."
    text = f"{what} is undefined." if np.isnan(value) else text
    verdict = judge(value >= floor - EPSILON, value)
    return Check(measure, verdict, text, value, limit=floor, at_least=True)


def _size(measure: str, what: str, value: float, limit: float, inclusive: bool = True) -> Check:
    text = f"{what} is {value:.3f}; the limit is {limit:g} either way."
    text = f"{what} is undefined, as the human scores do not vary." if np.isnan(value) else text
    verdict = judge(abs(value) <= limit + (EPSILON if inclusive else -EPSILON), value)
    return Check(measure, verdict, text, value, limit=limit)


def field_policy(
    policy: str, standard: Mapping[str, Any] | None, declared: float | None, limits: Limits, by: str
) -> list[Finding]:
    """Agreement, and each group's SMD. `declared` is a human-human QWK from the config."""
    if not standard or not standard["groups"]:
        reason = "No group has 10 scored students."
        return [Finding.open(name, policy, reason) for name in ("agreement", "group_smd")]
    williamson, qwk = policy == "williamson", standard["qwk"]
    drop = limits.williamson_degradation if williamson else limits.naep_degradation
    humans = standard.get("human_human", {}).get("qwk", np.nan) if declared is None else declared
    if np.isnan(humans):
        reason = "There is no human-human QWK: add a human2 column, or human_qwk to the config."
        checks = [Check("degradation", "inconclusive", reason, limit=drop)]
    else:
        why = f", which is {drop:g} below the humans' {humans:.3f}"
        checks = [_floor("degradation", "QWK", qwk, humans - drop, why)]
    if williamson:
        checks += [
            _floor("qwk", "QWK", qwk, limits.qwk),
            _size("smd", "SMD", standard["smd"], limits.smd),
        ]
    groups = [
        _size(
            "group_smd", f"The SMD of {students(name, by)}", of["smd"], limits.group_smd, williamson
        )
        for name, of in sorted(standard["groups"].items(), key=lambda kv: -abs(kv[1]["smd"]))
    ]
    return [Finding.of("agreement", policy, checks), Finding.of("group_smd", policy, groups)]
