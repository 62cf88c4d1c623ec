"""How reliable the human score is: the share of its variance that is the true scores'.

The numbers in brackets are the equations of docs/methods.md.
"""

from typing import Literal, NamedTuple

import numpy as np

from evenhand.data.arrays import Bools, Floats, ratio

from .moments import WithinGroups
from .sample import Sample

Source = Literal["second ratings", "borrowed", "declared", "range"]

FEWEST_PAIRS = 30  # with fewer responses rated twice, a standard error cannot be trusted
ENOUGH_PAIRS = 200  # an item with fewer borrows from the others
LEAST = 0.25  # no human score is taken to be less reliable within groups
PLAY = 0.03  # how far a declared value may be off, and the least SD of reliability between items
COPYING = 3  # standard errors by which a machine's agreement with the second rater is suspect


class Reliability(NamedTuple):
    """Within items, and over all groups. Of a `range`, nothing is known beforehand."""

    source: Source = "range"
    value: float = np.nan
    se: float = 0.0
    pairs: int = 0  # responses rated twice
    instrumented: bool = False  # whether noise that the machine shares is counted as no noise


UNKNOWN = Reliability()


def factor_of(reliability: float, moments: WithinGroups) -> float:
    """One over the reliability within groups, by which noise flattens a slope. (4)"""
    within = 1 - (1 - reliability) / max(moments.within_share, 1e-9)
    return 1 / min(max(within, LEAST), 1)


def reliability_of(factor: float, moments: WithinGroups) -> float:
    """The inverse of `factor_of`."""
    return 1 - (1 - 1 / factor) * moments.within_share


def _error_variances(sample: Sample, ratings: Floats, twice: Bools, single: float) -> Floats:
    """What each response rated twice says of the error variance of the human score. (6)

    `single` is the share of all responses whose human score is one rating, and not resolved.
    """
    unit = sample.unit[sample.cells[0][twice]]
    away = (ratings[twice] - sample.human[twice, None]) * unit[:, None]
    given = ~np.isnan(away)
    severity = ratio(np.nansum(away, 0), given.sum(0), 0)
    away, count = np.where(given, away - severity, 0), given.sum(1)
    mean = away.sum(1) / count
    one_rating = ((away**2).sum(1) - count * mean**2) / (count - 1)
    return np.asarray(single * one_rating + (1 - single) * (one_rating / count + mean**2))


def _instrumented(sample: Sample, further: Floats, twice: Bools) -> Reliability:
    """From how a second rating follows the first and the machine's score. (5)

    A regression stays right when the machine copies the first rater's errors, and when responses
    were chosen for a second rating by either score.
    """
    moments, (item, human, machine) = sample.within, (each[twice] for each in sample.cells)
    means = moments.means[sample.group[twice], item]
    x = np.column_stack([moments.scores[item, human], moments.scores[item, machine]]) - means
    y = (np.nanmean(further[twice], axis=1) - sample.levels[0]) * sample.unit[item] - means[:, 0]
    x, y, pairs = x - x.mean(0), y - y.mean(), len(y)
    inverse = np.linalg.pinv(x.T @ x, 1e-9)
    weights = inverse @ (x.T @ y)
    with_human, with_machine = moments.covariance @ weights
    if with_human <= 0 or moments.slope <= 0:
        return UNKNOWN
    beta = with_machine / with_human
    gradient = (moments.covariance[1] - beta * moments.covariance[0]) / with_human / moments.slope
    influence = np.zeros(len(twice))
    influence[twice] = x @ (inverse @ gradient) * (y - x @ weights)
    variance = influence @ influence * sample.design_effect(influence) * pairs / (pairs - 3)
    factor = float(np.clip(beta / moments.slope, 1, 1 / LEAST))
    se = float(np.sqrt(variance)) * moments.within_share / factor**2
    return Reliability("second ratings", reliability_of(factor, moments), se, pairs, True)


class Raters(NamedTuple):
    """What the second ratings of a sample show, and the SD of that between its items."""

    reliability: Reliability
    between_items: float = PLAY


def measured(sample: Sample, with_machine: bool = True) -> Raters:
    """From the second ratings of a scored sample, if it has enough."""
    if (ratings := sample.ratings) is None or np.isnan(sample.unit).any():
        return Raters(UNKNOWN)
    count = (~np.isnan(ratings)).sum(1)
    if (pairs := int((twice := count > 1).sum())) < FEWEST_PAIRS:
        return Raters(Reliability(pairs=pairs))
    unresolved = np.array_equal(ratings[twice, 0], sample.human[twice])
    errors = _error_variances(sample, ratings, twice, 1 if unresolved else np.mean(count == 1))
    error, variance = float(errors.mean()), float(errors.var(ddof=1))
    se = (variance / pairs + 2 * error**2 / len(count)) ** 0.5
    found = Reliability("second ratings", 1 - error, se, pairs)
    if unresolved and with_machine:
        robust = _instrumented(sample, ratings[:, 1:], twice)
        # No fair machine makes the raters seem less reliable, but a copy of the second rater does.
        if robust.value > found.value - COPYING * np.hypot(robust.se, se):
            found = robust
    sizes = np.bincount(item := sample.cells[0][twice])
    spread = sizes @ (ratio(np.bincount(item, errors), sizes, error) - error) ** 2
    excess = spread - (np.count_nonzero(sizes) - 1) * variance  # DerSimonian and Laird's (7)
    between = ratio(max(excess, 0), pairs - sizes @ sizes / pairs, 0) ** 0.5
    return Raters(found, max(float(between), PLAY))


def borrowing(own: Reliability, everyone: Raters) -> Reliability:
    """An item's own estimate, if it has one, and that of all items, by their precisions. (7)"""
    pooled = everyone.reliability
    if pooled.source == "range" or pooled.pairs <= own.pairs:
        return own
    value, variance = pooled.value, pooled.se**2 + everyone.between_items**2
    if own.source != "range":
        trust = variance / (variance + own.se**2)
        value, variance = trust * own.value + (1 - trust) * value, trust * own.se**2
    return Reliability("borrowed", value, variance**0.5, own.pairs, pooled.instrumented)
