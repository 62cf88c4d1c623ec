"""Each item under each scorer, over all attributes: can it go live, and if not, why."""

from dataclasses import dataclass
from functools import cached_property

from evenhand.data.text import listing
from evenhand.results import Case, Document
from evenhand.results.cases import STANDINGS, Standing
from evenhand.results.periods import Warned

from .advice import OF_EVERYONE, Advice, deciding
from .shifts import Shift, worst_off
from .words import spaced

STATUSES = {
    "fail": "cannot go live",
    "waived": "can go live under a waiver",
    "inconclusive": "lacks data",
    "pass": "can go live",
}
LACKS = {
    "score_shift": "a group is not cleared",
    "agreement": "agreement is in doubt",
    "recent_periods": "the latest periods are not rated",
}


@dataclass(frozen=True)
class Item:
    """Its cases, one for each attribute. The pooled one has no name."""

    name: str | None
    scorer: str
    cases: list[Case]
    report: Document
    held_back: bool  # whether the case of all items together keeps its scorer from passing

    @cached_property
    def warning(self) -> Warned | None:
        """An early warning that is not settled, if only that and the latest ratings are lacking."""
        own = (w for m in self.report.monitoring if m.scorer == self.scorer for w in m.warnings)
        found = (w for w in own if not w.settled and w.item in (None, self.name))
        unrated = all(audit.policy == "periods" for audit in deciding(self.lead))
        clear = self.lead.outcome in ("pass", "waived") or (unrated and not self.lead.failures)
        return next(found, None) if clear else None

    @cached_property
    def lead(self) -> Case:
        """The worst of them."""
        return min(self.cases, key=lambda case: STANDINGS.index(case.outcome))

    @property
    def verdict(self) -> Standing:
        """That one's, unless a warning holds it back."""
        return "inconclusive" if self.warning else self.lead.outcome

    @property
    def status(self) -> str:
        """What that means for it."""
        if self.held_back and self.verdict in ("pass", "waived"):
            return "cannot go live until all items together pass"
        if self.name is None and self.verdict == "pass" and any(c.item for c in self.report.cases):
            return "the items pass when taken together"
        return STATUSES[self.verdict]

    @property
    def responses(self) -> int:
        """How many it has."""
        return max(case.responses for case in self.cases)

    @property
    def qwk(self) -> float | None:
        """Which is the same under every attribute."""
        return self.cases[0].metrics.qwk

    @cached_property
    def worst(self) -> Shift | None:
        """The group that is worst off, by any attribute."""
        return worst_off(self.cases)

    @property
    def why(self) -> str:
        """Briefly, what failed or what is lacking."""
        if self.warning:
            return f"an early warning ({self.warning.by})"
        found, everyone = dict[str, list[str]](), (*OF_EVERYONE, LACKS["agreement"])
        for case in self.cases:
            if case.outcome == self.verdict != "pass":
                for cause in dict.fromkeys(_causes(case)):
                    found.setdefault(cause, []).extend([case.by] * (cause not in everyone))
                waived = (f"{audit.name} is waived" for audit in case.audits if audit.waiver)
                found |= {cause: [] for cause in waived if case.outcome == "inconclusive"}
        return "; ".join(spaced(c) + (f" ({listing(by)})" if by else "") for c, by in found.items())

    @property
    def step(self) -> str:
        """What to do."""
        if self.warning:
            return self.warning.step
        return "" if self.verdict == "pass" else Advice(self.lead, self.report).step


def _causes(case: Case) -> list[str]:
    names = [audit.name for audit in deciding(case)]
    if case.outcome != "inconclusive":
        return names
    if len(case.groups) - len(case.too_small) < 2:
        return ["too few rated students"]
    return [LACKS.get(name, f"too little data for {name}") for name in names]


def _badness(item: Item) -> tuple[int, bool, float, float]:
    shift = item.worst and item.worst.found.middle
    return STANDINGS.index(item.verdict), shift is None, round(shift or 0, 9), item.qwk or 0


def items(report: Document) -> list[Item]:
    """The worst first: by verdict, and then by the true shift of the group that is worst off."""
    cases: dict[tuple[str | None, str], list[Case]] = {}
    for case in report.cases:
        if case.gated:
            cases.setdefault((case.item, case.scorer), []).append(case)
    pooled = (case for case in report.cases if case.gated and not case.item)
    held = {case.scorer for case in pooled if case.verdict == "fail" or case.holds_back}
    found = (Item(*key, own, report, key[1] in held) for key, own in cases.items())
    return sorted(found, key=_badness)
