"""The policies. Each is a list of audits, and all that are chosen must pass."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple, TypeVar

from evenhand.results import Finding

from .audits import field, gaps, over_time, paper, regression
from .audits.agreement import Agreement
from .audits.base import Audit, CaseAudit
from .audits.counterfactual import Counterfactual
from .audits.coverage import Coverage
from .audits.routing import Routing
from .evidence import Evidence
from .verdicts import settled

A = TypeVar("A", bound=Audit)

GAP_AUDITS = (gaps.AccuracyGap(), gaps.MeanScoreGap(), gaps.EqualizedOdds(), gaps.ScoreShift())
POLICIES: dict[str, tuple[CaseAudit, ...]] = {
    "default": (*GAP_AUDITS, Agreement()),
    "paper": (paper.PaperAccuracy(), paper.PaperMeanScoreGap(), paper.PaperEqualizedOdds()),
    "strict": (*GAP_AUDITS, Agreement()),
    "williamson": (field.WilliamsonAgreement(), field.WilliamsonGroupSmd()),
    "naep": (field.NaepAgreement(), field.NaepGroupSmd()),
}
REGRESSIONS = (
    regression.ScoreShiftRegression(),
    regression.AccuracyGapRegression(),
    regression.EqualizedOddsRegression(),
    regression.AgreementRegression(),
)


class PolicyAudit(NamedTuple):
    """An audit, under one policy."""

    audit: CaseAudit
    policy: str

    def judge(self, evidence: Evidence) -> Finding:
        """Its finding on one case."""
        return settled(self.audit.judge(evidence, self.policy), evidence.scored)


@cache
def case_audits(
    policies: tuple[str, ...],
    swapped: bool = False,
    routed: bool = False,
    compared: bool = False,
    watched: bool = False,
) -> list[PolicyAudit]:
    """A case's audits: those of its policies, and those that apply under every policy."""
    always = [Coverage(), *[Counterfactual()] * swapped, *[Routing()] * routed]
    return [
        *(PolicyAudit(audit, policy) for policy in policies for audit in POLICIES[policy]),
        *(PolicyAudit(audit, policies[0]) for audit in always),
        *(PolicyAudit(audit, regression.POLICY) for audit in REGRESSIONS if compared),
        *[PolicyAudit(over_time.RecentPeriods(), over_time.POLICY)] * watched,
    ]


def as_declared(default: A, declared: Iterable[Audit]) -> list[A]:
    """The audits of this kind that tests name, with their own limits; or else the default."""
    return [audit for audit in declared if isinstance(audit, type(default))] or [default]


ALL_CASE_AUDITS = [each.audit for each in case_audits(tuple(POLICIES), True, True, True, True)]
