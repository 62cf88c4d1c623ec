"""Whether the responses that humans read stand for the rest."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from evenhand.data.arrays import Bools, Floats, Ints, distinct, ratio, tabulate

BINS = 10


class Selection(NamedTuple):
    """The share of the rated responses that would have to be others to match, and its test."""

    distance: float
    p_value: float


def selection(group: Ints, placed: Floats, raw: Floats, rated: Bools, weight: Floats) -> Selection:
    """By group, by machine score, and by how near that score is to the edge of its level.

    `weight` is that of each rated response.
    """
    levels, level = distinct(placed)
    off = np.abs(raw - placed)
    cell = (
        group,
        level * min(len(levels), BINS) // len(levels),
        (off > np.median(off)).astype(int),
    )
    shape = (int(group.max()) + 1, BINS, 2)
    everyone = tabulate(cell, shape).ravel()
    seen, squares = (
        tabulate(tuple(x[rated] for x in cell), shape, w).ravel() for w in (weight, weight**2)
    )
    expected, observed = everyone / everyone.sum(), seen / seen.sum()
    typical = ratio(squares, seen, squares.sum() / seen.sum())  # a cell's weight
    counted = expected * seen.sum() / typical >= 5
    chi2 = ratio((observed - expected) ** 2 * seen.sum(), expected * typical, 0)[counted].sum()
    p_value = chdtrc(counted.sum() - 1, chi2) if counted.sum() > 1 else 1
    return Selection(float(np.abs(observed - expected).sum() / 2), float(p_value))
