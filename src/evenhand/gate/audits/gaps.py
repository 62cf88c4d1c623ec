"""The four audits of gaps between groups, under the `default` and `strict` policies."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from evenhand.data.labels import NOT_REPORTED
from evenhand.results import Finding
from evenhand.results.cases import TrueShift
from evenhand.stats.gaps import Gaps
from evenhand.stats.group_gaps import GapEstimator

from .. import wording
from ..alpha import GAP_SHARES
from ..clearing import true_shifts
from ..evidence import Evidence
from ..gap_checks import GapChecks
from ..rules import IntervalRule, Rule
from .base import CaseAudit, limit_named


class GapTests(NamedTuple):
    """What the gaps of one case, real or simulated, are tested with."""

    alpha: float
    comparisons: int
    estimator: GapEstimator

    @classmethod
    def of(cls, evidence: Evidence) -> "GapTests":
        """Those of a case with at least one comparison."""
        return cls(evidence.gap_alpha, len(evidence.contrasts), evidence.estimator)

    def rule(self, gaps: Gaps, limit: float, kind: type[Rule] = Rule) -> Rule:
        """A limit on one measure, with that measure's share of the alpha."""
        return kind(gaps, limit, self.alpha * GAP_SHARES[gaps.measures[0]], self.comparisons)


class GapAudit(CaseAudit):
    """It fails when a gap is past its limit and chance does not explain it."""

    undefined: ClassVar[str] = wording.NO_SHARED_SCORE

    @abstractmethod
    def rules(self, gaps: Gaps, tests: GapTests) -> list[Rule]:
        """Which gaps are held to which limits."""

    def judge(self, evidence: Evidence, policy: str) -> Finding:
        if not evidence.contrasts:
            return Finding.inconclusive(self.name, policy, wording.NO_TWO_GROUPS)
        rules = self.rules(evidence.gaps, GapTests.of(evidence))
        checks = GapChecks(evidence.contrasts, evidence.vocabulary, len(evidence.scored.group))
        return Finding.of(self.name, policy, checks.of(rules, policy == "strict", self.undefined))


@dataclass(frozen=True)
class AccuracyGap(GapAudit):
    """The gap in accuracy, at equal human score."""

    name = "accuracy_gap"
    limit: float = limit_named("accuracy_gap")

    def rules(self, gaps: Gaps, tests: GapTests) -> list[Rule]:
        return [tests.rule(gaps["accuracy"], self.limit)]


@dataclass(frozen=True)
class MeanScoreGap(GapAudit):
    """The `change` from the humans' mean score gap, in SDs; and the machine's own, in points."""

    name = "mean_score_gap"
    undefined = wording.NO_SD_FOR_MSG
    change: float = limit_named("mean_score_change")
    limit: float = limit_named("mean_score_gap")

    def rules(self, gaps: Gaps, tests: GapTests) -> list[Rule]:
        # A fair scorer that is more reliable than the humans widens their gap. So a change counts
        # only as far as it is a true shift, which is a change in the machine's SDs.
        change, shift, scale = gaps["msg_change"], gaps["shift"], tests.estimator.agreement.sd_ratio
        fair = np.nan_to_num(change.estimate[..., None] - shift.beyond * scale)
        fair[..., -1] = 0
        se = np.fmax(change.se, shift.beyond_se.max(-1) * scale)
        change = replace(change, fair=fair, se=se)

        # The machine's MSG is judged where the humans' is within the limit.
        human, machine = gaps["human_msg"].estimate, gaps["msg"]
        widened = np.abs(human) * tests.estimator.null.steepest
        slack = np.sign(human) * np.maximum(widened - self.limit, 0)
        machine = replace(
            machine,
            estimate=np.where(np.abs(human) <= self.limit, machine.estimate, np.nan),
            fair=np.stack([np.zeros_like(slack), slack], -1),
        )
        return [
            tests.rule(change, self.change, IntervalRule),
            tests.rule(machine, self.limit, IntervalRule),
        ]


@dataclass(frozen=True)
class EqualizedOdds(GapAudit):
    """The gaps in the true-positive and the false-positive rate, at each score level."""

    name = "equalized_odds"
    limit: float = limit_named("equalized_odds")

    def rules(self, gaps: Gaps, tests: GapTests) -> list[Rule]:
        return [tests.rule(gaps[rate], self.limit) for rate in ("tpr", "fpr")]


@dataclass(frozen=True)
class ScoreShift(GapAudit):
    """The true shift, in human SDs: the gap in mean machine score at equal true score.

    It fails past `limit`, and passes only where a shift of `ruled_out` has been ruled out.
    """

    name = "score_shift"
    undefined = wording.NO_SD_FOR_SHIFT
    limit: float = limit_named("score_shift")
    ruled_out: float = limit_named("ruled_out")

    def rules(self, gaps: Gaps, tests: GapTests) -> list[Rule]:
        shift = gaps["shift"]  # which is all there is to show, where the true one is a range
        shown = shift if tests.estimator.null.is_range else shift.less_fair("true_shift")
        return [tests.rule(shown, self.limit)]

    def true_shifts(self, evidence: Evidence) -> dict[str, TrueShift]:
        """Each group's. There are none without two groups to compare."""
        if not evidence.contrasts:
            return {}
        if self not in evidence.true_shifts:
            (rule,) = self.rules(evidence.gaps, GapTests.of(evidence))
            evidence.true_shifts[self] = true_shifts(evidence, rule, self.ruled_out)
        return evidence.true_shifts[self]

    def judge(self, evidence: Evidence, policy: str) -> Finding:
        finding = super().judge(evidence, policy)
        if finding.verdict != "pass":
            return finding
        shifts = self.true_shifts(evidence)
        if not (open_ := [n for n, each in shifts.items() if each.required and not each.cleared]):
            return finding
        students = dict(zip(evidence.scored.names, evidence.scored.students, strict=True))
        name, *others = sorted(open_, key=lambda name: (-shifts[name].cost, students[name]))
        others *= len(shifts.keys() - {NOT_REPORTED}) > 2  # of two, each mirrors the other
        reason = wording.not_cleared(evidence.key.by, name, others, shifts[name], self.ruled_out)
        return finding.overruled("inconclusive", reason)

    def detectable_shift(self, evidence: Evidence, policy: str) -> dict[str, float]:
        (rule,) = self.rules(evidence.gaps, GapTests.of(evidence))
        sizes = rule.detectable[:, 0]
        if policy == "strict":  # which fails unless the interval is inside the limit
            sizes = np.minimum(sizes, self.limit)
        return {name: sizes[at] for name, (at, _) in evidence.contrasts.against_the_rest.items()}
