"""The four audits of gaps between groups, under the `default` and `strict` policies."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from evenhand.results import Finding
from evenhand.stats.gaps import Gaps

from .. import wording
from ..alpha import GAP_SHARES
from ..evidence import Evidence
from ..gap_checks import GapChecks
from ..rules import IntervalRule, Rule
from .base import CaseAudit, limit_named


class GapTests(NamedTuple):
    """What the gaps of one case, real or simulated, are tested with."""

    alpha: float
    comparisons: int
    widening: float  # the most by which a fair scorer multiplies the humans' MSG

    @classmethod
    def of(cls, evidence: Evidence) -> "GapTests":
        """Those of a case with at least one comparison."""
        return cls(evidence.gap_alpha, len(evidence.contrasts), evidence.estimator.widening)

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
        # The machine's MSG is judged where the humans' is within the limit. A scorer that is more
        # reliable than they are widens their gap a little, and may carry it over the line.
        human, machine = gaps["human_msg"].estimate, gaps["msg"]
        slack = np.sign(human) * np.maximum(np.abs(human) * tests.widening - self.limit, 0)
        machine = replace(
            machine,
            estimate=np.where(np.abs(human) <= self.limit, machine.estimate, np.nan),
            low=np.minimum(slack, 0),
            high=np.maximum(slack, 0),
        )
        return [
            tests.rule(gaps["msg_change"], self.change, IntervalRule),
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
    """The gap in mean machine score at equal human score, in human SDs."""

    name = "score_shift"
    undefined = wording.NO_SD_FOR_SHIFT
    limit: float = limit_named("score_shift")

    def rules(self, gaps: Gaps, tests: GapTests) -> list[Rule]:
        return [tests.rule(gaps["shift"], self.limit)]
