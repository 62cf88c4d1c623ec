"""The odds of belonging to a group, as a cubic in the weighted sum of the two scores.

They are fitted so that they reproduce the groups' human scores, which a bias cannot have touched.
The numbers in brackets are the equations of docs/methods.md.
"""

from typing import NamedTuple

import numpy as np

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

    @property
    def places(self) -> tuple[Ints, Ints]:
        """Each cell's block, and its place in that block."""
        return self.of_cell, np.arange(len(self.of_cell)) - self.starts[self.of_cell]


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


def _expit(odds: Floats) -> Floats:
    """Never quite 0 or 1. On large arrays, this is several times quicker than scipy's."""
    return np.asarray(1 / (1 + np.exp(-odds.clip(-30, 30))))


def fit_odds(first: Floats, second: Floats, item: Ints, human: Floats, sums: Floats) -> GroupOdds:
    """Solve (9) and (10) by Newton's method, with an intercept for each item.

    The groups' counts are comparison × cell. `human` has each cell's human z-score, and `sums` its
    weighted sum under each weighting.
    """
    block, place = Blocks.of(item).places

    def by_item(values: Floats) -> Floats:
        """With item × place for cells, so that every sum over an item is a matrix product."""
        laid = np.zeros((*values.shape[:-1], block[-1] + 1, place.max() + 1))
        laid[..., block, place] = values
        return laid

    # From here on, arrays are weighting × item × comparison × place, or the last three of those.
    a, b, h = by_item(first).swapaxes(0, 1), by_item(second).swapaxes(0, 1), by_item(human)
    n_a, n_b = a.sum(-1, keepdims=True), b.sum(-1, keepdims=True)
    shared, base = n_a * n_b > 0, ratio(n_a, n_a + n_b, 0)  # an item with one group says nothing
    a, n = a * shared, (a + b) * shared
    precision = (n * base * (1 - base)).sum((0, 2))
    apart = ratio(((a - n * base) @ h[..., None]).sum((0, 2)), precision, 0)
    prior = np.eye(3) / (PRIOR_SDS**2 + (SKEW_SDS * apart[:, None, None]) ** 2)

    z = _powers(by_item(sums))
    x = np.broadcast_to(np.dstack([np.ones_like(h), _powers(h)]), (*z.shape[:-1], 4))
    products = (x[..., None] * np.concatenate([x, z], -1)[..., None, :]).reshape(*z.shape[:-1], -1)
    odds, density = np.log(ratio(n_a, n_b * shared, 1)), ratio(n, n.sum((0, 2))[:, None], 0)
    coefficients = last = np.zeros((len(sums), len(first), 3, 1))
    pace = np.ones(1)
    for _ in range(MOST_STEPS):
        expected = n * (share := _expit(odds))
        totals = (expected * (1 - share) + 1e-12) @ products
        totals, missed = totals.reshape(*totals.shape[:-1], 4, -1), (a - expected) @ x
        means = totals[..., 0, 1:] / totals[..., 0, :1]
        centred = (totals[..., 1:, 1:] - totals[..., 1:, :1] * means[..., None, :]).sum(1)
        miss = (missed[..., 1:] - missed[..., :1] * means[..., :3]).sum(1)[..., None]
        own, response = centred[..., :3], centred[..., 3:]
        own = own + 1e-9 * np.eye(3) * (1 + own[..., :1, :1])  # few levels have fewer moments
        gain = np.linalg.solve(own, response).swapaxes(-1, -2)
        covariance = np.linalg.inv(gain @ response + prior)
        step = covariance @ (gain @ miss - prior @ coefficients)
        slopes = step[:, None, :, :, 0]
        intercept = missed[..., 0] / totals[..., 0, 0] - (means[..., 3:] * slopes).sum(-1)
        move = slopes @ z.swapaxes(-1, -2) + intercept[..., None]
        length = np.sqrt(np.einsum("icp,wicp,wicp->wc", density, move, move))[..., None, None]
        # Groups that are far apart make full steps overshoot, and then swing to and fro.
        swings = ((2 * step + last) * last).sum(-2, keepdims=True) < 0
        pace, last = np.where(swings, pace / 2, np.minimum(pace * 1.25, 1)), step
        taken = pace / np.maximum(length, 1)
        odds, coefficients = odds + taken[:, None, :, :, 0] * move, coefficients + taken * step
        if length.max() < TOLERANCE:
            break
    share = _expit(odds).swapaxes(1, 2)[..., block, place]
    return GroupOdds(share, _powers(sums)[:, None], covariance, apart, apart * np.sqrt(precision))
