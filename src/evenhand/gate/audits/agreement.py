"""A constant scorer, or one that is harsh on everyone, is fair and useless."""

from dataclasses import dataclass

import numpy as np

from evenhand.results import Check, Finding, Verdict
from evenhand.stats.agreement import Estimate
from evenhand.stats.gaps import critical
from evenhand.stats.sample import Sample

from .. import wording
from ..evidence import Evidence
from ..gap_checks import rounded
from ..rules import EPSILON, POWER
from ..withholding import shows_totals
from .base import CaseAudit, limit_named


@dataclass(frozen=True)
class Agreement(CaseAudit):
    """The least QWK and the largest SMD, both within items.

    It fails when an interval is wholly past its limit, and is inconclusive when only the estimate
    is.
    """

    name = "agreement"
    qwk: float = limit_named("qwk")
    smd: float = limit_named("smd")

    def judge(self, evidence: Evidence, policy: str) -> Finding:
        sample, strict = evidence.scored, policy == "strict"
        if not shows_totals(sample):
            return Finding.inconclusive(self.name, policy, wording.TOO_FEW_SCORED)
        if np.isnan(sample.unit).any():
            return Finding.inconclusive(self.name, policy, wording.ONE_HUMAN_SCORE)
        alpha = 0.05 if strict else evidence.alpha
        checks = [
            _check("qwk", sample.agreement.qwk, sample, self.qwk, alpha, strict),
            _check("smd", sample.agreement.smd, sample, self.smd, alpha, strict),
        ]
        return Finding.of(self.name, policy, checks)


def _check(
    measure: str, found: Estimate, sample: Sample, limit: float, alpha: float, strict: bool
) -> Check:
    inflation = sample.design_effect(found.influence[sample.cells]) if sample.clustered else 1.0
    low, high = found.interval(alpha, inflation)
    half, floor = (high - low) / 2, measure == "qwk"
    past = limit - found.value if floor else abs(found.value) - limit
    verdict: Verdict = "fail" if past > half else "inconclusive" if past > EPSILON else "pass"
    interval, needed = (low, min(high, 1) if floor else high), None
    message = wording.agreement(measure, found.value, interval, 1 - alpha, limit)
    if strict and past + half > 0:
        needed = rounded(len(sample.human) * (half / past) ** 2) if past < 0 else None
        verdict, message = "fail", wording.agreement_not_inside(message, needed)
    elif verdict == "inconclusive":
        message = f"{message} {wording.NOT_SURE}"
    outward = -1 if floor else 1
    return Check(
        measure=measure,
        verdict=verdict,
        message=message,
        estimate=found.value,
        interval=interval,
        confidence=1 - alpha,
        limit=limit,
        at_least=floor,
        fails_at=limit + outward * half * (-1 if strict else 1),
        detectable=limit + outward * half * (1 + POWER / critical(alpha)),
        responses_needed=needed,
    )
