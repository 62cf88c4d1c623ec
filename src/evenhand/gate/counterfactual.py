"""Do scores move when only the gender of the people in an answer changes?"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from ..arrays import Floats, Ints, distinct
from ..bounds import SHOWN
from ..stats.gaps import critical, margin
from ..stats.measures import step_of
from ..stats.saddlepoint import upper_tail
from ..text import p_text
from .case import Case
from .findings import Check, Finding
from .rules import EPSILON, POWER

NAME = "counterfactual"


def sign_flip(values: Floats) -> float:
    """Two-sided p that each value was as likely to have the other sign."""
    sizes, counts = np.unique(np.abs(values[values != 0]), return_counts=True)
    total, sd = abs(values.sum()), np.sqrt(sizes**2 @ counts)
    if total <= 1.5 * sd:
        return float(2 * ndtr(-total / sd)) if sd else 1.0
    half = np.full((1, len(sizes)), 0.5)
    tail = upper_tail(np.array([total / 2 * (1 - 1e-6)]), counts[None] * 1.0, half, sizes[None])
    return float(min(2 * max(tail[0], 0.5 ** counts.sum()), 1))


def _mean_move(moves: Floats, origin: Ints, student: Ints) -> tuple[float, float, float]:
    """The mean, its standard error and its p-value, with the student as the unit."""
    # Changing the gender is the larger edit, so answers about women and about men count equally.
    sizes = np.bincount(origin, minlength=2)
    weights = 0.5 / sizes[origin] if sizes.min() >= SHOWN else np.full(len(moves), 1 / len(moves))
    parts = np.bincount(student, moves * weights).round(12)
    mean = math.fsum(parts)  # exact, so that the order of the rows cannot matter
    se = math.sqrt(math.fsum((parts - mean * np.bincount(student, weights).round(12)) ** 2))
    return mean, se, sign_flip(np.sort(parts) * 1.0)


@dataclass(frozen=True, repr=False)
class Counterfactual:
    """One entry for each response of the case."""

    origin: Floats  # 0 where its gendered words were mostly female, 1 male, NaN where it has none
    scores: Floats  # on the scale: with all of them female, and with all of them male

    def __call__(self, case: Case, alpha: float) -> Finding:
        """Both versions are edits, so a scorer that is merely brittle moves them alike."""
        policy, sample = case.policies[0], case.sample
        swappable, tested = int((~np.isnan(self.origin)).sum()), ~np.isnan(self.scores).any(1)
        tested &= ~np.isnan(sample.machine)
        details = {"swappable": swappable, "swapped": int(tested.sum())}
        had = f"{swappable:,} of {len(tested):,} answers had a gendered word to swap"
        if tested.sum() < SHOWN or np.isnan(case.scored.unit).any():
            reason = f"{had}: too few to test." if swappable else "No answer had anything to swap."
            return Finding(
                NAME, policy, (Check(NAME, "inconclusive", reason),), False, None, details
            )
        unit = case.scored.unit[np.searchsorted(np.unique(case.scored.item), sample.item[tested])]
        moves = (self.scores[tested, 1] - self.scores[tested, 0]) * unit
        student = np.arange(len(moves)) if sample.student is None else sample.student[tested]
        move, se, p = _mean_move(moves, self.origin[tested].astype(int), distinct(student)[1])
        size, step = len(set(student)), step_of(case.scored.levels) * unit.max()
        half, reach = (float(margin(se, size, step, critical(a))) for a in (0.05, alpha))
        limit = case.limits.counterfactual
        failed = abs(move) > limit + EPSILON and p <= alpha
        text = (
            f"An answer scores {abs(move):.2f} SD {'lower' if move > 0 else 'higher'} when the "
            f"people in it are female than when they are male "
            f"(95% interval {abs(move) - half:.2f} to {abs(move) + half:.2f}; "
            f"limit {limit:.2f}; {p_text(p)}; {had}, and "
            f"{len(moves):,} were swapped)."
        )
        check = Check(
            NAME,
            "fail" if failed else "pass",
            text,
            estimate=move,
            interval=(move - half, move + half),
            confidence=0.95,
            limit=limit,
            p_value=p,
            alpha=alpha,
            fails_at=max(limit, reach),
            detectable=max(limit, reach) + POWER * reach / critical(alpha),
            groups=("male words", "female words"),
        )
        return Finding(NAME, policy, (check,), required=False, details=details)
