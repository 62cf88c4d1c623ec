"""What a case that did not pass means, and what to do next."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.data.labels import students
from evenhand.data.text import sentence
from evenhand.results import Case, Document, Finding

from .committee import banded
from .shifts import Shift, points_per_sd, shifts, worst_off

OF_EVERYONE = ("agreement", "agreement_regression")  # the same under every attribute
OF_SCORES = ("score_shift", "accuracy_gap", "mean_score_gap", "equalized_odds", "group_smd")
NEXT = {
    "agreement": "Have humans score {it}, or train a scorer that agrees with them more closely.",
    "coverage": "Find out why responses went unscored, or route them to humans under [routing].",
    "routing": "Review the rule that sends responses to human raters.",
    "counterfactual": "Have humans score {it}, or retrain with swapped copies of the answers. "
    "--private-rows lists the pairs that moved.",
    "compare": "Keep the earlier scorer for {it} until this change is understood.",
    "periods": "Have humans score {it} from that period on, and find out what changed then.",
    "own": "See the test that failed.",
}
RETRAIN: dict[object, str] = {
    False: "retrain with fair = true",
    True: "retrain with a smaller fair_bound",
    None: "retrain the scorer; evenhand's own ngram and embed can do that with fair = true",
}


def deciding(case: Case) -> list[Finding]:
    """The audits behind its outcome, with the most urgent and the easiest to grasp first."""
    found = {
        "fail": case.failures,
        "waived": [audit for audit in case.audits if audit.waiver],
        "inconclusive": [a for a in case.audits if a.verdict == "inconclusive" and a.required],
    }.get(case.outcome, [])
    return sorted(
        found, key=lambda a: (a.policy not in ("compare", "periods"), "score_shift" not in a.name)
    )


def _neediest(case: Case) -> Shift | None:
    """The group that the audit's message is about. Of two that mirror each other, the smaller."""
    doubtful = [s for s in shifts(case) if s.found.required and s.state == "not cleared"]
    return min(doubtful, key=lambda s: (-s.found.cost, case.groups[s.group]), default=None)


def _more_data(case: Case, audit: Finding) -> str:
    if len(case.groups) - len(case.too_small) < 2:
        return "Collect rated responses until two groups have 20 students each."
    if audit.name == "score_shift" and (needy := _neediest(case)) and needy.found.cost:
        _, group, found = needy
        own, others, twice = found.more_responses, found.more_from_others, found.more_second_ratings
        who = students(group, case.by)
        sides = {f"{own:,} more responses by {who}": own, f"{others:,} more by others": others}
        more = " and ".join(side for side, n in sides.items() if n)
        steps = [f"collect and rate about {more}"] * bool(more)
        steps += [f"have about {twice:,} more responses rated twice"] * bool(twice)
        return sentence(f"{', and '.join(steps)}.")
    if audit.policy == "periods":
        return (
            "Have humans rate some of those responses, which evenhand sample can choose. If your "
            "ratings always come late, raise the limit rating_lag."
        )
    if audit.measure == "degradation":
        return "Have some responses rated twice, or declare human_qwk."
    return "Collect more rated responses, and have humans score {it} until then."


def next_step(case: Case, audit: Finding, settings: Mapping[str, object] | None) -> str:
    """What to do about one of its audits, given the settings of its scorer."""
    it = "this item" if case.item else "these responses"
    if audit.waiver:
        return f"Mend the scorer before the waiver expires on {audit.waiver.expires}."
    if audit.verdict != "fail":
        text = _more_data(case, audit)
    elif audit.responses_needed:
        text = f"Collect about {audit.responses_needed:,} rated responses in all."
    else:
        usual = f"Have humans score {{it}}, or {RETRAIN[(settings or {}).get('fair')]}."
        text = NEXT.get(audit.policy) or NEXT.get(audit.name, usual)
    return text.replace("{it}", it)


def finding(case: Case, audit: Finding) -> str:
    """Its message, less a remedy that the next step gives."""
    text = audit.message
    for _, group, found in shifts(case) if audit.verdict == "inconclusive" else ():
        text = text.replace(f" {found.remedy(students(group, case.by))}" * bool(found.cost), "")
    return text


def settings_of(report: Document, scorer: str) -> Mapping[str, object] | None:
    """A column of scores has none."""
    return next((each.settings for each in report.scorers if each.name == scorer), None)


def _errors(case: Case) -> Iterator[str]:
    """How far off the scorer is for everyone, and at which human score most of that is."""
    if case.counts and (off := case.metrics.mae):
        cells = banded(case, case.counts)
        at = int((cells * np.abs(np.subtract(*np.indices(cells.shape)))).sum(1).argmax())
        down, up = (
            cells[at, :at].sum() / cells[at].sum(),
            cells[at, at + 1 :].sum() / cells[at].sum(),
        )
        yield f"This affects all groups: the scorer is {off:.2f} points from the humans on average."
        yield (
            f"The largest part of that is at human score {case.level_names[at]}, where {down:.0%} "
            f"of responses were marked down and {up:.0%} up."
        )


@dataclass(frozen=True)
class Advice:
    """The opening of a case that did not pass."""

    case: Case
    report: Document

    @cached_property
    def audit(self) -> Finding:
        """The one that it is mainly about."""
        return deciding(self.case)[0]

    @cached_property
    def _affected(self) -> Shift | None:
        if self.audit.verdict == "fail" or self.audit.name != "score_shift":
            return worst_off([self.case])
        return _neediest(self.case)

    @property
    def sentences(self) -> list[str]:
        """What was found, who is affected and by how much, and where on the scale."""
        case, audit, found = self.case, self.audit, [finding(self.case, self.audit)]
        if audit.name in OF_EVERYONE:
            return [*found, *_errors(case)]
        in_points = audit.name == "score_shift" and audit.verdict == "fail" and case.human_sd
        if self._affected and not in_points:
            found.append(self._affected.sentence(points_per_sd(case, self.report)))
        if case.explanation and (self._affected or audit.name in OF_SCORES):
            found.append(case.explanation.summary)
        return [*filter(None, found)]

    @property
    def step(self) -> str:
        """What to do."""
        return next_step(self.case, self.audit, settings_of(self.report, self.case.scorer))
