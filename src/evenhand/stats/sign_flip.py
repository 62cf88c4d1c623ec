"""The mean of paired differences, tested by flipping their signs."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from evenhand.data.arrays import Floats, Ints

from .saddlepoint import upper_tail


class MeanDifference(NamedTuple):
    """A mean, its standard error and its two-sided p-value."""

    mean: float
    se: float
    p_value: float


def sign_flip(values: Floats) -> float:
    """Two-sided p that each value was as likely to have the other sign."""
    sizes, counts = np.unique(np.abs(values[values != 0]), return_counts=True)
    total, sd = abs(values.sum()), np.sqrt(sizes**2 @ counts)
    if total <= 1.5 * sd:
        return float(2 * ndtr(-total / sd)) if sd else 1.0
    half = np.full((1, len(sizes)), 0.5)
    tail = upper_tail(np.array([total / 2 * (1 - 1e-6)]), counts[None] * 1.0, half, sizes[None])
    return float(min(2 * max(tail[0], 0.5 ** counts.sum()), 1))


def mean_difference(differences: Floats, weights: Floats, student: Ints) -> MeanDifference:
    """With the student as the unit. The weights add up to 1."""
    parts = np.bincount(student, differences * weights).round(12)
    mean = math.fsum(parts)  # exact, so that the order of the rows cannot matter
    se = math.sqrt(math.fsum((parts - mean * np.bincount(student, weights).round(12)) ** 2))
    return MeanDifference(mean, se, sign_flip(np.sort(parts) * 1.0))
