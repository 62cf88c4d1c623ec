"""One case, from its evidence to its entry in the report."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from evenhand.data.arrays import Ints
from evenhand.data.bounds import JUDGED, TESTED
from evenhand.data.splits import MIXED
from evenhand.gate import Audit, ScoreShift
from evenhand.gate.audits.base import CaseAudit
from evenhand.gate.audits.over_time import dated
from evenhand.gate.evidence import CaseKey, Evidence
from evenhand.gate.figures.explanation import explanation
from evenhand.gate.figures.groups import (
    cells,
    group_shifts,
    group_tables,
    human_reliability,
    paper_metrics,
)
from evenhand.gate.policies import POLICIES, PolicyAudit, as_declared
from evenhand.gate.verdicts import case_verdict
from evenhand.gate.waivers import covering
from evenhand.gate.withholding import shown_groups, shown_pair, shows_totals
from evenhand.gate.wording import FAILS_WITH_WITHHELD, band_names
from evenhand.results import Case, Finding, Waiver
from evenhand.results.cases import GroupShift, Repeats, SecondRater
from evenhand.stats.reliability import measured

from .evidence import gather
from .scoring import Scoring

SCORE_SHIFT = ScoreShift()


def _sizes(evidence: Evidence) -> dict[str, Any]:
    """How many responses and students each group has, those that are withheld among them."""
    rated, names = evidence.rated, evidence.rated.names
    present = np.flatnonzero(rated.responses).tolist()
    unrated = evidence.everyone.responses * (rated.responses == 0)
    return {
        "groups": {names[g]: rated.responses[g] for g in present},
        "too_small": {names[g]: rated.fewest[g] for g in present if rated.fewest[g] < JUDGED},
        "untested": [names[g] for g in present if rated.students[g] < TESTED],
        "withheld": len(rated.group) - len(evidence.sample.group),
        "unrated": {names[g]: unrated[g] for g in np.flatnonzero(unrated)},
    }


class Cases:
    """`declared` has the audits that tests name, whose limits replace the defaults."""

    def __init__(self, scoring: Scoring, declared: Sequence[Audit]) -> None:
        self.plan, self.scoring = scoring.plan, scoring
        self.declared = cache(partial(as_declared, declared=declared))

    def audits(self, key: CaseKey) -> list[PolicyAudit]:
        """A case's audits as they were declared, in the order of its findings."""
        return self._as_declared(self.plan.audits(key))

    def _as_declared(self, defaults: Iterable[tuple[CaseAudit, str]]) -> list[PolicyAudit]:
        return [PolicyAudit(a, policy) for each, policy in defaults for a in self.declared(each)]

    def with_limits(self, key: CaseKey, policy: str | None = None) -> list[PolicyAudit]:
        """The case's audits, or those of one policy, with the config's limits laid over them."""
        defaults = [(a, policy) for a in POLICIES[policy]] if policy else self.plan.audits(key)
        limits = self.plan.settings.limits_of(key.item)
        return [PolicyAudit(a.under(limits), name) for a, name in self._as_declared(defaults)]

    def _gather(
        self, key: CaseKey, without: Sequence[int] = (), withhold: bool = True
    ) -> tuple[Evidence, Ints]:
        """An audit that is waived is not run again on the latest periods."""
        evidence, rows = gather(self.scoring, key, without, withhold)
        if evidence.periods:
            audits = (each.audit for each in self.with_limits(key, "default"))
            watched = [a for a in audits if not covering(self.plan.waivers, key, a.name)]
            evidence = replace(evidence, watched=watched)
        return evidence, rows

    def judge(self, key: CaseKey) -> Case:
        """Run the audits, and compute the figures that may be shown beside them."""
        evidence, rows = self._gather(key)
        findings = [self._waived(key, each) for each in self._findings(evidence)]
        sample, scored, standing = evidence.sample, evidence.scored, self._standing(evidence)
        shown, pair = bool(shown_groups(scored)), shown_pair(scored)
        columns = {name: values[rows] for name, values in self.plan.responses.columns.items()}
        shifts = self._true_shifts(evidence)
        return Case(
            **key._asdict(),
            id=self.plan.ids[key],
            gated=self.plan.gated(key),
            verdict=case_verdict(findings),
            alpha=evidence.alpha,
            **_sizes(evidence),
            worst_off=min(standing, key=lambda name: standing[name].shift, default=None),
            standing=standing,
            human_sd=evidence.vocabulary.points_per_sd if shown else None,
            metrics=paper_metrics(scored),
            msg_groups=pair and (sample.names[pair[0]], sample.names[pair[1]]),
            audits=findings,
            paper=[
                audit.judge(evidence, policy) for audit, policy in self.with_limits(key, "paper")
            ],
            standard=evidence.standard,
            second_rater=self._second_rater(evidence),
            explanation=explanation(evidence, findings, shifts["true_shift"], columns),
            levels=scored.levels.tolist() if shown else [],
            level_names=band_names(scored.levels, evidence.scale) if shown else [],
            tables=group_tables(scored),
            counts=cells(scored.totals.sum(0)) if shown else [],
            design_effect=evidence.design_effects.matched.max() if evidence.contrasts else 1,
            **shifts,
            **self._scorers_conduct(evidence, rows),
        )

    def _findings(self, evidence: Evidence) -> list[Finding]:
        """A group that is untested only because its responses are withheld can still fail it."""
        audits = self.with_limits(evidence.key)
        found = [dated(each.audit, each.judge(evidence), evidence) for each in audits]
        untested = evidence.scored.students < TESTED
        if not (evidence.rated.scored.students[untested] >= TESTED).any():
            return found
        whole = self._gather(evidence.key, withhold=False)[0]
        return [
            finding.overruled("fail", FAILS_WITH_WITHHELD)
            if finding.verdict != "fail" and audit.judge(whole).verdict == "fail"
            else finding
            for audit, finding in zip(audits, found, strict=True)
        ]

    def _waived(self, key: CaseKey, finding: Finding) -> Finding:
        if finding.verdict != "fail" or not self.plan.waivers:
            return finding
        waiver = covering(self.plan.waivers, key, finding.name)
        if waiver is None and key.item is None:
            waiver = self._through_items(key, finding.name)
        return finding.model_copy(update={"waiver": waiver})

    def _through_items(self, key: CaseKey, name: str) -> Waiver | None:
        """A pooled failure is waived only if it goes away without the waived items."""
        waived = {
            code: waiver
            for code, item in enumerate(self.plan.responses.items)
            if item and (waiver := covering(self.plan.waivers, key._replace(item=item), name))
        }
        if not waived:
            return None
        rest, _ = self._gather(key, list(waived))
        findings = (each.judge(rest) for each in self.with_limits(key) if each.audit.name == name)
        return None if case_verdict(findings) == "fail" else next(iter(waived.values()))

    def _standing(self, evidence: Evidence) -> dict[str, GroupShift]:
        if not evidence.contrasts:
            return {}
        audits = self.with_limits(evidence.key)
        return group_shifts(
            evidence, [a.detectable_shift(evidence, policy) for a, policy in audits]
        )

    def _true_shifts(self, evidence: Evidence) -> dict[str, Any]:
        """Under every policy, though only `default` and `strict` gate on them."""
        if not evidence.contrasts:
            return {"true_shift": {}}
        audit = self.declared(SCORE_SHIFT)[0].under(self.plan.settings.limits_of(evidence.key.item))
        shown = shows_totals(evidence.scored)
        return {
            "true_shift": audit.true_shifts(evidence),
            "reliability": human_reliability(evidence.estimator.null) if shown else None,
            "shift_limit": audit.limit,
            "ruled_out": audit.ruled_out,
        }

    def _second_rater(self, evidence: Evidence) -> SecondRater | None:
        sample = evidence.sample
        if sample.ratings is None or not (both := ~np.isnan(sample.ratings[:, :2]).any(1)).any():
            return None
        first, second = sample.ratings[:, :2].T
        sample = replace(sample, human=first, machine=second, raw=second).take(np.flatnonzero(both))
        known = measured(sample, with_machine=False).reliability
        theirs = Evidence(
            evidence.key, sample, evidence.scale, evidence.ends, evidence.alpha, known
        )
        audits = [each.judge(theirs) for each in self.with_limits(evidence.key, "default")]
        return SecondRater(responses=len(sample.group), verdict=case_verdict(audits), audits=audits)

    def _scorers_conduct(self, evidence: Evidence, rows: Ints) -> dict[str, Any]:
        """By group: answers cut at the length limit, and scores that a second request repeated."""
        key, sample, found = evidence.key, evidence.sample, dict[str, Any]()
        given = self.scoring.predictions(self.plan.candidates[key.scorer])
        if given.cut is not None:
            cut = np.bincount(sample.group, given.cut[rows], len(sample.names))
            found["cut"] = {name: int(n) for name, n in zip(sample.names, cut, strict=True) if n}
        if given.again is None or given.asked_again is None or key.training not in (None, MIXED):
            return found
        twice, same = given.asked_again[rows], given.again[rows] == sample.raw
        repeats = {
            sample.names[code]: Repeats(asked=int(own.sum()), same=int(same[own].sum()))
            for code in shown_groups(sample)
            if (own := twice & (sample.group == code)).any()
        }
        return found | ({"repeats": repeats} if repeats else {})
