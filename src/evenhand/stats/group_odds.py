"""The odds of belonging to a group, as a cubic in the weighted sum of the two scores.

They are fitted so that they reproduce the groups' human scores, which a bias cannot have touched.
The numbers in brackets are the equations of docs/methods.md.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from evenhand.data.arrays import Floats, Ints, ratio

# Where human scores cannot show how two groups differ in mean, spread and skew, these SDs of the
# three coefficients stand in. The second is that of variance ratios from 0.6 to 1.6.
PRIOR_SDS = np.array([3, 0.125, 0.04])
SKEW_SDS = np.array([0, 0.2, 0.1])  # what skewed ability adds, for each SD between the groups
STRAIGHT_FROM = 4  # SDs, beyond which the log-odds bend no further
MOST_STEPS, TOLERANCE = 60, 2e-3


class Blocks(NamedTuple):
    """Neighbouring cells that belong together, such as those of an item."""

    starts: Ints
    of_cell: Ints

    @classmethod
    def of(cls, keys: Ints) -> "Blocks":
        """From a sorted key for each cell."""
        new = np.ones(len(keys), bool)
        new[1:] = keys[1:] != keys[:-1]
        return cls(np.flatnonzero(new), np.cumsum(new) - 1)

    def total(self, values: Floats, axis: int = -1) -> Floats:
        """For each cell, the sum over its block."""
        if len(self.starts) == 1:
            return np.asarray(values.sum(axis, keepdims=True))
        return np.add.reduceat(values, self.starts, axis).take(self.of_cell, axis)


class GroupOdds(NamedTuple):
    """One fit for each weighting × comparison."""

    share: Floats  # by cell: the chance that a response is the first group's
    terms: Floats  # cell × power of the sum, the same for every comparison
    covariance: Floats  # of their coefficients
    apart: Floats  # by comparison alone: the difference in mean human score, in SDs
    apart_z: Floats  # the same in standard errors


def _powers(z: Floats) -> Floats:
    near = np.clip(z, -STRAIGHT_FROM, STRAIGHT_FROM)
    return np.stack([z, near * near, near * near * near], -1)


def fit_odds(first: Floats, second: Floats, item: Ints, human: Floats, sums: Floats) -> GroupOdds:
    """Solve (9) and (10) by Newton's method, with an intercept for each item.

    The groups' counts are comparison × cell. `human` has each cell's human z-score, and `sums` its
    weighted sum under each weighting.
    """
    items = Blocks.of(item)
    n_a, n_b = items.total(first), items.total(second)
    shared, base = n_a * n_b > 0, ratio(n_a, n_a + n_b, 0)  # an item with one group says nothing
    a, n = first * shared, (first + second) * shared
    precision = (n * base * (1 - base)).sum(1)
    apart = ratio((a - n * base) @ human, precision, 0)
    prior = np.eye(3) / (PRIOR_SDS**2 + (SKEW_SDS * apart[:, None, None]) ** 2)

    terms = _powers(sums)[:, None]
    columns = np.concatenate([np.broadcast_to(_powers(human), terms.shape), terms], -1)
    a, n, odds = a[..., None], n[..., None], np.log(ratio(n_a, n_b * shared, 1))[..., None]
    density, pace = ratio(n, n.sum(1, keepdims=True), 0), np.ones(1)
    coefficients = last = np.zeros((len(sums), len(a), 3, 1))
    for _ in range(MOST_STEPS):
        expected = n * (share := expit(odds))
        weight, miss = expected * (1 - share) + 1e-12, a - expected
        size = items.total(weight, -2)
        centred = columns - items.total(weight * columns, -2) / size
        moments = centred[..., :3].swapaxes(-1, -2)
        products = moments @ (weight * centred)
        own, response = products[..., :3], products[..., 3:]
        own = own + 1e-9 * np.eye(3) * (1 + own[..., :1, :1])  # few levels have fewer moments
        gain = np.linalg.solve(own, response).swapaxes(-1, -2)
        covariance = np.linalg.inv(gain @ response + prior)
        step = covariance @ (gain @ (moments @ miss) - prior @ coefficients)
        move = centred[..., 3:] @ step + items.total(miss, -2) / size
        length = np.sqrt((density * move * move).sum(-2, keepdims=True))
        # Groups that are far apart make full steps overshoot, and then swing to and fro.
        swings = ((2 * step + last) * last).sum(-2, keepdims=True) < 0
        pace, last = np.where(swings, pace / 2, np.minimum(pace * 1.25, 1)), step
        taken = pace / np.maximum(length, 1)
        odds, coefficients = odds + taken * move, coefficients + taken * step
        if length.max() < TOLERANCE:
            break
    share = expit(np.clip(odds[..., 0], -30, 30))
    return GroupOdds(share, terms, covariance, apart, apart * np.sqrt(precision))
