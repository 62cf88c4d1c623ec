"""Several scorers side by side: how each differs from the others, on the same responses."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np

from evenhand.data.arrays import Ints
from evenhand.gate.baseline import Incomparable, OldScores
from evenhand.gate.evidence import CaseKey, Evidence
from evenhand.gate.withholding import shown_comparisons
from evenhand.results import Case
from evenhand.results.document import Difference
from evenhand.stats.gaps import Z95

from .evidence import gather
from .scoring import Scoring

ALL_PAIRS = 6  # of more scorers than this, each is compared with the first alone


def _between(
    scoring: Scoring, cases: Mapping[CaseKey, Case], old: CaseKey, gathered: tuple[Evidence, Ints]
) -> Iterator[Difference]:
    (evidence, rows), plan, new = gathered, scoring.plan, gathered[0].key
    scores = scoring.scores(plan.candidates[old.scorer], old.training)[0][rows]
    change = OldScores(scores).change(evidence.sample, evidence.reliability)
    if isinstance(change, Incomparable) or not (shown := shown_comparisons(change.contrasts)).any():
        return

    def of(group: str | None, estimate: float | None, **ends: tuple[float, float]) -> Difference:
        which = {"scorer": new.scorer, "against": old.scorer, "item": new.item, "group": group}
        what = {"by": group and new.by, "measure": "true_shift" if group else "qwk"}
        return Difference.model_validate(which | what | ends | {"estimate": estimate})

    gain, half = change.qwk.after - change.qwk.before, Z95 * change.qwk.se
    if new.by == plan.by and not np.isnan(gain):
        yield of(None, gain, range=(gain, gain), interval=(gain - half, gain + half))
    gaps = change.difference["shift"]
    for group, (at, sign) in change.contrasts.against_the_rest.items():
        if not shown[at] or np.isnan(possible := sign * gaps.beyond[at, 0]).any():
            continue
        ends, estimate = sign * np.array(gaps.bounds(Z95))[:, at, 0], None
        before, after = (
            getattr(cases[k].true_shift.get(group), "estimate", None) for k in (old, new)
        )
        if before is not None and after is not None:  # so that it agrees with each scorer's own
            moved = (estimate := after - before) - possible[1]
            possible, ends = possible + moved, ends + moved
        yield of(
            group, estimate, range=(min(possible), max(possible)), interval=(min(ends), max(ends))
        )


def differences(scoring: Scoring, cases: Mapping[CaseKey, Case]) -> Iterator[Difference]:
    """Over all items or, where those were not pooled, for each."""
    gated = [key for key, case in cases.items() if case.gated]
    alike: dict[tuple[str | None, str], list[CaseKey]] = {}
    for key in [key for key in gated if key.item is None] or gated:
        alike.setdefault((key.item, key.by), []).append(key)
    for keys in alike.values():
        gathered = {key: gather(scoring, key) for key in keys[1:]}
        for old, new in combinations(keys, 2):
            if old is keys[0] or len(keys) <= ALL_PAIRS:
                yield from _between(scoring, cases, old, gathered[new])
