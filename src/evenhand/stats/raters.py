"""How the human raters agree with each other."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from evenhand.data.arrays import Bools, Floats, tabulate

from .sample import Sample


class RatingPairs(NamedTuple):
    """Every pair of independent ratings of one response."""

    counts: Floats  # item × the earlier column's level × the later one's
    levels: Floats
    rated: Bools  # which responses have a pair

    @property
    def responses(self) -> int:
        """How many do."""
        return int(self.rated.sum())


def rating_pairs(sample: Sample, group: int | None = None) -> RatingPairs | None:
    """Of everyone or of one group; None if no response was rated twice."""
    if sample.ratings is None:
        return None
    twice = (~np.isnan(sample.ratings)).sum(1) > 1
    if not (twice := twice if group is None else twice & (sample.group == group)).any():
        return None
    ratings, item = sample.ratings[twice], sample.cells[0][twice]
    levels = np.unique(ratings[~np.isnan(ratings)])
    counts = np.zeros((len(sample.unit), len(levels), len(levels)))
    for first, second in combinations(np.searchsorted(levels, ratings.T), 2):
        both = np.maximum(first, second) < len(levels)  # a missing rating sorts last
        counts += tabulate((item[both], first[both], second[both]), counts.shape)
    return RatingPairs(counts, levels, twice)
