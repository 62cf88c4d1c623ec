"""Are some groups' responses kept from the machine more often than others'?"""

from dataclasses import dataclass

import numpy as np

from evenhand.data.arrays import quotient
from evenhand.results import Check, Finding

from .. import wording
from ..evidence import Evidence
from ..rules import EPSILON
from ..verdicts import verdict_of
from .base import CaseAudit, limit_named
from .rates import rate_checks, regardless_of_score

MOST_UNRATED = 0.1  # of the routed responses; with more, scores cannot be held equal for them


@dataclass(frozen=True)
class Routing(CaseAudit):
    """The gap in the share of responses that go to human raters, and the `most` of all that may.

    The gap is at equal human score, over all scores and at each, so that two cannot cancel.
    """

    name = "routing"
    limit: float = limit_named("routing")
    most: float = limit_named("routed_share")

    def judge(self, evidence: Evidence, policy: str) -> Finding:
        sample = evidence.routed
        assert sample is not None
        routed, known = sample.machine == 1, ~np.isnan(sample.human)
        rated = sample.take(known), routed[known]
        matched = (routed & ~known).sum() <= MOST_UNRATED * routed.sum()
        overall = rated if matched else (regardless_of_score(sample), routed)
        limits = (self.limit, evidence.side_alpha / 2)
        checks = rate_checks(evidence, *overall, "routing", *limits)
        checks += rate_checks(evidence, *rated, "routing_at", *limits)
        share = quotient(routed.sum(), len(routed), 0)
        whole = Check(
            measure="routed",
            verdict=verdict_of(share <= self.most + EPSILON),
            message=wording.routed_share(int(routed.sum()), len(routed), self.most),
            estimate=share,
            interval=(share, share),
            limit=self.most,
        )
        sent = np.bincount(sample.group, routed, len(sample.names))
        counts = zip(sample.names, sent, sample.responses, strict=True)
        by_group = {name: (int(k), int(n)) for name, k, n in counts if n}
        return Finding.of(self.name, policy, [*checks, whole], required=False, routed=by_group)
