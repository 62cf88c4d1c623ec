"""What may be published: no output gives scores for fewer than 10 students."""

import numpy as np

from evenhand.data.arrays import Bools
from evenhand.data.bounds import SHOWN
from evenhand.data.labels import main_pair
from evenhand.results import Check, Verdict
from evenhand.stats.contrasts import Contrasts
from evenhand.stats.sample import Sample

WITHHELD = "One group has under 10 students, so the figures are withheld."


def shown_groups(sample: Sample) -> list[int]:
    """The groups whose own figures may be shown."""
    return list(np.flatnonzero(sample.students >= SHOWN).tolist())


def shown_pair(sample: Sample) -> tuple[int, int] | None:
    """The two of them that the paper's gaps are between."""
    return main_pair(sample.names, sample.students)


def shows_totals(sample: Sample) -> bool:
    """Whether figures for all its groups together may be shown."""
    return bool(sample.students.sum() >= SHOWN)


def shown_comparisons(contrasts: Contrasts) -> Bools:
    """The comparisons whose gaps may be shown."""
    return np.asarray(contrasts.students.min(1) >= SHOWN)


def withheld(
    measure: str, verdict: Verdict, limit: float, groups: tuple[str, str], message: str
) -> Check:
    """All that is said of any other: a small group can fail a case, but with no figure."""
    return Check(measure=measure, verdict=verdict, message=message, limit=limit, groups=groups)
