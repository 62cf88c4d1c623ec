"""`--period`: do the latest periods fail, however good the ones before them were?"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from evenhand.data.labels import students
from evenhand.data.text import count
from evenhand.results import Check, Finding, Verdict
from evenhand.results.periods import Monitoring
from evenhand.stats.lapses import longest_lapse
from evenhand.stats.sample import Sample

from ..alpha import GAP_SHARES, RECENT_SHIFT_SHARE, recent_starts
from ..evidence import Evidence
from .base import Audit, CaseAudit, limit_named
from .coverage import Coverage
from .gaps import ScoreShift
from .routing import Routing

POLICY = "periods"
OF_ALL = Coverage | Routing  # the audits that also count the responses that no human rated
MOST_STARTS = 8  # that are tried at a time, for the one at which a failure began


def _counted(audit: CaseAudit, evidence: Evidence) -> Sample:
    return evidence.routed if evidence.routed and isinstance(audit, Routing) else evidence.everyone


def _strength(audit: CaseAudit, failed: Finding, evidence: Evidence) -> float:
    """How clearly these responses show the same fault. It is greatest where that began."""
    for check in audit.judge(evidence, "default").checks:
        same = check.measure == failed.measure and check.groups == failed.groups
        if same and check.estimate is not None and failed.estimate is not None:
            size = check.estimate * np.sign(failed.estimate)
            size = (check.limit or 0) - check.estimate if check.at_least else size
            size -= (check.limit or 0) * (check.measure == "routed")  # some always are
            return float(size * np.sqrt(len(_counted(audit, evidence).group)))
    return -np.inf


def _began(audit: CaseAudit, failed: Finding, evidence: Evidence) -> str:
    """The likeliest first period of a failure, which is sought coarsely and then finely."""
    sample = _counted(audit, evidence)
    assert sample.period is not None
    named = (code for code, name in enumerate(sample.names) if name in (failed.groups or ()))
    first = max((sample.period[sample.group == code].min() for code in named), default=0)
    starts = np.arange(first, len(evidence.periods))  # a gap cannot begin before its groups do
    since = partial(evidence.during, whole=True) if isinstance(audit, OF_ALL) else evidence.since
    while True:
        tried = starts[::-1][:: -(-len(starts) // MOST_STARTS)]
        best = max(tried.tolist(), key=lambda start: _strength(audit, failed, since(start)))
        if len(tried) == len(starts):
            return evidence.periods[int(best)]
        starts = starts[np.abs(starts - best) < tried[0] - tried[1]]


def dated(audit: CaseAudit, found: Finding, evidence: Evidence) -> Finding:
    """A failure of an audit that is watched, or of coverage or routing, says when it began."""
    watched = audit in evidence.watched or (evidence.periods and isinstance(audit, OF_ALL))
    if found.verdict != "fail" or not watched or found.estimate is None:
        return found
    if found.policy == "strict" and audit.judge(evidence, "default").verdict != "fail":
        return found  # it is only too uncertain, which has no beginning
    since = _began(audit, found, evidence)
    message = f"{found.message} It most likely began in {since}."
    return found.model_copy(update={"message": message, "began": since})


@dataclass(frozen=True)
class RecentPeriods(CaseAudit):
    """The audits of gaps and of agreement again: on the latest period, the latest 2, 3 and so on.

    They have their usual limits, and share half of this look's false alarms. Ratings say nothing of
    later periods, so no more than `lag` of the latest may be without them.
    """

    name = "recent_periods"
    lag: float = limit_named("rating_lag")

    def judge(self, evidence: Evidence, policy: str) -> Finding:
        starts, audits = recent_starts(len(evidence.periods)), evidence.watched
        share = {True: RECENT_SHIFT_SHARE / GAP_SHARES["shift"], False: 1 - RECENT_SHIFT_SHARE}
        for audit in sorted(audits, key=lambda audit: not isinstance(audit, ScoreShift)):
            assert isinstance(audit, CaseAudit)
            alpha = evidence.alpha * share[isinstance(audit, ScoreShift)] / max(len(starts), 1)
            for start in starts:
                found = audit.judge(evidence.since(start).at(alpha), "default")
                if found.verdict == "fail":
                    return self._failure(dated(audit, found, evidence), evidence, start, policy)
        if reason := self._lapse(evidence):
            pooled = evidence.key.item is None
            return Finding.inconclusive(self.name, policy, reason, holds_back=pooled)
        message = self._covered(evidence) if starts else "There is one period so far."
        check = Check(measure=self.name, verdict="pass", message=message)
        return Finding.of(self.name, policy, [check], required=False)

    def _lapse(self, evidence: Evidence) -> str | None:
        periods, everyone = evidence.periods, evidence.everyone
        if not (lapse := longest_lapse(everyone, len(periods), int(self.lag))):
            return None
        group = None if lapse.group is None else everyone.names[lapse.group]
        who = f" by {students(group, evidence.key.by)}" if group else ""
        return (
            f"From {periods[lapse.start]} on, humans rated {lapse.rated or 'none'} of the "
            f"{lapse.responses:,} responses{who}, so the audits reach only to "
            f"{periods[lapse.start - 1]}."
        )

    def _covered(self, evidence: Evidence) -> str:
        """With the fewest of the latest periods that clear the large groups by themselves."""
        text = "No audit fails on the latest periods."
        for audit in (each for each in evidence.watched if isinstance(each, ScoreShift)):
            large = {name for name, own in audit.true_shifts(evidence).items() if own.required}
            for start in recent_starts(len(evidence.periods)):
                shifts = audit.true_shifts(evidence.since(start))
                if large and large <= {name for name, shift in shifts.items() if shift.cleared}:
                    first = evidence.periods[start]
                    return f"{text} The ratings from {first} on clear the large groups, too."
            return f"{text} Their ratings alone are too few to clear the large groups."
        return text

    def _failure(self, found: Finding, evidence: Evidence, start: int, policy: str) -> Finding:
        first, last = evidence.periods[start], evidence.periods[-1]
        when = f"In {last}" if first == last else f"From {first} to {last}"
        update = {"name": self.name, "policy": policy, "also": []}
        return found.model_copy(update=update | {"message": f"{when}: {found.message}"})


@dataclass(frozen=True)
class EarlyWarning(Audit):
    """A group's machine `scores` have moved, in SDs, or its unscored or routed `rates`.

    That may be the students as well as the scorer, so it never fails. It keeps the run from passing
    until human ratings have settled it.
    """

    name = "early_warning"
    scores: float = limit_named("drift")
    rates: float = limit_named("rate_drift")

    def judge(self, monitoring: Monitoring) -> Finding:
        """By the first warning that is not settled."""
        unsettled = [each for each in monitoring.warnings if not each.settled]
        message = "No group's machine scores or rates have moved since the first periods."
        for first in (unsettled or monitoring.warnings)[:1]:
            message = f"{first.message} {first.step}"
        message += f" The report has {count(len(unsettled) - 1, 'more warning')}." * bool(
            unsettled[1:]
        )
        verdict: Verdict = "inconclusive" if unsettled else "pass"
        check = Check(measure=self.name, verdict=verdict, message=message)
        return Finding.of(self.name, POLICY, [check], holds_back=bool(unsettled))
