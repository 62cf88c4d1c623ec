"""A case is one item, scorer, training set and attribute. This is where it gets its verdict."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..bounds import JUDGED, SHOWN, TESTED
from ..scale import Scale
from ..stats.contrasts import REST, Contrasts
from ..stats.evidence import Gauge
from ..stats.sample import Sample
from ..stats.standard import standard_metrics
from ..text import listing
from . import describe, paper, quality
from .explain import explain
from .field import field_policy
from .findings import Finding, Verdict, combine, plain
from .groups import Judge
from .limits import Limits
from .rules import Rule, rules
from .words import Words, band_names

GROUP_AUDITS = ("accuracy_gap", "mean_score_gap", "equalized_odds", "score_shift")
AUDITS = {
    "default": (*GROUP_AUDITS, "agreement"),
    "strict": (*GROUP_AUDITS, "agreement"),
    "paper": paper.AUDITS,
    "williamson": ("agreement", "group_smd"),
    "naep": ("agreement", "group_smd"),
}
SIDE_SHARE = 0.1  # of a case's alpha, for each of the counterfactual and routing audits


@dataclass(frozen=True)
class Key:
    """What a case is of. `item` is None where all items are pooled."""

    item: str | None
    scorer: str
    training: str | None
    by: str

    @property
    def id(self) -> str:
        """Its name in pytest and in the report."""
        by = None if self.by.casefold() == "gender" else self.by
        parts = (self.item or "all items", self.scorer, self.training, by)
        return "-".join(re.sub(r"\s+", "_", part) for part in parts if part)


@dataclass(frozen=True, repr=False)
class Case:
    """Judged when first asked. `case.audit("score_shift")` has one finding for each policy."""

    key: Key
    sample: Sample
    scale: Scale
    policies: Sequence[str]
    limits: Limits
    alpha: float
    gated: bool = True
    human_qwk: float | None = None
    side_audits: Sequence[Callable[["Case", float], Finding]] = ()  # these share the alpha
    comparison: Callable[["Case"], list[Finding]] | None = None
    waive: Callable[["Case", Finding], Finding] | None = None
    columns: Mapping[str, Any] = field(default_factory=dict)  # to explain a gap by
    notes: Mapping[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Case {self.key.id}>"

    def audit(self, name: str) -> "Audit":
        """The findings of one audit."""
        return Audit(self, [finding for finding in self.findings if finding.name == name])

    @cached_property
    def scored(self) -> Sample:
        """The responses that got a score."""
        return self.sample.scored

    @cached_property
    def judge(self) -> Judge:
        """Which groups are compared, and in what words."""
        sample = self.scored
        contrasts = Contrasts.of(sample.names, sample.students)
        if not contrasts:
            return Judge(contrasts, Words(self.key.by, [], None), len(sample.group))
        sd = float(1 / sample.unit[0]) if len(sample.unit) == 1 else None
        words = Words(self.key.by, band_names(sample.levels, self.scale), sd)
        return Judge(contrasts, words, len(sample.group))

    @cached_property
    def gauge(self) -> Gauge:
        """What measures this case's tables."""
        return Gauge.of(self.scored)

    @cached_property
    def effects(self) -> Any:
        """The design effects of students who gave several responses."""
        return self.gauge.effects(self.scored)

    @cached_property
    def group_alpha(self) -> float:
        """The alpha that the four group audits share."""
        return self.alpha * (1 - SIDE_SHARE * len(self.side_audits))

    @cached_property
    def rules(self) -> dict[str, list[Rule]]:
        """The group audits' rules, on the evidence; none without two groups to test."""
        if not (contrasts := self.judge.contrasts):
            return {}
        evidence = self.gauge.weigh(self.scored.counts, contrasts, self.effects)
        return rules(evidence, self.limits, self.group_alpha, len(contrasts), self.gauge.widening)

    @cached_property
    def standard(self) -> dict[str, Any] | None:
        """RSMTool's metrics."""
        return standard_metrics(self.scored) if self.scored.students.sum() >= SHOWN else None

    @cached_property
    def paper(self) -> list[Finding]:
        """The paper's thresholds, which every report shows."""
        return paper.thresholds(self.scored, self.limits)

    @cached_property
    def too_small(self) -> str | None:
        """Why this case cannot pass, whatever its scores."""
        sizes = self.scored.students
        if np.count_nonzero(sizes >= JUDGED) >= 2:
            return None
        order = np.argsort(-sizes, kind="stable")
        found = listing([f"{sizes[g]:,} {self.sample.names[g]}" for g in order if sizes[g]], 4)
        return (
            f"A verdict needs two groups of {JUDGED} scored students; there are {found or 'none'}."
        )

    def _under(self, policy: str) -> list[Finding]:
        if policy == "paper":
            return self.paper
        if policy in ("williamson", "naep"):
            return field_policy(policy, self.standard, self.human_qwk, self.limits, self.key.by)
        found = [self.judge.finding(name, policy, each) for name, each in self.rules.items()]
        found = found or [Finding.open(name, policy, "") for name in GROUP_AUDITS]
        return [*found, quality.agreement(self.scored, self.limits, self.alpha, policy)]

    def _settled(self, finding: Finding) -> Finding:
        if self.too_small and finding.verdict != "fail":
            finding = finding.deciding("inconclusive", self.too_small)
        if finding.policy == "strict" and finding.verdict == "inconclusive" and finding.required:
            finding = finding.deciding("fail", f"{finding.message} Under strict, that fails.")
        return self.waive(self, finding) if self.waive and finding.verdict == "fail" else finding

    @cached_property
    def findings(self) -> list[Finding]:
        """Every audit, under every policy."""
        found = [finding for policy in self.policies for finding in self._under(policy)]
        found.append(quality.coverage(self.sample, self.limits, self.key.by, self.policies[0]))
        found += [audit(self, self.alpha * SIDE_SHARE) for audit in self.side_audits]
        found += self.comparison(self) if self.comparison else []
        return [self._settled(finding) for finding in found]

    @property
    def verdict(self) -> Verdict:
        """It fails if any audit does, and passes only if all that it needs do."""
        return combine(self.findings)

    @cached_property
    def explanation(self) -> dict[str, Any] | None:
        """Where the gap sits between the groups that failed, or else the two main ones."""
        sample, contrasts = self.scored, self.judge.contrasts
        checks = (f.checks[0] for f in self.findings if f.verdict == "fail")
        failed = [
            c.groups for c in checks if c.groups in contrasts.names and c.estimate is not None
        ]
        pair = describe.main_pair(sample.names, sample.students)
        if pair is None:
            return None
        groups = (failed and failed[0]) or (sample.names[pair[0]], sample.names[pair[1]])
        at, has_score = contrasts.names.index(groups), ~np.isnan(self.sample.machine)
        columns = {name: values[has_score] for name, values in self.columns.items()}
        sides = contrasts.first[at], contrasts.second[at]
        return explain(sample, groups, sides, columns, self.judge.words.levels)

    def _standing(self) -> dict[str, Any]:
        """Each group's score shift against the others, and the smallest that would have shown."""
        if not self.rules:
            return {}
        (rule,), contrasts, found = self.rules["score_shift"], self.judge.contrasts, {}
        for at, names in enumerate(contrasts.names):
            sides = names if len(contrasts) == 1 else names[:1] * (names[1] == REST)
            for name, sign in zip(sides, (1, -1), strict=False):
                if contrasts.shown[at] and not np.isnan(gap := rule.gaps.estimate[at, 0]):
                    found[name] = {"shift": sign * gap, "detectable": rule.detectable[at, 0]}
        return found

    def _second_rater(self) -> dict[str, Any] | None:
        """The second human rating, put through the same audits as a yardstick."""
        if self.sample.raters is None or np.isnan(second := self.sample.raters[:, 0]).all():
            return None
        sample = replace(self.sample, machine=second, raw=second, raters=None).scored
        case = Case(self.key, sample, self.scale, ["default"], self.limits, self.alpha)
        audits = [f.to_dict() for f in case.findings if f.name != "coverage"]
        return {"responses": len(sample.group), "verdict": case.verdict, "audits": audits}

    def to_dict(self) -> dict[str, Any]:
        """This case's entry in `report.json`."""
        sample, standing = self.scored, self._standing()
        sizes = zip(sample.names, self.sample.responses, self.sample.students, strict=True)
        present = [(name, int(n), int(students)) for name, n, students in sizes if n]
        shown = bool((sample.students >= SHOWN).any())
        found = asdict(self.key) | {
            "id": self.key.id,
            "gated": self.gated,
            "verdict": self.verdict,
            "alpha": self.alpha,
            "groups": {name: n for name, n, _ in present},
            "too_small": {name: students for name, _, students in present if students < JUDGED},
            "untested": [name for name, _, students in present if students < TESTED],
            "worst_off": min(standing, key=lambda name: standing[name]["shift"], default=None),
            "standing": standing,
            "human_sd": self.judge.words.points_per_sd if shown else None,
            **describe.paper_metrics(sample),
            "audits": [finding.to_dict() for finding in self.findings],
            "paper": [finding.to_dict() for finding in self.paper],
            "standard": self.standard,
            "second_rater": self._second_rater(),
            "explanation": self.explanation,
            "levels": sample.levels if shown else [],
            "level_names": band_names(sample.levels, self.scale) if shown else [],
            "tables": describe.by_group(sample),
            "design_effect": self.effects[0].max() if self.rules else 1,
            **self.notes,
        }
        return dict(plain(found))


@dataclass(frozen=True)
class Audit:
    """What `require` takes: one audit of one case."""

    case: Case
    findings: list[Finding]
