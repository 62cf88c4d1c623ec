"""A case's audits as the page lists them: each figure with its own groups and its own sentence."""

from collections.abc import Iterator
from typing import NamedTuple

from evenhand.data.text import confidence_text
from evenhand.results import Case, Check, Finding
from evenhand.results.cases import STANDINGS, Standing

from .bars import Bar, check_bar, decided_by
from .words import MEASURES, measured, spaced

UNROUNDED = ("williamson", "naep")  # the policies whose QWK and SMD are of unrounded scores


class AuditRow(NamedTuple):
    """`audits` has several names where one reason leaves them all inconclusive."""

    state: Standing
    audits: list[str]
    sentence: str
    measure: str = ""
    bar: Bar | None = None
    figures: str = ""


def _measure(check: Check, policy: str) -> str:
    name = MEASURES.get(check.measure, spaced(check.measure))
    if check.net:
        name = "true shift" if check.measure == "shift" else f"{name}, less a fair scorer's"
    if policy in UNROUNDED and check.measure in ("qwk", "smd"):
        name = f"unrounded {name}"
    name = name if check.before is None else f"change in {name}"
    return f"{name}: {' − '.join(check.groups)}" if check.groups else name


def _figures(check: Check) -> str:
    middle, ends = decided_by(check)
    text = measured(middle, check.measure)
    if ends and check.confidence:
        text += f" ({confidence_text(check.confidence)} interval {measured(ends, check.measure)})"
    return text


def _second_rater(case: Case, audit: Finding, check: Check) -> str:
    """Its figure for the same measure, as a yardstick."""
    theirs = (
        a for a in (case.second_rater.audits if case.second_rater else ()) if a.name == audit.name
    )
    for other in (c for a in theirs for c in a.checks if c.measure == check.measure):
        if other.estimate is not None and {*(other.groups or ())} == {*(check.groups or ())}:
            sign = 1 if other.groups == check.groups else -1
            ends = sorted(sign * (end or 0) for end in decided_by(other)[0])
            return f". Second rater: {measured(ends, check.measure)}"
    return ""


def _rows(case: Case, audit: Finding) -> Iterator[AuditRow]:
    policy = (
        "" if audit.policy in ("default", "compare", "periods", "own") else f" ({audit.policy})"
    )
    for check in audit.checks:
        sentence = check.message
        for other in audit.also if check is audit else ():  # a finding quotes a second check too
            sentence = sentence.removesuffix(f" {other.message}")
        state: Standing = "waived" if audit.waiver and check.verdict == "fail" else check.verdict
        row = AuditRow(state, [spaced(audit.name) + policy], sentence)
        # Where an audit is inconclusive for want of students, its gap is not what decided it.
        if check.estimate is not None and not (check.verdict == "inconclusive" and check.groups):
            figures = _figures(check) + _second_rater(case, audit, check)
            row = AuditRow(*row[:3], _measure(check, audit.policy), check_bar(check), figures)
        if sentence:
            yield row


def audit_rows(case: Case) -> list[AuditRow]:
    """The worst first."""
    found: dict[tuple[Standing, str], AuditRow] = {}
    for row in (row for audit in case.audits for row in _rows(case, audit)):
        if (same := found.setdefault((row.state, row.sentence), row)) is not row:
            same.audits.extend({*row.audits} - {*same.audits})
            found[row.state, row.sentence] = AuditRow(*same[:3])
    return sorted(found.values(), key=lambda row: STANDINGS.index(row.state))
