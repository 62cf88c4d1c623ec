"""`evenhand.audit`: the gate's verdict on scores that are already in memory."""

from collections.abc import Mapping, Sequence
from typing import Any

from evenhand.config.settings import Settings
from evenhand.data.errors import EvenhandError
from evenhand.data.rounding import Ties
from evenhand.data.scale import Declared
from evenhand.data_contracts.arrays import from_arrays
from evenhand.engine.plan import InMemory, Plan
from evenhand.engine.run import Run
from evenhand.gate.limits import Limits

from .report import Report


def audit(
    human: Any,
    machine: Any,
    group: Any,
    item: Any = None,
    policy: str | Sequence[str] = "default",
    seed: int = 0,
    *,
    student: Any = None,
    human1: Any = None,
    human2: Any = None,
    scale: Declared | None = None,
    ties: Ties = "split",
    limits: Limits | Mapping[str, float] | None = None,
    reliability: float | None = None,
    human_qwk: float | None = None,
    by: str = "gender",
) -> Report:
    """Audit machine scores against human ones, for each item and for all items pooled.

    Each of the first four arguments, `student`, `human1` and `human2` has one entry for each
    response, and None or NaN where there is none. Pass `student` when students answer several
    items; without it, a group counts as no more students than its largest item has. Pass `human1`
    when `human` is a mean, sum or majority of ratings, and its `reliability` when there are no
    second ratings. `by` names the groups' attribute, and their labels are read as those of a column
    of that name. The statistics draw no random numbers, so `seed` is only recorded.

    >>> scores = [0, 1, 2, 3] * 20
    >>> audit(scores, scores, ["male"] * 40 + ["female"] * 40).verdict
    'pass'
    """
    given = {"policy": policy, "seed": seed, "scale": scale, "limits": limits, "by": [by]}
    given = {key: value for key, value in given.items() if value is not None}
    given |= {} if ties == "split" else {"ties": ties}
    raters = {"reliability": reliability, "human_qwk": human_qwk}
    settings = Settings.of(given | raters, "In the arguments")
    scores = {"human": human, "machine": machine, "human1": human1, "human2": human2}
    arrays = scores | {"group": group, "item": item, "student": student}
    responses = from_arrays(arrays, settings.by[0], settings.scale)
    report = Run(Plan(settings, InMemory(responses=responses))).complete().report()
    if report.errors:  # no scorer ran, so the fault is evenhand's own and no verdict
        raise EvenhandError(report.errors[0])
    return Report.of(report)
