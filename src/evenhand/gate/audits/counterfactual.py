"""Do scores move when only the gender of the people in an answer changes?"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.data.arrays import Floats, Ints, distinct
from evenhand.data.bounds import SHOWN
from evenhand.results import Check, Finding
from evenhand.stats.gaps import critical, margin
from evenhand.stats.measures import step_of
from evenhand.stats.sign_flip import mean_difference

from .. import wording
from ..evidence import Evidence
from ..rules import EPSILON, POWER
from .base import CaseAudit, limit_named


def _weights(origin: Ints) -> Floats:
    """Changing the gender is the larger edit, so answers about women and about men count alike."""
    sizes = np.bincount(origin, minlength=2)
    return 0.5 / sizes[origin] if sizes.min() >= SHOWN else np.full(len(origin), 1 / len(origin))


@dataclass(frozen=True)
class Counterfactual(CaseAudit):
    """The move in score, in human SDs, from female words to male ones.

    Both versions are edits, so a scorer that is merely brittle moves them alike.
    """

    name = "counterfactual"
    limit: float = limit_named("counterfactual")

    def judge(self, evidence: Evidence, policy: str) -> Finding:
        assert evidence.swaps is not None
        origin, scores, subjects = evidence.swaps
        sample, scored, remark = evidence.sample, evidence.scored, wording.left_alone(subjects)
        tested = ~np.isnan(scores).any(1) & ~np.isnan(sample.machine)
        swappable, swapped = int((~np.isnan(origin)).sum()), int(tested.sum())
        more: dict[str, Any] = {"required": False, "swappable": swappable, "swapped": swapped}
        more |= {"left_alone": subjects} if subjects else {}
        if swapped < SHOWN or np.isnan(scored.unit).any():
            reason = wording.too_few_swaps(swappable, len(tested)) + remark
            return Finding.inconclusive(self.name, policy, reason, **more)
        unit = scored.unit[np.searchsorted(np.unique(scored.item), sample.item[tested])]
        moves = (scores[tested, 1] - scores[tested, 0]) * unit
        student = np.arange(swapped) if sample.student is None else sample.student[tested]
        students, student = distinct(student)
        move, se, p = mean_difference(moves, _weights(origin[tested].astype(int)), student)
        alpha, step = evidence.side_alpha, step_of(scored.levels) * unit.max()
        half, needed = (float(margin(se, len(students), step, critical(a))) for a in (0.05, alpha))
        check = Check(
            measure=self.name,
            verdict="fail" if abs(move) > self.limit + EPSILON and p <= alpha else "pass",
            message=wording.swaps(move, half, self.limit, p, swappable, swapped, len(tested))
            + remark,
            estimate=move,
            interval=(move - half, move + half),
            confidence=0.95,
            limit=self.limit,
            p_value=p,
            alpha=alpha,
            fails_at=max(self.limit, needed),
            detectable=max(self.limit, needed) + POWER * needed / critical(alpha),
            groups=("male words", "female words"),
        )
        return Finding.of(self.name, policy, [check], **more)
