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


@dataclass(frozen=True)
class Coverage(CaseAudit):
    """Each group's share of responses that got no score, and everyone's. It is a plain count."""

    name = "coverage"
    limit: float = limit_named("coverage")

    def judge(self, evidence: Evidence, policy: str) -> Finding:
        sample = evidence.sample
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
        return Finding.of(self.name, policy, [check], unscored=unscored)
