"""Tidy CSV files."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .headline import ORDER, Json, standing

STUDY_TABLES = ("grid", "disparity", "t_tests", "anovas", "effects", "sweep")
PREDICTION_COLUMNS = ("scorer", "row", "item", "fold", "seed", "training", "score")


def _cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    is_formula = isinstance(value, str) and value.lstrip()[:1] in ("=", "+", "-", "@")
    return f"'{value}" if is_formula else value


def to_csv(columns: Sequence[str], rows: Iterable[Sequence[Any]], synthetic: bool) -> bytes:
    """A table. If the data is synthetic, a last column says so."""
    file, marks = io.StringIO(), ["synthetic"] * synthetic
    writer = csv.writer(file)
    writer.writerow([*columns, *["data"] * synthetic])
    writer.writerows([*map(_cell, row), *marks] for row in rows)
    return file.getvalue().encode()


def _flat(record: Json) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if key.endswith("interval"):
            yield from zip((f"{key}_low", f"{key}_high"), value or (None, None), strict=True)
        elif isinstance(value, list):
            yield from ((f"{key}{index}", each) for index, each in enumerate(value, 1))
        else:
            yield key, value


def from_records(records: Iterable[Json], synthetic: bool) -> bytes:
    """A table with a column for each key, and two for an interval."""
    flat = [dict(_flat(record)) for record in records]
    columns = list(dict.fromkeys(key for record in flat for key in record))
    return to_csv(columns, ([record.get(key) for key in columns] for record in flat), synthetic)


def verdicts(report: Json) -> bytes:
    """One row for each item and scorer, over all its attributes. A pooled row has no item."""
    items: dict[tuple[str | None, str], list[Json]] = {}
    for case in report["cases"]:
        if case["gated"]:
            items.setdefault((case["item"], case["scorer"]), []).append(case)
    rows = []
    for (item, scorer), cases in items.items():
        verdict = min(map(standing, cases), key=ORDER.index)
        failed = [(c["by"], a) for c in cases for a in c["audits"] if a["verdict"] == "fail"]
        names = (
            "; ".join(
                dict.fromkeys(
                    f"{a['name']} by {by}" for by, a in failed if bool(a["waiver"]) == waived
                )
            )
            for waived in (False, True)
        )
        unjudged = "; ".join(case["by"] for case in cases if case["verdict"] == "inconclusive")
        responses = max(sum(case["groups"].values()) for case in cases)
        rows.append(
            [item, scorer, verdict, *names, unjudged, responses, cases[0]["metrics"]["qwk"]]
        )
    columns = ("item", "scorer", "verdict", "failed", "waived", "inconclusive", "responses", "qwk")
    return to_csv(columns, rows, report["synthetic"])


def study_tables(report: Json) -> dict[str, bytes]:
    """Each table of the studies, with all scorers in it."""
    found = {}
    for name in STUDY_TABLES:
        if rows := [{"scorer": s["scorer"]} | row for s in report["studies"] for row in s[name]]:
            found[f"{name}.csv"] = from_records(rows, report["synthetic"])
    if rows := [
        {"scorer": s["scorer"]} | s["noise_floor"] for s in report["studies"] if s["noise_floor"]
    ]:
        found["noise_floor.csv"] = from_records(rows, report["synthetic"])
    return found
