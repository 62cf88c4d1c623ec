"""What a test owner needs first: can it ship, why, and what could this much data have shown."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

from evenhand.data.labels import NOT_REPORTED
from evenhand.data.text import count, listing
from evenhand.results import Case, Document
from evenhand.results.document import AuditedScorer

from .sensitivity import before_and_after, reliability, standing, would_catch

MOST_SENSITIVITIES = 3
SYNTHETIC = "The demo data is synthetic, and shows nothing about real students."
TITLES = {
    "pass": "PASS: this scorer can ship, as far as this data shows",
    "fail": "FAIL: do not ship this scorer",
    "inconclusive": "INCONCLUSIVE: this data cannot show that the scorer is fit to ship",
}


@dataclass(frozen=True)
class Reason:
    """One thing that decided the verdict."""

    label: str
    text: str
    anchor: str


def label(case: Case, several_scorers: bool = True) -> str:
    """A case's name, in words."""
    trained = case.training not in (None, "mixed") and f"{case.training} training set"
    parts = (
        case.item or "all items",
        several_scorers and case.scorer,
        trained,
        f"by {case.by}",
    )
    return ", ".join(part for part in parts if part)


def spaced(name: str) -> str:
    """An audit's name, in words."""
    return name.replace("_", " ")


def had_an_outage(scorer: AuditedScorer) -> bool:
    """Whether most of what a hosted scorer left unscored was its service's doing."""
    replies = scorer.replies or {}
    return 2 * scorer.unanswered > sum(replies.values()) - replies.get("scored", 0)


def traffic(scorer: AuditedScorer) -> Iterator[str]:
    """What a hosted scorer cost, and why any response went unscored."""
    if scorer.input_tokens:
        tokens = f"{scorer.input_tokens:,} input and {scorer.output_tokens:,} output tokens"
        yield f"{scorer.name} used {tokens}, in {count(scorer.requests, 'request')}."
    if why := [f"{n:,} {name}" for name, n in (scorer.replies or {}).items() if name != "scored"]:
        again = " Run it again to ask for only those that got no reply." * bool(scorer.unanswered)
        yield f"Requests to {scorer.name} that gave no score: {', '.join(why)}.{again}"


@dataclass(frozen=True)
class Headline:
    """The same few lines head the terminal summary, the Markdown and the page."""

    report: Document

    @cached_property
    def gated(self) -> list[Case]:
        """The cases that decide the run, pooled ones first."""
        cases = (case for case in self.report.cases if case.gated)
        return sorted(cases, key=lambda case: case.item is not None)

    @cached_property
    def _questions(self) -> dict[tuple[str, str], list[Case]]:
        """Those cases by scorer and attribute. A run passes only if one case of each does."""
        found: dict[tuple[str, str], list[Case]] = {}
        for case in self.gated:
            found.setdefault((case.scorer, case.by), []).append(case)
        return found

    @property
    def title(self) -> str:
        """The verdict."""
        report = self.report
        if not all(contract.passed for contract in report.contracts):
            return "FAIL: the scorer could not be audited, as the data has a fault"
        audits = [a for c in self.gated for a in c.audits if a.verdict == "fail" and not a.waiver]
        if report.verdict == "fail" and (not report.cases or (report.errors and not audits)):
            return "FAIL: the scorer could not be audited"
        if {a.name for a in audits} == {"coverage"} and any(map(had_an_outage, report.scorers)):
            return "FAIL: the service left requests unanswered, so the scorer could not be audited"
        if report.verdict == "pass" and report.partial:
            return "PASS: for the audits that were selected"
        if report.verdict == "pass" and "waived" in (c.outcome for c in self.gated):
            return "PASS: but only because known failures are waived"
        if len(report.scorers) > 1:
            failed = dict.fromkeys(c.scorer for c in self.gated if c.verdict == "fail")
            return TITLES[report.verdict].replace(
                "this scorer", listing(list(failed)) or "each scorer"
            )
        return TITLES[report.verdict]

    def _audits(self, verdict: str, waived: bool) -> Iterator[Reason]:
        several = len(self.report.scorers) > 1
        passed = {(case.scorer, case.by) for case in self.gated if case.verdict == "pass"}
        for case in self.gated:
            if verdict == "inconclusive" and (case.scorer, case.by) in passed:
                continue
            found = [a for a in case.audits if a.verdict == verdict and bool(a.waiver) == waived]
            # A shift in points is the easiest to understand, and a regression the most urgent.
            found.sort(key=lambda a: (a.policy != "compare", "score_shift" not in a.name))
            for audit in found if case.verdict == verdict or waived else []:
                yield Reason(
                    f"{label(case, several)}: {spaced(audit.name)}", audit.message, case.id
                )

    @property
    def reasons(self) -> list[Reason]:
        """What failed or, if nothing passed, what is missing. The cases take turns."""
        report = self.report
        found = [
            Reason("data contract", c.message, "data") for c in report.contracts if not c.passed
        ]
        found += [Reason("error", error.partition("\n")[0], "checks") for error in report.errors]
        found += [
            Reason(spaced(check.name), check.message, "checks")
            for check in report.checks
            if check.gated and check.verdict == "fail"
        ]
        audits = list(self._audits(report.verdict, False)) if report.verdict != "pass" else []
        by_case: dict[str, dict[str, Reason]] = {}
        for reason in audits:
            by_case.setdefault(reason.anchor, {}).setdefault(reason.text, reason)
        turns = zip_longest(*(each.values() for each in by_case.values()))
        return found + [reason for turn in turns for reason in turn if reason]

    @property
    def waivers(self) -> list[str]:
        """Each waiver, and whether it let anything through."""
        used = [audit.waiver for case in self.gated for audit in case.audits if audit.waiver]
        return [
            f"{'EXPIRED waiver' if w.expired else 'Waiver' if w in used else 'Unused waiver'} "
            f"of {', '.join(map(spaced, w.audit))} on {w.item or 'all items'}, until "
            f"{w.expires}: {w.reason}"
            for w in self.report.waivers
        ]

    @property
    def notices(self) -> list[str]:
        """What nobody may miss: that the data is synthetic, and the waivers."""
        return [SYNTHETIC] * self.report.synthetic + self.waivers

    @property
    def tally(self) -> str:
        """How many cases passed, and how many items went unjudged."""
        verdicts = [case.outcome for case in self.gated]
        if not verdicts:
            return "No case was audited."
        items = {case.item for case in self.gated if case.item is not None}
        judged = {case.item for case in self.gated if case.verdict != "inconclusive"}
        text = (
            f"{count(len(verdicts), 'case')} under the "
            f"{' and '.join(self.report.policies)} policy: "
            f"{verdicts.count('pass')} passed, {verdicts.count('fail')} failed, "
            f"{verdicts.count('inconclusive')} inconclusive"
        )
        text += f", {verdicts.count('waived')} waived." if "waived" in verdicts else "."
        for by in dict.fromkeys(case.by for case in self.gated):
            if {c.verdict for c in self.gated if c.by == by} == {"inconclusive"}:
                text += f" Nothing could be judged by {by}."
        return (
            text
            + f" {len(items - judged)} of {count(len(items), 'item')} went unjudged." * bool(items)
        )

    @property
    def sensitivity(self) -> str:
        """How small a bias would have shown, for the first few scorers and attributes."""
        each = (would_catch(cases, self.report.policies) for cases in self._questions.values())
        sentences = [*filter(None, each)][:MOST_SENSITIVITIES]
        return " ".join([*sentences, "A smaller bias could have gone unseen."]) * bool(sentences)

    @property
    def notes(self) -> list[str]:
        """What qualifies the verdict."""
        report = self.report
        notes = [note.message for note in report.notes if note.headline]
        one_item = len({case.item for case in self.gated}) == 1
        for scorer in report.scorers:
            if scorer.audited == "recipe":
                notes.append(
                    f"{scorer.name} was {scorer.learns} here and tested on responses that "
                    "it had not seen, so the verdict is about the recipe, and not one saved model."
                )
            else:
                notes.append(
                    f"{scorer.name} was audited as given: the verdict is about that very scorer."
                )
            notes += traffic(scorer)
            notes += before_and_after([t for t in report.trade_offs if t.scorer == scorer.name])
            if scorer.reused:
                notes.append(
                    f"{scorer.name} reused {scorer.reused:,} stored replies, after "
                    f"{scorer.rechecked:,} that were asked again matched the live model."
                )
        for case in self.gated:
            if case.item is None or one_item:
                where = f"by {case.by}" + f" under {case.scorer}" * (len(report.scorers) > 1)
                notes += standing(case, where)
                notes += [f"{label(case)}: {a.message}" for a in case.audits if a.improved]
                notes += [
                    f"The counterfactual audit left alone whom the items are about: {listing(who)}."
                    for audit in case.audits
                    if (who := audit.left_alone)
                ]
                if len(case.groups.keys() - {NOT_REPORTED}) == 1:
                    notes.append(
                        f'{case.by} has one group. If a blank is another, map "" in [groups].'
                    )
                if small := [f"{name} ({n})" for name, n in case.too_small.items()]:
                    notes.append(f"Too small to judge by {case.by}: {listing(small)}.")
                if unrated := [f"{name} ({n:,})" for name, n in case.unrated.items()]:
                    notes.append(f"With no human score at all, by {case.by}: {listing(unrated)}.")
        if withheld := sum({c.item: c.withheld for c in self.gated if c.item}.values()):
            notes.append(
                f"The items' figures leave out {count(withheld, 'response')}, as subtracting the "
                "groups from the totals would show the scores of under 5 students."
            )
        if known := next((case.reliability for case in self.gated if case.reliability), None):
            notes.append(reliability(known))
        if compared := report.comparison:
            how = (
                "on the same responses"
                if compared.same_data
                else "whose data differs from this run's"
            )
            notes.append(f"Compared with {compared.baseline}, {how}.")
            if compared.reused:
                notes.append(f"{compared.baseline} reused {compared.reused:,} stored replies.")
        if self.gated and not report.partial and all(c.item is None for c in self.gated):
            notes.append(
                "All rows were taken for one item. Name an item column with --column item=NAME."
            )
        if report.pooled_left_out:
            notes.append("--item leaves out the case that pools all items.")
        if report.partial and report.cases:
            notes.append("Only some of the audits were run.")
        return list(dict.fromkeys(notes))

    @property
    def rows(self) -> str:
        """Rows read, audited and set aside."""
        rows = self.report.rows
        aside = ", ".join(f"{n:,} {reason}" for reason, n in rows.set_aside.items())
        unreported = ", ".join(f"{n:,} with no reported {by}" for by, n in rows.unreported.items())
        text = f"{count(rows.read, 'row')} read, {rows.audited:,} audited"
        text += f" ({unreported})" * bool(unreported)
        return f"{text}; set aside: {aside}." if aside else f"{text}."
