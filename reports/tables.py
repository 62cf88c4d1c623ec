"""A report's tables, as tidy rows for a CSV file or a DataFrame."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from evenhand.results import Case, Document, Finding
from evenhand.results.cases import STANDINGS, TrueShift
from evenhand.results.model import Model

Row = dict[str, Any]
STUDY_TABLES = ("grid", "disparity", "t_tests", "anovas", "effects", "sweep", "noise_floor")
ITEM_COLUMNS = ("item", "scorer", "verdict", "failed", "waived", "inconclusive", "responses", "qwk")


def _cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    is_formula = isinstance(value, str) and value.lstrip()[:1] in ("=", "+", "-", "@")
    return f"'{value}" if is_formula else value


def to_csv(columns: Sequence[str], rows: Iterable[Iterable[Any]], synthetic: bool) -> bytes:
    """A table. If the data is synthetic, a last column says so."""
    file, marks = io.StringIO(), ["synthetic"] * synthetic
    writer = csv.writer(file)
    writer.writerow([*columns, *["data"] * synthetic])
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
        if key.endswith("interval"):
            row[f"{key}_low"], row[f"{key}_high"] = value or (None, None)
        elif isinstance(value, list):
            row |= {f"{key}{index}": each for index, each in enumerate(value, 1)}
        else:
            row[key] = value
    return row


def _key(case: Case) -> Row:
    return {"item": case.item, "scorer": case.scorer, "training": case.training, "by": case.by}


def _figures(model: Model | None, *names: str) -> Row:
    return {name: getattr(model, name) if model else None for name in names}


def _moments(case: Case, group: str) -> Row:
    """The mean and sample SD of a group's human scores, and of its machine scores on the scale."""
    row: Row = dict.fromkeys(["human_mean", "human_sd", "machine_mean", "machine_sd"])
    if group in case.tables:
        *sides, counts = np.array(case.tables[group].counts).T
        for name, scores in zip(("human", "machine"), np.array(case.levels)[sides], strict=True):
            row[f"{name}_mean"] = float(np.average(scores, weights=counts))
            row[f"{name}_sd"] = float(np.sqrt(np.cov(scores, fweights=counts)))
    return row


def _true_shift(found: TrueShift | None) -> Row:
    low, high = (found and found.interval) or (None, None)
    figures = {"true_shift": found and found.estimate, "true_shift_low": low}
    return figures | {"true_shift_high": high, "cleared": found and found.cleared}


def _groups(report: Document) -> Iterator[Row]:
    for case in report.cases:
        standard = case.standard.groups if case.standard else {}
        for name, n in case.groups.items():
            yield (
                _key(case)
                | {"group": name, "n": n}
                | _moments(case, name)
                | _figures(case.tables.get(name), "accuracy", "mae", "qwk")
                | _figures(standard.get(name), "smd", "dsm")
                | _figures(case.standing.get(name), "shift", "detectable")
                | _true_shift(case.true_shift.get(name))
            )


def _failed(cases: Sequence[Case], waived: bool) -> str:
    names = (
        f"{audit.name} by {case.by}"
        for case in cases
        for audit in case.audits
        if audit.verdict == "fail" and bool(audit.waiver) == waived
    )
    return "; ".join(dict.fromkeys(names))


def _items(report: Document) -> Iterator[Row]:
    """One row for each item and scorer, over all its attributes. A pooled row has no item."""
    items: dict[tuple[str | None, str], list[Case]] = {}
    for case in report.cases:
        if case.gated:
            items.setdefault((case.item, case.scorer), []).append(case)
    for (item, scorer), cases in items.items():
        verdict = min((case.outcome for case in cases), key=STANDINGS.index)
        unjudged = "; ".join(case.by for case in cases if case.verdict == "inconclusive")
        sizes = max(case.responses for case in cases), cases[0].metrics.qwk
        cells = item, scorer, verdict, _failed(cases, False), _failed(cases, True), unjudged, *sizes
        yield dict(zip(ITEM_COLUMNS, cells, strict=True))


def _finding(found: Finding) -> Row:
    (low, high), (first, second) = found.interval or (None, None), found.groups or (None, None)
    return (
        {"audit": found.name, "waived": found.waiver is not None}
        | _figures(found, "policy", "verdict", "measure", "estimate")
        | {"interval_low": low, "interval_high": high, "group1": first, "group2": second}
        | _figures(found, "limit", "p_value", "alpha", "fails_at", "detectable", "message")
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
        verdict = "pass" if "pass" in verdicts else "inconclusive"
        broken = bool(report.errors or report.verdict == "fail") and not cases
        first = [case for case in cases if case.by == cases[0].by]
        whole = next((case for case in first if case.item is None or len(first) == 1), None)
        yield (
            {"scorer": scorer.name, "audited": scorer.audited}
            | {"verdict": "fail" if broken or "fail" in verdicts + checks else verdict}
            | {f"cases_{each}": verdicts.count(each) for each in ("pass", "fail", "inconclusive")}
            | _figures(whole and whole.metrics, "accuracy", "mae", "qwk", "delta_msg", "eo")
        )


def _study(name: str, report: Document) -> Iterator[Row]:
    for study in report.studies:
        part = getattr(study, name)
        for record in [part] if isinstance(part, Model) else part or ():
            yield {"scorer": study.scorer} | flat(record)


TABLES: Mapping[str, Callable[[Document], Iterable[Row]]] = {
    "groups": _groups,
    "items": _items,
    "audits": _audits,
    "scorers": _scorers,
    "contracts": lambda report: (contract.to_dict() for contract in report.contracts),
    "trade_offs": lambda report: (row.to_dict() for row in report.trade_offs),
    "predictions": lambda report: (row._asdict() for row in report.predictions),
    **{name: partial(_study, name) for name in STUDY_TABLES},
}
