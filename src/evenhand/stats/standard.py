"""The field's standard metrics, as RSMTool defines them, on unrounded machine scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Bools, Floats, Ints, distinct, ratio, tabulate
from ..bounds import SHOWN
from . import metrics
from .measures import step_of
from .paired import f_test
from .sample import Sample


@dataclass(frozen=True, repr=False)
class Pairs:
    """Two scores for each response. `weight` responses are alike in everything here."""

    human: Floats
    machine: Floats
    weight: Floats

    def take(self, rows: Bools) -> "Pairs":
        """Only these responses."""
        return Pairs(self.human[rows], self.machine[rows], self.weight[rows])

    def mean(self, values: Floats) -> float:
        """The average over responses."""
        return float(ratio(values @ self.weight, self.weight.sum()))

    def centred(self, values: Floats) -> Floats:
        """Less their mean; exactly zero if they are all equal."""
        return (values - self.mean(values)) * (len(values) and np.ptp(values) > 0)

    def sd(self, values: Floats) -> float:
        """The sample standard deviation."""
        return float(np.sqrt(ratio(self.centred(values) ** 2 @ self.weight, self.weight.sum() - 1)))

    def summary(self) -> dict[str, float]:
        """QWK, Pearson's r and SMD."""
        h, m = self.centred(self.human), self.centred(self.machine)
        shift, covariance = self.mean(self.machine - self.human), self.mean(h * m)
        return {
            "n": int(self.weight.sum()),
            "qwk": float(ratio(2 * covariance, self.mean(h**2) + self.mean(m**2) + shift**2)),
            "pearson": float(ratio(covariance, np.sqrt(self.mean(h**2) * self.mean(m**2)))),
            "smd": float(ratio(shift, self.sd(self.human))),
        }


def _compress(*columns: Any) -> tuple[Ints, Floats]:
    """One row for each distinct combination, in sorted order, and how many there are of it."""
    key: Ints = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        found, codes = distinct(column)
        key = distinct(key)[1] if key.max(initial=0) > 2**62 // max(len(found), 1) else key
        key = key * len(found) + codes
    found, codes = distinct(key)
    rows = np.empty(len(found), np.intp)
    rows[codes] = np.arange(len(codes))
    return rows, np.bincount(codes).astype(float)


def _discrete(by_item: Floats, levels: Floats) -> dict[str, float]:
    table = by_item.sum(0)
    exact, by_chance = metrics.accuracy(table), metrics.accuracy(metrics.chance(by_item).sum(0))
    near = np.abs(levels[:, None] - levels) <= max(step_of(levels), 1)
    return {
        "exact_agreement": float(exact),
        "adjacent_agreement": float(ratio((table * near).sum(), table.sum())),
        "kappa": float(ratio(exact - by_chance, 1 - by_chance)),
    }


def prmse(ratings: Floats, machine: Floats, weight: Floats) -> float:
    """How much of the true scores' variance the machine accounts for. Ratings may be NaN."""
    count, means = (~np.isnan(ratings)).sum(1), np.nanmean(ratings, axis=1)
    n, total = weight.sum(), count @ weight
    error = ratio(np.nansum((ratings - means[:, None]) ** 2, axis=1) @ weight, total - n)
    between = (count * (means - (count * means) @ weight / total) ** 2) @ weight
    true = ratio(between - (n - 1) * error, total - count**2 @ weight / total)
    return float(1 - ratio(((count * (means - machine) ** 2) @ weight - n * error) / total, true))


def _regression(y: Floats, weight: Floats, group: Ints, level: Ints) -> dict[str, float]:
    """The gain in adjusted R², and the F-test, from adding the group to y ~ C(level)."""
    level, group = distinct(level)[1], distinct(group)[1]
    shape = (int(level.max()) + 1, int(group.max()) + 1)
    sizes, n = tabulate((level, group), shape, weight), weight.sum()
    residual = y - (np.bincount(level, y * weight) / sizes.sum(1))[level]
    before, total = residual**2 @ weight, (y - y @ weight / n) ** 2 @ weight
    design = np.diag(sizes.sum(0)) - sizes.T @ (sizes / sizes.sum(1, keepdims=True))
    sums = np.bincount(group, residual * weight)
    effects, _, rank, _ = np.linalg.lstsq(design, sums, rcond=1e-10)
    explained, df = float(effects @ sums), (int(rank), int(n - shape[0] - rank))
    if min(df) < 1 or shape[1] < 2 or total < 1e-12:
        return {"r2": np.nan, "p_value": np.nan}
    gain = (before / (n - shape[0]) - (before - explained) / df[1]) / (total / (n - 1))
    return {"r2": float(gain), "p_value": f_test(explained, before - explained, df).p_value}


def _raters(
    sample: Sample, rows: Ints, pairs: Pairs, raters: Floats, overall: dict[str, float]
) -> dict[str, Any]:
    assert sample.raters is not None
    twice = ~np.isnan(raters[:, 0])
    ratings = np.column_stack([pairs.human, raters])
    found: dict[str, Any] = {"prmse": prmse(ratings, pairs.machine, pairs.weight)}
    if pairs.weight[twice].sum() >= SHOWN:
        humans = Pairs(pairs.human, raters[:, 0], pairs.weight).take(twice)
        points = sample.human[rows[twice]], sample.raters[rows[twice], 0]
        levels = np.union1d(*points)
        codes = (sample.cells[0][rows[twice]], *(np.searchsorted(levels, s) for s in points))
        table = tabulate(codes, (len(sample.unit), len(levels), len(levels)), humans.weight)
        found["human_human"] = between = humans.summary() | _discrete(table, levels)
        # Neither rater is the standard, so RSMTool divides by their pooled SD.
        pooled = np.hypot(humans.sd(humans.human), humans.sd(humans.machine)) / np.sqrt(2)
        between["smd"] = float(ratio(humans.mean(humans.machine - humans.human), pooled))
        found["degradation"] = {k: overall[k] - v for k, v in between.items() if k != "n"}
    return found


def standard_metrics(sample: Sample) -> dict[str, Any]:
    """All of them, for a scored sample. A group of under 10 students is left out of `groups`."""
    raters = [] if sample.raters is None else list(sample.raters.T)
    rows, weight = _compress(sample.group, sample.cells[0], sample.human, sample.raw, *raters)
    pairs, group = Pairs(sample.human[rows], sample.raw[rows], weight), sample.group[rows]
    origin, unit = (each[sample.cells[0][rows]] for each in sample.item_scale)
    within = Pairs((pairs.human - origin) * unit, (pairs.machine - origin) * unit, weight)
    overall = within.summary() | _discrete(sample.counts.sum(0), sample.levels)
    z_machine, z_human = (
        ratio(pairs.centred(scores), pairs.sd(scores)) for scores in (pairs.machine, pairs.human)
    )
    groups = {}
    for code in np.flatnonzero(sample.students >= SHOWN):
        own = pairs.take(group == code)
        dsm = own.mean((z_machine - z_human)[group == code])
        agreement = within.take(group == code).summary()
        groups[sample.names[code]] = agreement | {"smd": own.summary()["smd"], "dsm": dsm}
    error, no_levels = pairs.machine - pairs.human, np.zeros(len(rows), int)
    regressions = {
        "overall_score_accuracy": _regression(error**2, weight, group, no_levels),
        "overall_score_difference": _regression(error, weight, group, no_levels),
        "conditional_score_difference": _regression(error, weight, group, sample.cells[1][rows]),
    }
    more = {}
    if sample.raters is not None:
        ratings = (sample.raters[rows] - origin[:, None]) * unit[:, None]
        more = _raters(sample, rows, within, ratings, overall)
    return overall | {"groups": groups} | regressions | more
