"""Tail probabilities that stay accurate for small groups, rare errors and tiny alphas."""

import numpy as np
from scipy.special import expit, logit, ndtr

from evenhand.data.arrays import Floats


def upper_tail(total: Floats, count: Floats, share: Floats, score: Floats) -> Floats:
    """P(Σ (B − share)·score ≥ total), for each row of the arguments.

    Every cell holds `count` independent Bernoulli(`share`) variables B: whether a response with
    that score came from the first group. This is the Barndorff-Nielsen saddlepoint formula, so
    `total` has to lie well above the mean, which is zero.
    """
    share = np.clip(share, 1e-12, 1 - 1e-12)
    odds, totals = logit(share), count * score
    t = total / (totals * score * share * (1 - share)).sum(1)
    low, high = np.zeros_like(t), np.full_like(t, np.inf)
    for _ in range(40):  # Newton's method, kept inside a bracket
        tilted = expit(odds + t[:, None] * score)
        miss = (totals * (tilted - share)).sum(1) - total
        curvature = (totals * score * tilted * (1 - tilted)).sum(1) + 1e-300
        if (np.abs(miss) < 1e-4 * total).all():
            break
        low, high = np.where(miss < 0, t, low), np.where(miss < 0, high, t)
        newton = np.minimum(t - miss / curvature, 4 * t)
        t = np.where((low <= newton) & (newton <= high), newton, (low + high) / 2)
    exponent = t[:, None] * score
    cumulant = np.logaddexp(np.log1p(-share), np.log(share) + exponent) - share * exponent
    w = np.sqrt(np.maximum(2 * (t * total - (count * cumulant).sum(1)), 1e-12))
    tail = ndtr(-(w + np.log(t * np.sqrt(curvature) / w) / w))
    # The formula breaks down at the edge of the support, where Chernoff's bound is exact.
    return np.asarray(np.minimum(tail, np.exp(-(w**2) / 2)))
