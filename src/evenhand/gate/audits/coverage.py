"""Did the scorer score everyone?"""

from dataclasses import dataclass

import numpy as np

from evenhand.data.arrays import ratio
from evenhand.data.bounds import TESTED
from evenhand.results import Check, Finding

from .. import wording
from ..evidence import Evidence
from ..rules import EPSILON
from .base import CaseAudit, limit_named
from .rates import rate_checks, regardless_of_score


@dataclass(frozen=True)
class Coverage(CaseAudit):
    """Each group's share of responses that got no score, and everyone's. It is a plain count.

    Where the machine also scored responses that no human did, the `gap` between groups in how
    often it gave no score is tested too.
    """

    name = "coverage"
    limit: float = limit_named("coverage")
    gap: float = limit_named("unscored_gap")

    def judge(self, evidence: Evidence, policy: str) -> Finding:
        sample = evidence.rated
        missed, total, students = (
            np.append(each, each.sum())
            for each in (
                sample.responses - sample.scored.responses,
                sample.responses,
                sample.students,
            )
        )
        shares = ratio(missed, total, 0) * (students >= TESTED)
        share = float(shares.max())
        at = int(shares.argmax()) if share else -1
        group = [*sample.names, None][at]
        check = Check(
            measure="unscored",
            verdict="fail" if share > self.limit + EPSILON else "pass",
            message=wording.coverage(group, evidence.key.by, missed[at], total[at], self.limit),
            estimate=share,
            interval=(share, share),
            limit=self.limit,
            fails_at=self.limit,
            detectable=self.limit,
        )
        unscored = {name: int(n) for name, n in zip(sample.names, missed, strict=False) if n}
        return Finding.of(self.name, policy, [check, *self._unrated(evidence)], unscored=unscored)

    def _unrated(self, evidence: Evidence) -> list[Check]:
        """What the responses with no human score show."""
        checks = []
        if evidence.scores_unrated:
            rows = regardless_of_score(evidence.everyone)
            limits = (self.gap, evidence.side_alpha)
            checks = rate_checks(evidence, rows, ~np.isnan(rows.machine), "unscored_gap", *limits)
        if evidence.never_rated:
            message = wording.never_rated(evidence.never_rated, evidence.key.by)
            checks.append(Check(measure="unrated", verdict="inconclusive", message=message))
        return checks
