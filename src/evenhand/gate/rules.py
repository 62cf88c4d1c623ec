"""The rule: an audit fails when its gap is past the limit and chance does not explain it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from evenhand.data.arrays import Bools, Floats, ratio
from evenhand.stats.contrasts import Contrasts
from evenhand.stats.gaps import Z95, Gaps, critical, margin

from .withholding import shown_comparisons
from .wording import SHIFTS

POWER = float(ndtri(0.8))
ONE_SIDED = float(ndtri(0.95))
EPSILON = 1e-9  # a gap that equals its limit is not past it, however it was rounded


@dataclass(frozen=True)
class Rule:
    """A limit on some gaps. One fails when it is past the limit and its p-value is under alpha."""

    gaps: Gaps
    limit: float
    alpha: float  # for all the gaps together
    comparisons: int

    @property
    def measure(self) -> str:
        """What the gaps are in."""
        return self.gaps.measures[0]

    @cached_property
    def tests(self) -> int:
        """How many gaps share the alpha."""
        return self.comparisons * int(self.gaps.estimate.shape[1])

    @property
    def confidence(self) -> float:
        """The level of the intervals that are shown."""
        return 0.95

    @cached_property
    def p_value(self) -> Floats:
        """Corrected for the number of gaps, so that it can be read against alpha."""
        return np.minimum(self.gaps.p_value * self.tests, 1)

    @cached_property
    def fails(self) -> Bools:
        """Whether each gap fails."""
        return (np.abs(self.gaps.excess) > self.limit + EPSILON) & (self.p_value <= self.alpha)

    @cached_property
    def furthest(self) -> Floats:
        """How far from zero each 95% interval reaches; of a shift, that of the true one."""
        if self.measure in SHIFTS:
            return np.asarray(np.abs(self.gaps.bounds(Z95)).max(0))
        return np.abs(self.gaps.estimate) + self.gaps.margin(Z95)

    @cached_property
    def allowance(self) -> Floats:
        """What the humans' noise could explain, on the side where each gap lies."""
        return np.where(self.gaps.estimate < 0, -self.gaps.low, self.gaps.high)

    @property
    def critical(self) -> float:
        """The z past which chance does not explain a gap."""
        return critical(self.alpha / self.tests)

    def threshold(self, se: Floats) -> Floats:
        """The excess at which a gap with this standard error fails."""
        return np.asarray(np.maximum(self.critical * se, self.limit))

    def _needed(self, power: float) -> Floats:
        """Find the gap that reaches its threshold, given that a bias adds variance of its own."""
        step, null_var = self.gaps.step, self.gaps.null_se**2 + self.gaps.fair_variance[..., 1]
        gap, half_step, per_response = step / 4, step / 2, ratio(0.5, self.gaps.weight)
        for _ in range(6):
            moved = np.minimum(gap, half_step)
            se = np.sqrt(null_var + moved * (step - moved) * per_response)
            gap = self.threshold(se) + power * se
        return gap

    @cached_property
    def fails_at(self) -> Floats:
        """About how large each gap would have had to be to fail."""
        needed = self.threshold(np.sqrt(self.gaps.null_se**2 + self.gaps.fair_variance[..., 1]))
        if (no_errors := self.gaps.null_se == 0).any():
            needed = np.where(no_errors, self._needed(0), needed)
        return self.allowance + needed

    @cached_property
    def detectable(self) -> Floats:
        """The smallest gap, in either direction, that would be caught 80% of the time."""
        return np.maximum(-self.gaps.low, self.gaps.high) + self._needed(POWER)


class IntervalRule(Rule):
    """A gap fails when its whole interval is past the limit. That test has one side."""

    @property
    def confidence(self) -> float:
        return 1 - 2 * self.alpha / self.tests

    @cached_property
    def p_value(self) -> Floats:
        se = self.gaps.margin(z := critical(1 - self.confidence)) / z
        past = np.abs(self.gaps.excess) - self.limit
        return np.asarray(np.minimum(ndtr(-past / se) * self.tests, 1))

    def threshold(self, se: Floats) -> Floats:
        gaps, z = self.gaps, critical(1 - self.confidence)
        return self.limit + margin(np.maximum(se, gaps.se), gaps.size, gaps.step, z)


def worst(gaps: Gaps, contrasts: Contrasts, failed: Bools, nearness: Floats) -> tuple[int, int]:
    """Which gap to report: a failure before a pass, and one that can be shown before another."""
    shown = np.repeat(shown_comparisons(contrasts), nearness.shape[1])
    keys = (np.where(np.isnan(nearness), 0, nearness), shown, failed, ~np.isnan(gaps.estimate))
    return divmod(int(np.lexsort([key.ravel() for key in keys])[-1]), len(nearness.T))
