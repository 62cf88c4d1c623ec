"""Are some groups' responses kept from the machine more often than others'?"""

from dataclasses import dataclass

import numpy as np

from evenhand.results import Finding
from evenhand.stats.contrasts import Contrasts
from evenhand.stats.measures import Measures

from .. import wording
from ..evidence import Evidence
from ..gap_checks import GapChecks
from ..rules import Rule
from .base import CaseAudit, limit_named


@dataclass(frozen=True)
class Routing(CaseAudit):
    """The gap in the share of responses that go to human raters."""

    name = "routing"
    limit: float = limit_named("routing")

    def judge(self, evidence: Evidence, policy: str) -> Finding:
        sample = evidence.routed
        assert sample is not None
        if not (contrasts := Contrasts.of(sample.names, sample.students)):
            return Finding.inconclusive(self.name, policy, wording.NO_TWO_GROUPS, required=False)
        measures = Measures.of_outcome("routing", sample.levels, len(sample.levels), False, 1)
        effects = sample.design_effects(sample.counts, measures, sample.cells)
        gaps = contrasts.gaps(sample.counts, effects, measures, np.ones(sample.counts.shape[1]))
        rule = Rule(gaps, self.limit, evidence.side_alpha, len(contrasts))
        checks = GapChecks(contrasts, evidence.vocabulary, len(sample.group))
        sent = np.bincount(sample.group, sample.machine, len(sample.names))
        counts = zip(sample.names, sent, sample.responses, strict=True)
        return Finding.of(
            self.name,
            policy,
            checks.of([rule], False, wording.NO_SHARED_SCORE),
            required=False,
            routed={name: (int(k), int(n)) for name, k, n in counts if n},
        )
