"""Gaps between two groups within strata, with their errors and permutation p-values.

A gap is the Mantel–Haenszel average of the groups' differences in each stratum. Under the null,
group labels are exchangeable within a stratum, which gives the variance exactly; a saddlepoint
gives the tail. Nothing is resampled, so there is no seed and no floor under the p-value.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import ndtr, ndtri

from evenhand.data.arrays import Floats, ratio

from .measures import Measures
from .saddlepoint import upper_tail

BATCH_CELLS = 1_000_000


@lru_cache(maxsize=256)
def critical(alpha: float) -> float:
    """The z beyond which a two-sided test rejects."""
    return float(-ndtri(alpha / 2))


def margin(se: Floats | float, size: Floats | float, step: Floats | float, z: float) -> Floats:
    """Half of an interval. As in Wilson's, the second term leaves width where nothing varied."""
    return np.asarray(np.hypot(z * se, step * z**2 / (size + z**2)))


@dataclass(frozen=True)
class Gaps:
    """First group minus second. Each array is comparison × measure, NaN where undefined."""

    measures: tuple[str, ...]
    estimate: Floats
    se: Floats
    null_se: Floats
    p_value: Floats  # two-sided, for the part of the gap outside low..high
    low: Floats  # low..high is what a scorer that is fair to true ability could show
    high: Floats
    size: Floats  # effective responses on the smaller side
    weight: Floats  # effective Σ n₁n₂ / (n₁ + n₂)
    step: Floats

    @property
    def _arrays(self) -> tuple[Floats, ...]:
        tests = (self.estimate, self.se, self.null_se, self.p_value)
        return (*tests, self.low, self.high, self.size, self.weight, self.step)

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
    def excess(self) -> Floats:
        """The part of each gap that noise in the human scores cannot explain."""
        return self.estimate - np.minimum(np.maximum(self.estimate, self.low), self.high)

    def margin(self, z: float) -> Floats:
        """Half the width of each gap's interval."""
        return margin(self.se, self.size, self.step, z)


def gaps(
    first: Floats,
    second: Floats,
    measures: Measures,
    unit: Floats,
    inflation: Floats | float = 1.0,
    tilts: Sequence[Floats] = (),
    refine: tuple[float, float] = (1.5, np.inf),
) -> Gaps:
    """Compare two stacks of tables, each comparison × item × stratum × outcome.

    `unit` is one over each item's human SD. `inflation` is the design effect of students who gave
    several responses. Each tilt, comparison × item × outcome, is the most by which a fair scorer
    may shift the log-odds of the first group. Gaps whose z lies in `refine` get a saddlepoint tail.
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
    share, bessel = ratio(n_a, n, 0), ratio(n, n - 1, 0)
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
    low, high = np.zeros_like(estimate), np.zeros_like(estimate)
    for tilt in tilts:  # to first order, a tilt moves a measure by their covariance
        tilted = (a + b) * tilt
        moved = total(variance_factor * (sums(tilted) - mean * tilted.sum(-1, keepdims=True)))
        moved = ratio(moved, weight, 0)
        low, high = low + np.minimum(moved, 0), high + np.maximum(moved, 0)

    step = measures.steps * ratio(total(mh_weight), weight)
    excess = (estimate - np.clip(estimate, low, high)) * weight
    sd = np.sqrt(np.where(null_var > 1e-9 * step**2, null_var, 0))
    z = ratio(np.abs(excess), sd, 0)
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
    se, null_se = ratio(np.sqrt(var), weight), ratio(sd, weight)
    size, weight = size / effect, weight / effect
    return Gaps(measures.names, estimate, se, null_se, p_value, low, high, size, weight, step)
