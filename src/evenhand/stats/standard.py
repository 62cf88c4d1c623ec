"""The field's standard metrics, as RSMTool defines them, on unrounded machine scores."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evenhand.data.arrays import Bools, Floats, Ints, distinct, quotient, tabulate

from . import metrics
from .measures import step_of
from .paired import f_test

TRIM_TOLERANCE = 0.4998  # RSMTool's


class Continuous(NamedTuple):
    """Agreement of unrounded scores."""

    qwk: float
    pearson: float
    smd: float


class Discrete(NamedTuple):
    """Agreement of scores on the scale."""

    exact_agreement: float
    adjacent_agreement: float
    kappa: float


class Gain(NamedTuple):
    """The gain in adjusted R² from adding the group to a regression, and its F-test."""

    r2: float
    p_value: float


@dataclass(frozen=True, repr=False)
class Pairs:
    """Two scores for each response. `weight` responses are alike in everything here."""

    human: Floats
    machine: Floats
    weight: Floats

    def take(self, rows: Bools) -> "Pairs":
        """Only these responses."""
        return Pairs(self.human[rows], self.machine[rows], self.weight[rows])

    @cached_property
    def n(self) -> float:
        """How many responses there are."""
        return float(self.weight.sum())

    def mean(self, values: Floats) -> float:
        """The average over responses."""
        return quotient(values @ self.weight, self.n)

    def centred(self, values: Floats) -> Floats:
        """Less their mean; exactly zero if they are all equal."""
        return (values - self.mean(values)) * bool((values != values[:1]).any())

    def sd(self, values: Floats) -> float:
        """The sample standard deviation."""
        return float(np.sqrt(quotient(self.centred(values) ** 2 @ self.weight, self.n - 1)))

    @property
    def shift(self) -> float:
        """The machine's mean minus the humans'."""
        return self.mean(self.machine - self.human)

    @property
    def pooled_sd(self) -> float:
        """The root of the mean of the two sides' variances."""
        return float(np.hypot(self.sd(self.human), self.sd(self.machine)) / np.sqrt(2))

    def agreement(self) -> Continuous:
        """QWK, Pearson's r and SMD."""
        h, m = self.centred(self.human), self.centred(self.machine)
        human_var, machine_var, covariance = self.mean(h * h), self.mean(m * m), self.mean(h * m)
        shift = self.shift
        qwk = quotient(2 * covariance, human_var + machine_var + shift**2)
        pearson = quotient(covariance, np.sqrt(human_var * machine_var))
        return Continuous(qwk, pearson, quotient(shift, self.sd(self.human)))


def trim(raw: Floats, placed: Floats, ends: Floats) -> Floats:
    """Cut scores off just short of half a point outside their scale, whose `ends` each has."""
    least, most = np.minimum(ends[:, 0], placed), np.maximum(ends[:, 1], placed)
    return np.clip(raw, least - TRIM_TOLERANCE, most + TRIM_TOLERANCE)


def compress(*columns: Any, weight: Floats | None = None) -> tuple[Ints, Floats]:
    """One row for each distinct combination, in sorted order, and how many there are of it."""
    key: Ints = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        found, codes = distinct(column)
        key = distinct(key)[1] if key.max(initial=0) > 2**62 // max(len(found), 1) else key
        key = key * len(found) + codes
    found, codes = distinct(key)
    rows = np.empty(len(found), np.intp)
    rows[codes] = np.arange(len(codes))
    return rows, np.bincount(codes, weight).astype(float)


def is_adjacent(levels: Floats) -> Bools:
    """Which pairs of levels are within a point, or within a level where those are further apart."""
    return np.asarray(np.abs(levels[:, None] - levels) <= max(step_of(levels), 1))


def discrete(by_item: Floats, levels: Floats) -> Discrete:
    """From a count table for each item. Kappa's chance agreement is taken within them."""
    table = by_item.sum(0)
    exact, by_chance = metrics.accuracy(table), metrics.accuracy(metrics.chance(by_item).sum(0))
    adjacent = quotient((table * is_adjacent(levels)).sum(), table.sum())
    return Discrete(float(exact), adjacent, quotient(exact - by_chance, 1 - by_chance))


def prmse(ratings: Floats, machine: Floats, weight: Floats) -> float:
    """How much of the true scores' variance the machine accounts for. Ratings may be NaN."""
    if not (rated := ~np.isnan(ratings).all(1)).any():
        return np.nan
    ratings, machine, weight = ratings[rated], machine[rated], weight[rated]
    count, means = (~np.isnan(ratings)).sum(1), np.nanmean(ratings, axis=1)
    n, total = weight.sum(), count @ weight
    error = quotient(np.nansum((ratings - means[:, None]) ** 2, axis=1) @ weight, total - n)
    between = (count * (means - (count * means) @ weight / total) ** 2) @ weight
    true = quotient(between - (n - 1) * error, total - count**2 @ weight / total)
    return 1 - quotient(((count * (means - machine) ** 2) @ weight - n * error) / total, true)


def group_gain(y: Floats, weight: Floats, group: Ints, level: Ints) -> Gain:
    """What the group adds to y ~ C(level). Groups and levels are codes from 0, all in use."""
    shape = (int(level.max()) + 1, int(group.max()) + 1)
    sizes, n = tabulate((level, group), shape, weight), weight.sum()
    residual = y - (np.bincount(level, y * weight) / sizes.sum(1))[level]
    before, total = residual**2 @ weight, (y - y @ weight / n) ** 2 @ weight
    design = np.diag(sizes.sum(0)) - sizes.T @ (sizes / sizes.sum(1, keepdims=True))
    sums = np.bincount(group, residual * weight)
    effects, _, rank, _ = np.linalg.lstsq(design, sums, rcond=1e-10)
    explained, df = float(effects @ sums), (int(rank), int(n - shape[0] - rank))
    if min(df) < 1 or shape[1] < 2 or total < 1e-12:
        return Gain(np.nan, np.nan)
    gain = (before / (n - shape[0]) - (before - explained) / df[1]) / (total / (n - 1))
    return Gain(float(gain), f_test(explained, before - explained, df).p_value)
