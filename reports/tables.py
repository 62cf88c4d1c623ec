"""A report's tables, as tidy rows for a CSV file or a DataFrame."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from evenhand.results import Case, Document, Finding
from evenhand.results.model import Model

from .committee import Row, figures, group_rows
from .items import Item, items

STUDY_TABLES = ("grid", "disparity", "t_tests", "anovas", "effects", "sweep", "noise_floor")
ITEM_COLUMNS = (
    *("item", "scorer", "verdict", "failed", "waived", "inconclusive", "responses", "qwk"),
    *("status", "worst_by", "worst_group", "worst_true_shift"),
    *("worst_true_shift_low", "worst_true_shift_high", "why", "next_step"),
)


def _cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    is_formula = isinstance(value, str) and value.lstrip()[:1] in ("=", "+", "-", "@")
    return f"'{value}" if is_formula else value


def to_csv(columns: Sequence[str], rows: Iterable[Iterable[Any]], synthetic: bool) -> bytes:
    """A table. If the data is synthetic, a last column says so."""
    file, marks = io.StringIO(), ["synthetic"] * synthetic
    writer = csv.writer(file)
    writer.writerow([*map(_cell, columns), *["data"] * synthetic])
    writer.writerows([*map(_cell, row), *marks] for row in rows)
    return file.getvalue().encode()


def rows_to_csv(rows: Sequence[Row], synthetic: bool) -> bytes:
    """A table with a column for each key."""
    columns = list(dict.fromkeys(key for row in rows for key in row))
    return to_csv(columns, (map(row.get, columns) for row in rows), synthetic)


def flat(record: Model) -> Row:
    """With two columns for an interval, and a numbered one for each entry of any other pair."""
    row: Row = {}
    for key, value in record.to_dict().items():
        if key.endswith(("interval", "range")):
            row[f"{key}_low"], row[f"{key}_high"] = value or (None, None)
        elif isinstance(value, list):
            row |= {f"{key}{index}": each for index, each in enumerate(value, 1)}
        else:
            row[key] = value
    return row


def _key(case: Case) -> Row:
    return {"item": case.item, "scorer": case.scorer, "training": case.training, "by": case.by}


def _groups(report: Document) -> Iterator[Row]:
    return (_key(case) | row for case in report.cases for row in group_rows(case))


def _failed(cases: Sequence[Case], waived: bool) -> str:
    names = (
        f"{audit.name} by {case.by}"
        for case in cases
        for audit in case.audits
        if audit.verdict == "fail" and bool(audit.waiver) == waived
    )
    return "; ".join(dict.fromkeys(names))


def item_row(item: Item) -> Row:
    """One item and scorer, over all its attributes. A pooled row has no item."""
    cases, worst = item.cases, item.worst
    undecided = "; ".join(case.by for case in cases if case.verdict == "inconclusive")
    failed = _failed(cases, False), _failed(cases, True), undecided
    low, high = (worst and worst.found.interval) or (None, None)
    who = (worst.case.by, worst.group, worst.found.middle) if worst else (None,) * 3
    cells = item.name, item.scorer, item.verdict, *failed, item.responses, item.qwk, item.status
    return dict(zip(ITEM_COLUMNS, (*cells, *who, low, high, item.why, item.step), strict=True))


def _finding(found: Finding) -> Row:
    (low, high), (first, second) = found.interval or (None, None), found.groups or (None, None)
    return (
        {"audit": found.name, "waived": found.waiver is not None}
        | figures(found, "policy", "verdict", "measure", "estimate")
        | {"interval_low": low, "interval_high": high, "group1": first, "group2": second}
        | figures(found, "limit", "p_value", "alpha", "fails_at", "detectable", "message")
    )


def _audits(report: Document) -> Iterator[Row]:
    for case in report.cases:
        yield from (_key(case) | {"gated": case.gated} | _finding(each) for each in case.audits)
    for check in report.checks:
        about = {"item": None, "scorer": check.scorer, "training": None, "by": None}
        yield about | {"gated": check.gated} | _finding(check)


def _scorers(report: Document) -> Iterator[Row]:
    """One row for each scorer. Its figures are those of its widest case of the first attribute."""
    for scorer in report.scorers:
        cases = [case for case in report.cases if case.gated and case.scorer == scorer.name]
        verdicts = [case.verdict for case in cases]
        checks = [c.verdict for c in report.checks if c.gated and c.scorer == scorer.name]
        passed = {case.by for case in cases if case.verdict == "pass"}
        held_back = any(c.holds_back for c in report.checks if c.scorer == scorer.name)
        held_back |= any(case.holds_back for case in cases)
        passes = cases and passed == {case.by for case in cases} and not held_back
        verdict = "pass" if passes else "inconclusive"
        broken = bool(report.errors or report.verdict == "fail") and not cases
        first = [case for case in cases if case.by == cases[0].by]
        whole = next((case for case in first if case.item is None or len(first) == 1), None)
        yield (
            {"scorer": scorer.name, "audited": scorer.audited}
            | {"verdict": "fail" if broken or "fail" in verdicts + checks else verdict}
            | {f"cases_{each}": verdicts.count(each) for each in ("pass", "fail", "inconclusive")}
            | figures(whole and whole.metrics, "accuracy", "mae", "qwk", "delta_msg", "eo")
        )


def _study(name: str, report: Document) -> Iterator[Row]:
    for study in report.studies:
        part = getattr(study, name)
        for record in [part] if isinstance(part, Model) else part or ():
            yield {"scorer": study.scorer} | flat(record)


TABLES: Mapping[str, Callable[[Document], Iterable[Row]]] = {
    "groups": _groups,
    "items": lambda report: map(item_row, items(report)),
    "audits": _audits,
    "scorers": _scorers,
    "differences": lambda report: map(flat, report.differences),
    "periods": lambda report: (
        {"scorer": m.scorer} | flat(row) for m in report.monitoring for row in m.rows
    ),
    "warnings": lambda report: (
        {"scorer": m.scorer} | flat(w) for m in report.monitoring for w in m.warnings
    ),
    "contracts": lambda report: (contract.to_dict() for contract in report.contracts),
    "trade_offs": lambda report: (row.to_dict() for row in report.trade_offs),
    "predictions": lambda report: (row._asdict() for row in report.predictions),
    "responses": lambda report: map(dict, report.private.responses if report.private else ()),
    "pairs": lambda report: map(dict, report.private.pairs if report.private else ()),
    **{name: partial(_study, name) for name in STUDY_TABLES},
}
