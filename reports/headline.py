"""What a director needs first: can it ship, what does that cover, and if not, why and what next."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from pathlib import PurePath

from evenhand.data.labels import students
from evenhand.data.text import count, listing
from evenhand.results import Case, Document
from evenhand.results.document import AuditedScorer

from .advice import OF_EVERYONE, deciding, finding, next_step, settings_of
from .items import Item, items
from .shifts import shifts, widest
from .words import SYNTHETIC, and_list, label, spaced

TITLES = {
    "pass": "PASS: this scorer can ship, as far as this data shows",
    "fail": "FAIL: do not ship this scorer",
    "inconclusive": "INCONCLUSIVE: this data cannot show that the scorer is fit to ship",
}
CLEARING = {"default", "strict"}  # the policies whose pass rules a large shift out


@dataclass(frozen=True)
class Reason:
    """One thing that decided the verdict."""

    label: str
    text: str
    anchor: str
    step: str = ""


def had_an_outage(scorer: AuditedScorer) -> bool:
    """Whether most of what a hosted scorer left unscored was its service's doing."""
    replies = scorer.replies or {}
    return 2 * scorer.unanswered > sum(replies.values()) - replies.get("scored", 0)


@dataclass(frozen=True)
class Headline:
    """The same few lines head the terminal summary, the Markdown, the workbook and the page."""

    report: Document

    @cached_property
    def items(self) -> list[Item]:
        """Each item under each scorer, with the worst first."""
        return items(self.report)

    @cached_property
    def pooled_first(self) -> list[Item]:
        """The same, in the order of the committee's tables."""
        return sorted(self.items, key=lambda item: item.name is not None)

    @cached_property
    def gated(self) -> list[Case]:
        """The cases that decide the run: the pooled ones, and then the worst."""
        return [case for item in self.pooled_first for case in item.cases]

    @cached_property
    def _counts(self) -> dict[str, Counter[str]]:
        """Each scorer's items by verdict, as `verdicts.csv` has them."""
        found = {scorer.name: Counter[str]() for scorer in self.report.scorers}
        for item in self.items:
            if item.name is not None:
                found.setdefault(item.scorer, Counter())[item.verdict] += 1
        return {name: own for name, own in found.items() if own}

    @property
    def _passed(self) -> str:
        """A pass says what it leaves undecided."""
        if self.report.partial:
            return "PASS: for the audits that were selected"
        if "waived" in (case.outcome for case in self.gated):
            return "PASS: but only because known failures are waived"
        if doubtful := {item.name for item in self.items if item.verdict == "inconclusive"} - {
            None
        }:
            size = len({item.name for item in self.items} - {None})
            rest = f"{len(doubtful):,} of the {size:,} {'is' if len(doubtful) == 1 else 'are'}"
            rest = "each is" if len(doubtful) == size else rest
            if all(case.verdict == "pass" for case in widest(self.report)):
                return f"PASS: for the items taken together, though {rest} inconclusive alone"
            return f"PASS: only in part; {len(doubtful):,} of {count(size, 'item')} inconclusive"
        if any(case.verdict != "pass" for case in self.gated):
            return "PASS: for each item alone; taken together they are inconclusive"
        return TITLES["pass"].replace("this", "each" if len(self.report.scorers) > 1 else "this", 1)

    @property
    def title(self) -> str:
        """The verdict."""
        report = self.report
        if not all(contract.passed for contract in report.contracts):
            return "FAIL: the scorer could not be audited, as the data has a fault"
        failed = {audit.name for case in self.gated for audit in case.failures}
        if report.verdict == "fail" and (not report.cases or (report.errors and not failed)):
            return "FAIL: the scorer could not be audited"
        if failed == {"coverage"} and any(map(had_an_outage, report.scorers)):
            return "FAIL: the service left requests unanswered, so the scorer could not be audited"
        if report.verdict == "pass":
            return self._passed
        if report.verdict == "inconclusive" and any(check.holds_back for check in report.checks):
            return "INCONCLUSIVE: the scores have moved, and human ratings must show why"
        lacking = {audit.policy for case in widest(report) for audit in deciding(case)}
        if report.verdict == "inconclusive" and "periods" in lacking:
            return "INCONCLUSIVE: the latest periods have too few human ratings"
        if len(report.scorers) == 1:
            return TITLES[report.verdict]
        names = listing([*dict.fromkeys(c.scorer for c in self.gated if c.verdict == "fail")])
        title = TITLES[report.verdict].replace("the scorer", "each scorer")
        return title.replace("this scorer", names or "these scorers")

    def _ruled_out(self) -> Iterator[str]:
        """For whom, and on which items."""
        passed = [case for case in self.gated if case.outcome == "pass" and case.ruled_out]
        pooled = {(case.scorer, case.by) for case in passed if case.item is None}
        passed = [c for c in passed if c.item is None or (c.scorer, c.by) not in pooled]
        places: dict[str, list[str]] = {}
        all_rated = all(item.responses for item in self.items)
        everywhere = " over all items" + " that were rated" * (not all_rated)
        for by in dict.fromkeys(case.by for case in passed):
            names = [*dict.fromkeys(case.item for case in passed if case.by == by and case.item)]
            where = f" on {and_list(names, 3)}" if names else everywhere * bool(self._counts)
            places.setdefault(where, []).append(by)
        each = (shift for case in passed for shift in shifts(case))
        left = {students(s.group, s.case.by): None for s in each if not s.found.cleared}
        if passed:
            size, who = (
                max(c.ruled_out or 0 for c in passed),
                "the large groups" if left else "every group",
            )
            scope = ", and ".join(f"by {and_list(by)}{where}" for where, by in places.items())
            yield f"The pass rules out a true shift of {size:.2f} SD for {who}, {scope}."
        if left:
            yield f"It does not rule that out for {and_list([*left])}."

    @property
    def covers(self) -> list[str]:
        """What a pass shows, and what it does not."""
        if self.report.verdict != "pass":
            return []
        if not CLEARING & {*self.report.policies}:
            met = f"The pass means that the limits of {and_list(self.report.policies)} were met."
            return [f"{met} Those are limits on estimates, and rule out no size of bias."]
        found = [*self._ruled_out()]
        recent = (a for case in widest(self.report) for a in case.audits if a.policy == "periods")
        if latest := [*dict.fromkeys(audit.message for audit in recent if audit.verdict == "pass")]:
            found.append(" ".join(["That is over all periods.", *latest * (len(latest) == 1)]))
        checks = (check for case in self.gated for audit in case.audits for check in audit.checks)
        if any(c.groups and abs(c.estimate or 0) > abs(c.limit or 0) for c in checks):
            found.append("Some gaps are past their limits, but can be chance or the raters' noise.")
        return found

    def _audits(self) -> Iterator[list[Reason]]:
        """Each case's. What is the same under every attribute is said once."""
        report, said = self.report, set[tuple[object, ...]]()
        passed = {(case.scorer, case.by) for case in self.gated if case.verdict == "pass"}
        for case in self.gated:
            moot = report.verdict == "inconclusive" and (case.scorer, case.by) in passed
            moot &= not case.holds_back
            found, settings = [], settings_of(report, case.scorer)
            for audit in deciding(case) if case.outcome == report.verdict and not moot else ():
                if (key := (case.item, case.scorer, audit.message)) not in said:
                    said.add(key)
                    name = label(case, len(report.scorers) > 1, audit.name not in OF_EVERYONE)
                    step = next_step(case, audit, settings)
                    found.append(
                        Reason(f"{name}: {spaced(audit.name)}", finding(case, audit), case.id, step)
                    )
            yield found

    @cached_property
    def reasons(self) -> list[Reason]:
        """What failed or, if nothing passed, what is missing. The cases take turns."""
        report = self.report
        found = [
            Reason("data contract", c.message, "data") for c in report.contracts if not c.passed
        ]
        found += [Reason("error", error.partition("\n")[0], "checks") for error in report.errors]
        found += [
            Reason(
                f"{check.scorer} over time" if check.holds_back else spaced(check.name),
                check.message,
                "checks",
            )
            for check in report.checks
            if check.gated
            and (check.verdict == "fail" or (check.holds_back and report.verdict != "fail"))
        ]
        return found + [
            reason for turn in zip_longest(*self._audits()) for reason in turn if reason
        ]

    @property
    def notices(self) -> list[str]:
        """What nobody may miss: synthetic data, each waiver, and an unknown selection."""
        report = self.report
        used = [audit.waiver for case in self.gated for audit in case.audits if audit.waiver]
        waivers = [
            f"{'EXPIRED waiver' if w.expired else 'Waiver' if w in used else 'Unused waiver'} "
            f"of {spaced(w.audits)} on {w.scope}, until {w.expires}: {w.reason}"
            for w in report.waivers
        ]
        unlike = {m.selection_message: None for m in report.monitoring if m.selection == "unknown"}
        return [SYNTHETIC] * report.synthetic + waivers + [*unlike][:1]

    @property
    def doubts(self) -> list[str]:
        """What looks wrong in the data, and could put the verdict in doubt."""
        return [note.message for note in self.report.notes if note.headline]

    @property
    def tally(self) -> str:
        """How many items have each verdict."""
        if not self.gated:
            return "No case was audited."
        found = []
        for scorer, own in self._counts.items():
            whose = f" under {scorer}" * (len(self.report.scorers) > 1)
            states = ["pass", "fail", "inconclusive", *["waived"] * bool(own["waived"])]
            each = ", ".join(f"{own[state]:,} {state}" for state in states)
            found.append(f"{count(own.total(), 'item')}{whose}: {each}.")
        for by in dict.fromkeys(case.by for case in self.gated):
            if {case.verdict for case in self.gated if case.by == by} == {"inconclusive"}:
                found.append(f"By {by}, every case is inconclusive.")
        return " ".join(found)

    @property
    def about(self) -> str:
        """Which scorer, on which data, by what rule and when."""
        report, run = self.report, self.report.reproduce
        paths = report.setting("data")
        files = [PurePath(str(path)).name for path in paths] if isinstance(paths, list) else []
        source = (
            and_list(files, 3) if files else "the demo" if report.synthetic else "data in memory"
        )
        names = and_list([scorer.name for scorer in report.scorers] or ["no scorer"])
        when = f", on {run.date.day} {run.date:%B %Y}" if run and run.date else ""
        return (
            f"An audit of {names} on {source}, under the {and_list(report.policies)} policy{when}."
        )

    @property
    def rows(self) -> str:
        """Rows read, audited and set aside."""
        rows = self.report.rows
        aside = ", ".join(f"{n:,} {reason}" for reason, n in rows.set_aside.items())
        unreported = ", ".join(f"{n:,} with no reported {by}" for by, n in rows.unreported.items())
        text = f"{count(rows.read, 'row')} read, {rows.audited:,} audited"
        text += f" ({unreported})" * bool(unreported)
        return f"{text}; set aside: {aside}." if aside else f"{text}."
