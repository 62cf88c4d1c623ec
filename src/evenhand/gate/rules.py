"""The rule: an audit fails when its gap is past the limit and chance does not explain it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from ..arrays import Bools, Floats, ratio
from ..stats.evidence import HUMAN_MSG, MACHINE_MSG, MSG_CHANGE, Evidence
from ..stats.gaps import Gaps, critical
from ..stats.measures import ACCURACY, SHIFT, rate_slices
from .limits import Limits

FALSE_ALARMS = 0.05
# How a case's alpha is split. A level's TPR rests on few responses and needs the most; an FPR gap
# mostly repeats the TPR gaps of the levels beside it.
SHARES = {
    "accuracy": 0.28,
    "shift": 0.18,
    "tpr": 0.46,
    "fpr": 0.03,
    "msg_change": 0.045,
    "msg": 0.005,
}
POWER = float(ndtri(0.8))
EPSILON = 1e-9  # a gap that equals its limit is not past it, however it was rounded


def budget(items: int, attributes: int) -> tuple[float, float]:
    """The alpha of one item's case, and of one pooled case."""
    if items == 1:
        return FALSE_ALARMS / attributes, FALSE_ALARMS / attributes
    return FALSE_ALARMS / 2 / attributes / items, FALSE_ALARMS / 2 / attributes


@dataclass(frozen=True)
class Rule:
    """A limit on some gaps. One fails when it is past the limit and its p-value is under alpha."""

    measure: str
    gaps: Gaps
    limit: float
    alpha: float  # for all the gaps together
    comparisons: int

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
    def allowance(self) -> Floats:
        """What the humans' noise could explain, on the side where each gap lies."""
        return np.where(self.gaps.estimate < 0, -self.gaps.low, self.gaps.high)

    def threshold(self, se: Floats) -> Floats:
        """The excess at which a gap with this standard error fails."""
        return (critical(self.alpha / self.tests) * se).clip(min=self.limit)

    def _settle(self, power: float) -> Floats:
        """Find the gap that reaches its threshold, given that a bias adds variance of its own."""
        gap, step = self.gaps.step / 4, self.gaps.step
        for _ in range(6):
            moved = np.minimum(gap, step / 2)
            spread = ratio(moved * (step - moved), 2 * self.gaps.weight)
            se = np.sqrt(self.gaps.null_se**2 + spread)
            gap = self.threshold(se) + power * se
        return gap

    @cached_property
    def fails_at(self) -> Floats:
        """About how large each gap would have had to be to fail."""
        needed = np.where(self.gaps.null_se > 0, self.threshold(self.gaps.null_se), self._settle(0))
        return self.allowance + needed

    @cached_property
    def detectable(self) -> Floats:
        """The smallest gap, in either direction, that would be caught 80% of the time."""
        return np.maximum(-self.gaps.low, self.gaps.high) + self._settle(POWER)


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
        gaps = replace(self.gaps, se=np.maximum(se, self.gaps.se))
        return self.limit + gaps.margin(critical(1 - self.confidence))


def rules(
    evidence: Evidence, limits: Limits, alpha: float, comparisons: int, widening: float
) -> dict[str, list[Rule]]:
    """The rules of the four audits that compare groups, sharing a case's alpha."""
    matched, means = evidence.matched, evidence.means
    # The machine's MSG is judged where the humans' is within the limit. A scorer that is more
    # reliable than they are widens their gap a little, and may carry it over the line.
    human = means[HUMAN_MSG].estimate
    slack = np.sign(human) * np.maximum(np.abs(human) * widening - limits.mean_score_gap, 0)
    msg = replace(
        means[MACHINE_MSG],
        estimate=np.where(
            np.abs(human) <= limits.mean_score_gap, means[MACHINE_MSG].estimate, np.nan
        ),
        low=np.minimum(slack, 0),
        high=np.maximum(slack, 0),
    )
    tpr, fpr = rate_slices(matched.estimate.shape[1])

    def rule(measure: str, gaps: Gaps, limit: float, kind: type[Rule] = Rule) -> Rule:
        return kind(measure, gaps, limit, alpha * SHARES[measure], comparisons)

    return {
        "accuracy_gap": [rule("accuracy", matched[ACCURACY], limits.accuracy_gap)],
        "mean_score_gap": [
            rule("msg_change", means[MSG_CHANGE], limits.mean_score_change, IntervalRule),
            rule("msg", msg, limits.mean_score_gap, IntervalRule),
        ],
        "equalized_odds": [
            rule("tpr", matched[tpr], limits.equalized_odds),
            rule("fpr", matched[fpr], limits.equalized_odds),
        ],
        "score_shift": [rule("shift", matched[SHIFT], limits.score_shift)],
    }
