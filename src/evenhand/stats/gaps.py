"""Gaps between two groups within strata, with their errors and permutation p-values.

A gap is the Mantel–Haenszel average of the groups' differences in each stratum. Under the null,
group labels are exchangeable within a stratum, which gives the variance exactly; a saddlepoint
gives the tail. Nothing is resampled, so there is no seed and no floor under the p-value.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, owens_t

from evenhand.data.arrays import Floats, ratio

from .measures import Measures
from .saddlepoint import upper_tail

BATCH_CELLS = 1_000_000
CANDIDATES = 4  # one for each of three reliabilities, and for a rate no gap at all


@lru_cache(maxsize=256)
def critical(alpha: float) -> float:
    """The z beyond which a two-sided test rejects."""
    return float(-ndtri(alpha / 2))


Z95 = critical(0.05)


def margin(se: Floats | float, size: Floats | float, step: Floats | float, z: float) -> Floats:
    """Half of an interval. As in Wilson's, the second term leaves width where nothing varied."""
    return np.asarray(np.hypot(z * se, step * z**2 / (size + z**2)))


def freedom(n: Floats) -> Floats:
    """n − 1, which weighted counts must not take to 0."""
    return np.maximum(n - 1, n / 2)


class Fair(NamedTuple):
    """The gaps that a fair scorer could show: comparison × measure × a few candidates."""

    gaps: Floats
    variance: Floats  # of each, as it is itself estimated
    sensitivity: Floats  # comparison × measure: their slope on the null model's factor

    @classmethod
    def none(cls, shape: tuple[int, ...]) -> "Fair":
        """Where a fair scorer shows no gap."""
        return cls(np.zeros((*shape, CANDIDATES)), np.zeros((*shape, CANDIDATES)), np.zeros(shape))


@dataclass(frozen=True)
class Gaps:
    """First group minus second. Each array is comparison × measure, NaN where undefined."""

    measures: tuple[str, ...]
    estimate: Floats
    se: Floats
    null_se: Floats
    p_value: Floats  # two-sided, against the fair gap that fits best
    fair: Floats  # these three are those of `Fair`
    fair_variance: Floats
    sensitivity: Floats
    size: Floats  # effective responses on the smaller side
    weight: Floats  # effective Σ n₁n₂ / (n₁ + n₂)
    step: Floats

    @property
    def _arrays(self) -> tuple[Floats, ...]:
        return tuple(vars(self)[field.name] for field in fields(self)[1:])

    def __getitem__(self, measure: str) -> "Gaps":
        """One measure's gaps. A rate has a column for each level."""
        start = self.measures.index(measure)
        at = slice(start, start + self.measures.count(measure))
        return Gaps(self.measures[at], *(array[:, at] for array in self._arrays))

    @classmethod
    def join(cls, parts: Sequence["Gaps"], axis: int) -> "Gaps":
        """Put comparisons (axis 0) or measures (axis 1) together."""
        if len(parts) == 1:
            return parts[0]
        measures = sum((part.measures for part in parts), ()) if axis else parts[0].measures
        arrays = zip(*(part._arrays for part in parts), strict=True)
        return cls(measures, *(np.concatenate(each, axis) for each in arrays))

    @cached_property
    def low(self) -> Floats:
        """The least gap that a fair scorer would show."""
        return np.asarray(self.fair.min(-1))

    @cached_property
    def high(self) -> Floats:
        """The greatest."""
        return np.asarray(self.fair.max(-1))

    @cached_property
    def excess(self) -> Floats:
        """The part of each gap that noise in the human scores cannot explain."""
        return self.estimate - np.minimum(np.maximum(self.estimate, self.low), self.high)

    def margin(self, z: float) -> Floats:
        """Half the width of each gap's interval."""
        return margin(self.se, self.size, self.step, z)

    @cached_property
    def beyond(self) -> Floats:
        """Each gap less each fair one. For the score, these are the possible true shifts."""
        return self.estimate[..., None] - self.fair

    @cached_property
    def beyond_se(self) -> Floats:
        """A small group's own variance is a poor guide, so the pooled one is a floor under it."""
        own = np.maximum(self.se, self.null_se)[..., None]
        return np.asarray(np.sqrt(own**2 + self.fair_variance))

    def bounds(self, z: float) -> tuple[Floats, Floats]:
        """The interval of each gap less the fair one, whichever that is. (15)"""
        half = margin(self.beyond_se, self.size[..., None], self.step[..., None], z)
        return (self.beyond - half).min(-1), (self.beyond + half).max(-1)

    def less_fair(self, measure: str) -> "Gaps":
        """One measure's gaps, less those of a fair scorer at the likeliest reliability."""
        fair = self.fair - self.fair[..., 1:2]
        return replace(self, measures=(measure,), estimate=self.beyond[..., 1], fair=fair)


def least_z(estimate: Floats, se: Floats, fair: Fair) -> Floats:
    """The z against the fair gap that fits best, and 0 for a gap that lies among them. (14)"""
    each = ratio(estimate[..., None] - fair.gaps, np.sqrt(se[..., None] ** 2 + fair.variance), 0)
    return np.where(se > 0, np.maximum(each.min(-1), 0) + np.minimum(each.max(-1), 0), 0)


def _sides(z: Floats, se: Floats, fair: Fair) -> Floats:
    """The share of a two-sided tail that can be reached, when every candidate has to reject. (14)

    The truth is near one end of the candidates, so only one side can err, unless the groups are so
    alike that all candidates are true. Then the two that differ most must err together.
    """
    least, most = (np.sqrt(se**2 + ends(fair.variance, -1)) for ends in (np.min, np.max))
    z = np.minimum(z, 8)
    apart = 2 * owens_t(z, np.sqrt(ratio(most - least, most + least, 0))) / ndtr(-z)
    return np.where(z > 0, np.maximum(1 - apart, 0.5), 1)


def gaps(
    first: Floats,
    second: Floats,
    measures: Measures,
    unit: Floats,
    inflation: Floats | float = 1.0,
    fair: Fair | None = None,
    refine: tuple[float, float] = (1.5, np.inf),
) -> Gaps:
    """Compare two stacks of tables, each comparison × item × stratum × outcome.

    `unit` is one over each item's human SD. `inflation` is the design effect of students who gave
    several responses. Gaps whose z lies in `refine` get a saddlepoint tail.
    """
    values = measures.values.transpose(1, 2, 0)
    inside = measures.strata.T[:, None, None, :]
    scale = np.where(measures.in_sds, unit[:, None], 1.0)
    a, b = np.moveaxis(first, 2, 0), np.moveaxis(second, 2, 0)  # strata first, for matmul

    def sums(table: Floats, of: Floats = values) -> Floats:
        flat = table.reshape(len(table), -1, table.shape[-1])
        return (flat @ of).reshape(*table.shape[:-1], -1)

    def total(part: Floats, power: int = 1) -> Floats:
        return np.asarray(((part * inside).sum(0) * scale**power).sum(1))

    n_a, n_b = a.sum(-1, keepdims=True), b.sum(-1, keepdims=True)
    n = n_a + n_b
    share, bessel = ratio(n_a, n, 0), ratio(n, freedom(n), 0)
    mh_weight = n_b * share
    sum_a, sum_b = sums(a), sums(b)
    mean = ratio(sum_a + sum_b, n, 0)
    squares_a = np.maximum(sums(a, values**2) - mean * (2 * sum_a - n_a * mean), 0)
    squares_b = np.maximum(sums(b, values**2) - mean * (2 * sum_b - n_b * mean), 0)

    weight = total(mh_weight, 0)
    estimate = ratio(total(sum_a - n_a * mean), weight)
    variance_factor = share * (1 - share) * bessel
    null_var = total(variance_factor * (squares_a + squares_b), 2) * inflation
    var = total(bessel * ((1 - share) ** 2 * squares_a + share**2 * squares_b), 2) * inflation

    step = measures.steps * ratio(total(mh_weight), weight)
    sd = np.sqrt(np.where(null_var > 1e-9 * step**2, null_var, 0))
    null_se, fair = ratio(sd, weight), fair or Fair.none(estimate.shape)
    z = least_z(estimate, null_se, fair)
    excess, z = z * sd, np.abs(z)
    p_value = np.where(weight > 0, 2 * ndtr(-z), np.nan)

    # The normal tail will do near the centre, and where no one response matters.
    influence = np.ptp(measures.values, axis=(1, 2)) * scale.max(0) * inflation
    skewed = np.argwhere((z > refine[0]) & (z < refine[1]) & (sd < 50 * influence))
    effect = np.broadcast_to(inflation, z.shape)
    h, i, m = np.nonzero((a + b).any(1))
    batches = np.array_split(skewed, 1 + len(skewed) * len(h) // BATCH_CELLS) if len(skewed) else []
    for batch in batches:
        c, k = batch.T[:, :, None]
        score = (values[h, m, k] - mean[h, c, i, k]) * scale[i, k] * np.sqrt(bessel[h, c, i, 0])
        count = (
            (a[h, c, i, m] + b[h, c, i, m]) * measures.strata[k, h] * (mh_weight[h, c, i, 0] > 0)
        )
        tail = upper_tail(
            (np.abs(excess[c, k]) / effect[c, k])[:, 0],
            count / effect[c, k],
            share[h, c, i, 0],
            score * np.sign(excess[c, k]),
        )
        p_value[c[:, 0], k[:, 0]] = np.minimum(2 * tail, 1)

    size = np.minimum(total(n_a * (mh_weight > 0), 0), total(n_b * (mh_weight > 0), 0))
    p_value = p_value * _sides(z, null_se, fair)
    se, size, weight = ratio(np.sqrt(var), weight), size / effect, weight / effect
    return Gaps(measures.names, estimate, se, null_se, p_value, *fair, size, weight, step)
