"""What may be published: no output gives scores for fewer than 10 students."""

from itertools import combinations

import numpy as np

from evenhand.data.arrays import Bools, Ints
from evenhand.data.bounds import SHOWN
from evenhand.data.labels import main_pair
from evenhand.results import Check, Verdict
from evenhand.stats.contrasts import Contrasts
from evenhand.stats.sample import Sample

WITHHELD = "One group has under 10 students, so the figures are withheld."


def shown_groups(sample: Sample) -> list[int]:
    """The groups whose own figures may be shown."""
    return list(np.flatnonzero(sample.fewest >= SHOWN).tolist())


def shown_pairs(sample: Sample) -> Ints:
    """Every two of them that are reported groups."""
    reported = [code for code in shown_groups(sample) if sample.reported[code]]
    return np.array([*combinations(reported, 2)], int).reshape(-1, 2)


def shown_pair(sample: Sample) -> tuple[int, int] | None:
    """The two of them that the paper's gaps are between."""
    return main_pair(sample.names, sample.fewest)


def shows_totals(sample: Sample) -> bool:
    """Whether figures for all its groups together may be shown."""
    return bool(sample.fewest.sum() >= SHOWN)


def shown_comparisons(contrasts: Contrasts) -> Bools:
    """The comparisons whose gaps may be shown."""
    return np.asarray(contrasts.fewest.min(1) >= SHOWN)


def withheld(
    measure: str, verdict: Verdict, limit: float, groups: tuple[str, str], message: str
) -> Check:
    """All that is said of any other: a small group can fail a case, but with no figure."""
    return Check(measure=measure, verdict=verdict, message=message, limit=limit, groups=groups)
