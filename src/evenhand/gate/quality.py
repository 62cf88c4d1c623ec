"""The audits that compare no groups: is the scorer any good, and did it score everyone?"""

import numpy as np

from ..arrays import ratio
from ..bounds import SHOWN, TESTED
from ..stats.agreement import Estimate
from ..stats.gaps import critical
from ..stats.sample import Sample
from ..text import level
from .findings import Check, Finding, Verdict
from .limits import Limits
from .rules import EPSILON, POWER
from .words import students


def _check(
    measure: str, found: Estimate, sample: Sample, limit: float, alpha: float, strict: bool
) -> Check:
    inflation = sample.design_effect(found.influence[sample.cells])
    low, high = found.interval(alpha, inflation)
    half, floor = (high - low) / 2, measure == "qwk"
    past = limit - found.value if floor else abs(found.value) - limit
    verdict: Verdict = "fail" if past > half else "inconclusive" if past > EPSILON else "pass"
    if floor:
        high = min(high, 1)
        text = f"Agreement with the humans is a QWK of {found.value:.2f}"
        bound = f"at least {limit:.2f} is needed"
    else:
        way = "below" if found.value < 0 else "above"
        text = f"The scorer averages {abs(found.value):.2f} SD {way} the humans"
        bound = f"limit {limit:.2f}"
    text += f" ({level(1 - alpha)} interval {low:.2f} to {high:.2f}; {bound})."
    needed = None
    if strict and past + half > 0:
        verdict, text = "fail", f"{text} The interval is not inside the limit."
        if past < 0:
            needed = int(float(f"{len(sample.human) * (half / past) ** 2:.2g}"))
            text += f" At this value, that takes about {needed:,} responses."
    elif verdict == "inconclusive":
        text += " That is past the limit, but more responses are needed to be sure."
    outward = -1 if floor else 1
    return Check(
        measure,
        verdict,
        text,
        estimate=found.value,
        interval=(low, high),
        confidence=1 - alpha,
        limit=limit,
        at_least=floor,
        fails_at=limit + outward * half * (-1 if strict else 1),
        detectable=limit + outward * half * (1 + POWER / critical(alpha)),
        responses_needed=needed,
    )


def agreement(sample: Sample, limits: Limits, alpha: float, policy: str) -> Finding:
    """A constant scorer, or one that is harsh on everyone, is fair and useless."""
    if sample.students.sum() < SHOWN:
        return Finding.open("agreement", policy, "Under 10 students were scored.")
    if np.isnan(sample.unit).any():
        reason = "The humans gave everyone one score, so QWK and SMD are undefined."
        return Finding.open("agreement", policy, reason)
    strict = policy == "strict"
    alpha, found = 0.05 if strict else alpha, sample.agreement
    checks = [
        _check("qwk", found.qwk, sample, limits.qwk, alpha, strict),
        _check("smd", found.smd, sample, limits.smd, alpha, strict),
    ]
    return Finding.of("agreement", policy, checks)


def coverage(sample: Sample, limits: Limits, by: str, policy: str) -> Finding:
    """Each group's share of responses that got no score, and everyone's. A plain count."""
    missed = sample.responses - sample.scored.responses
    who = [*(students(name, by) for name in sample.names), "all students"]
    missed, total = np.r_[missed, missed.sum()], np.r_[sample.responses, len(sample.group)]
    tested = np.r_[sample.students, sample.students.sum()] >= TESTED
    shares = ratio(missed, total, 0) * tested
    worst = int(shares.argmax())
    share, text = float(shares[worst]), "Every response got a score."
    if missed[-1]:
        worst = worst if share else -1
        text = (
            f"{missed[worst]:,} of {total[worst]:,} responses by {who[worst]} got no score "
            f"({missed[worst] / total[worst]:.1%}; limit {limits.coverage:.1%})."
        )
    check = Check(
        "unscored",
        "fail" if share > limits.coverage + EPSILON else "pass",
        text,
        estimate=share,
        interval=(share, share),
        limit=limits.coverage,
        fails_at=limits.coverage,
        detectable=limits.coverage,
    )
    unscored = {name: int(n) for name, n in zip(sample.names, missed, strict=False) if n}
    return Finding("coverage", policy, (check,), details={"unscored": unscored})
