"""The null model: what a scorer that is fair to true scores would show.

The human score and a fair machine's are two readings of one true score. Their weighted sum then
holds all that they say of it, so the odds of belonging to a group depend on that sum alone, however
ability is distributed. The weights follow from the raters' reliability, and the odds are fitted to
the groups' human scores. The numbers in brackets are the equations of docs/methods.md.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evenhand.data.arrays import Floats, Ints, quotient, ratio

from .coarseness import coarseness
from .gaps import Z95, Fair, freedom
from .group_odds import Blocks, GroupOdds, fit_odds
from .measures import Measures
from .moments import WithinGroups
from .reliability import LEAST, PLAY, Reliability, factor_of, reliability_of

# The SD of the model's own error in a rate: for each unit of the gap, and each SD between groups.
MISFIT_BY_GAP, MISFIT_BY_DISTANCE = 0.15, 0.015


class FairScores(NamedTuple):
    """How each group's responses of an item and human level are spread over machine levels."""

    cells: tuple[Ints, ...]  # the item, human level and machine level of those that occur
    strata: Blocks
    pooled: Floats  # comparison × cell
    first: Floats  # reliability × comparison × cell
    second: Floats
    odds: GroupOdds


def _most(moments: WithinGroups) -> float:
    """The greatest factor that the machine's agreement with the raters allows."""
    return 1 / max(moments.correlation**2, LEAST)


@dataclass(frozen=True)
class NullModel:
    """`factors` are the least, likeliest and greatest ratio of the true slope to the plain one."""

    moments: WithinGroups
    reliability: Reliability
    factors: Floats
    factor_se: float = 0.0  # where the factor was measured; otherwise all three count alike

    @classmethod
    def of(cls, moments: WithinGroups, known: Reliability) -> "NullModel":
        """With what is known of the raters. (4)"""
        most = _most(moments)
        factor = np.nan if known.source == "range" else factor_of(known.value, moments)
        # A machine that agrees with the raters more than their noise allows shares that noise, or
        # they are more reliable than was thought. Only this case's own regression can tell.
        if known.source == "range" or (factor > most and not known.instrumented):
            unknown = Reliability(pairs=known.pairs)
            return cls(moments, unknown, np.array([1, (1 + most) / 2, most]))
        if known.source == "declared":
            ends = [factor_of(known.value + play, moments) for play in (PLAY, 0, -PLAY)]
            return cls(moments, known, np.minimum(ends, most))
        se = known.se * factor**2 / max(moments.within_share, 1e-9)
        factors = np.clip(factor + Z95 * se * np.arange(-1, 2), 1, most)
        return cls(moments, known, factors, min(se, (most - 1) / 2))

    @property
    def is_range(self) -> bool:
        """Whether nothing is known of the raters but what the machine's agreement shows."""
        return self.reliability.source == "range"

    @property
    def reliabilities(self) -> list[float]:
        """The least, the likeliest and the greatest that the data allows."""
        return [reliability_of(factor, self.moments) for factor in self.factors[::-1].tolist()]

    @cached_property
    def _coarseness(self) -> float:
        """Human scores that are without error are the true scores, and hide nothing."""
        known = self.reliability
        if self.is_range or (known.value == 1 and known.se < 1e-9):
            return 1
        return coarseness(self.moments, float(self.factors[1]))

    @cached_property
    def _tested(self) -> Floats:
        """The factors, the greatest of which allows for a coarse scale too."""
        return np.minimum(self.factors * [1, 1, self._coarseness], _most(self.moments))

    @property
    def steepest(self) -> float:
        """The most by which a fair scorer multiplies a difference in mean human score."""
        return self.moments.slope * float(self._tested[-1])

    @property
    def variance_per_pair(self) -> float:
        """The factor's variance, times the responses rated twice that it is measured from. (17)"""
        if self.reliability.source == "second ratings":
            return self.factor_se**2 * self.reliability.pairs
        r2, factor = max(self.moments.correlation**2, LEAST), float(self.factors[1])
        unexplained = 1 - r2 - quotient((1 / factor - r2) ** 2, 1 - r2, 0)
        return unexplained * (1 / r2 - 2 * factor + factor**2) * factor**2

    def at(self, factors: Floats) -> "NullModel":
        """The same model, as far as it allows these three factors."""
        return NullModel(self.moments, self.reliability, np.minimum(factors, _most(self.moments)))

    @cached_property
    def _weights(self) -> Floats:
        """Of the two z-scores in their sum, which has variance 1: reliability × 2. (8)"""
        r, within = self.moments.correlation, 1 / self._tested
        human, machine = np.maximum(within - r * r, 1e-9), r * (1 - within)
        sd = np.sqrt(human**2 + machine**2 + 2 * r * human * machine)
        return np.column_stack([human / sd, machine / sd])

    @cached_property
    def _scores(self) -> Floats:
        return self.moments.standardised

    def _fit(self, first: Floats, second: Floats) -> FairScores:
        """To tables of comparison × item × human level × machine level. (11)"""
        cells = item, human, machine = np.nonzero((first + second).any(0))
        a, b = first[:, item, human, machine], second[:, item, human, machine]
        z = np.stack([self._scores[0][item, human], self._scores[1][item, machine]])
        odds = fit_odds(a, b, item, z[0], self._weights @ z)
        strata, both = Blocks.of(item * first.shape[2] + human), a + b
        parts = (both, both * odds.share, both * (1 - odds.share))
        pooled, a, b = (ratio(each, strata.total(each), 0) for each in parts)
        return FairScores(cells, strata, pooled, a, b, odds)

    def tables(self, first: Floats, second: Floats) -> Floats:
        """What two groups with these human scores would get from a fair scorer as good as this one.

        The tables are item × human × machine, and the result is reliability × group × those.
        """
        fit, found = self._fit(first[None], second[None]), np.zeros((3, 2, *first.shape))
        item, human, machine = fit.cells
        found[:, :, item, human, machine] = np.concatenate([fit.first, fit.second], 1)
        return np.asarray(found * np.stack([first, second]).sum(-1, keepdims=True))

    def gaps(
        self, first: Floats, second: Floats, measures: Measures, unit: Floats, inflation: Floats
    ) -> Fair:
        """The gaps that a fair scorer would show between these stacks of tables. (12) and (13)"""
        fit = self._fit(first, second)
        item, human, machine = fit.cells
        n_a, n_b = (side.sum(-1)[:, item, human] for side in (first, second))
        inside = measures.strata.T[human]
        values = measures.values[:, human, machine].T * inside
        values = values * np.where(measures.in_sds, unit[item, None], 1)
        pooled, odds = fit.pooled, fit.odds
        total = (ratio(n_a * n_b, n_a + n_b, 0) * pooled) @ inside
        weight = ratio(n_a * n_b, freedom(n_a + n_b), 0)  # Bessel's correction, for thin strata
        gap = ratio((weight * (fit.first - fit.second)) @ values, total, 0)
        terms = odds.terms - fit.strata.total(pooled[..., None] * odds.terms, -2)
        slopes = ((weight * pooled)[..., None] * terms).swapaxes(-1, -2) @ values
        fitting = ratio((slopes * (odds.covariance @ slopes)).sum(-2), total**2, 0)

        # Where a group's scores are all at one end, the fit cannot tell how steep the odds are,
        # but it is sure which way they slope.
        shift, doubt = measures.in_sds, 0.5 + 2 / (np.abs(odds.apart_z[:, None]) + 1e-9)
        fitting = np.where(shift, np.minimum(fitting, (doubt * gap) ** 2), fitting) * inflation
        misfit = np.hypot(MISFIT_BY_GAP * gap, MISFIT_BY_DISTANCE * odds.apart[:, None]) * ~shift
        # A rate has to be past its limit as it stands too, so no gap at all is always allowed.
        gap, variance = (np.concatenate([x, x[1:2] * shift]) for x in (gap, fitting + misfit**2))
        sensitivity = ratio(gap[2] - gap[0], self._tested[2] - self._tested[0], 0)
        if self.factor_se:
            hidden = min(self.factors[1] * self._coarseness, _most(self.moments)) - self.factors[1]
            gap[..., shift] = gap[1:2, :, shift]
            gap[2] += sensitivity * hidden * shift
            variance[..., shift] = (variance[1] + (sensitivity * self.factor_se) ** 2)[:, shift]
        return Fair(np.moveaxis(gap, 0, -1), np.moveaxis(variance, 0, -1), sensitivity)
