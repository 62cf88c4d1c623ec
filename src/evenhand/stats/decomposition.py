"""Why two groups' scores differ: at which levels, and how much of it other columns account for."""

from typing import Any, NamedTuple

import numpy as np

from evenhand.data.arrays import Bools, Floats, Ints, distinct, quotient, ratio

from .measures import bands
from .sample import Sample

Sides = tuple[Bools, Bools]  # which groups are on each side of a comparison


class ByLevel(NamedTuple):
    """Each human level's part of the gap in points, and each side's shares marked down and up."""

    part: Floats
    marked_down: Floats  # level × side
    marked_up: Floats


class HeldEqual(NamedTuple):
    """The gap that is left when a column is held equal too, and how the sides differ in it."""

    gap_left: float
    difference: float


def _matched(values: Floats, strata: Ints, first: Floats) -> float:
    """The first group's mean minus the second's, averaged over strata as the audits do."""
    strata = distinct(strata)[1]
    away = first - (np.bincount(strata, first) / np.bincount(strata))[strata]
    return round(quotient(away @ values, round(float(away @ away), 9)), 9)


def by_level(sample: Sample, sides: Floats) -> ByLevel:
    """The parts add up to the gap at equal human score. `sides` has each one's mix of groups."""
    tables = np.tensordot(sides, sample.counts, 1)
    sizes, band = tables.sum(-1), bands(sample.levels)
    means = ratio(tables @ sample.levels, sizes, 0)
    weight, below = ratio(sizes[0] * sizes[1], sizes.sum(0), 0), np.tri(len(band), k=-1)
    parts = ratio(np.bincount(band, (weight * (means[0] - means[1])).sum(0)), weight.sum())
    in_band = np.eye(band[-1] + 1)[:, band]
    down, up = (
        ratio(in_band @ (tables * cells).sum((1, 3)).T, in_band @ sizes.sum(1).T)
        for cells in (below, below.T)
    )
    return ByLevel(parts, down, up)


def held_equal(sample: Sample, sides: Sides, values: Any) -> HeldEqual:
    """Among responses that are also in the same category, or fifth, of a column."""
    rows = (sides[0] | sides[1])[sample.group]
    first, values = sides[0][sample.group][rows] * 1.0, values[rows]
    strata = (sample.cells[0].astype(np.int64) * len(sample.levels) + sample.cells[1])[rows]
    known, difference = ~np.isnan(values), np.nan
    if values.dtype.kind == "f" and known.any():
        difference = _matched(values[known], strata[known], first[known])
        values = np.searchsorted(np.quantile(values[known], [0.2, 0.4, 0.6, 0.8]), values) + ~known
    kinds = distinct(values)[1]
    left = _matched(sample.machine[rows], strata * (kinds.max() + 1) + kinds, first)
    return HeldEqual(left, difference)
