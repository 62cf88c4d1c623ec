"""`tables.xlsx`: the committee's tables, formatted. Every name is written as text."""

import datetime
import io
from collections.abc import Iterator, Sequence
from typing import Any

from evenhand.results import Document

from .committee import FLAGS, Row, distribution, group_rows, total_row
from .glossary import GLOSSARY, PAPER
from .headline import Headline
from .notes import notes
from .tables import TABLES, item_row
from .words import ALL_ITEMS, spaced

MOST_ROWS = 1_000_000  # of a sheet
SHARES = ("exact", "adjacent", "raters_exact", "raters_adjacent", "human_share", "machine_share")
TITLES = {
    **{"n": "N", "qwk": "QWK", "smd": "Group SMD", "dsm": "DSM", "mae": "MAE"},
    **{"human_sd": "Human SD", "machine_sd": "Machine SD", "by": "Attribute"},
    **{"exact": "Exact agreement", "adjacent": "Adjacent agreement"},
    **{"raters_n": "Rated twice", "raters_smd": "Raters' SMD", "raters_qwk": "Raters' QWK"},
    **{"raters_exact": "Raters' exact", "raters_adjacent": "Raters' adjacent"},
    **{"shift": "Shift at equal human score (SD)", "detectable": "Detectable shift (SD)"},
    **{"true_shift": "True shift (SD)", "worst_true_shift": "Its true shift (SD)"},
    **{"true_shift_least": "Range, from (SD)", "true_shift_most": "Range, to (SD)"},
    **{f"{x}_low": "95% interval, from" for x in ("true_shift", "worst_true_shift", "interval")},
    **{f"{x}_high": "95% interval, to" for x in ("true_shift", "worst_true_shift", "interval")},
}


def _groups(headline: Headline) -> Iterator[Row]:
    for case in headline.gated:
        key = {"item": case.item, "scorer": case.scorer, "by": case.by}
        for row in (*group_rows(case), total_row(case) | {"group": "all students"}):
            yield key | {name: value for name, value in row.items() if name != "accuracy"}


def _distributions(headline: Headline) -> Iterator[Row]:
    for case in headline.gated:
        for group in case.tables:
            key = {"item": case.item, "scorer": case.scorer, "by": case.by, "group": group}
            size = (counts := distribution(case, group))[0].sum()
            for level, (human, machine) in zip(case.level_names, counts.T.tolist(), strict=True):
                shares = {"human_share": human / size, "machine_share": machine / size}
                yield (
                    key
                    | {"score": level, "human": round(human), "machine": round(machine)}
                    | shares
                )


def _table(book: Any, name: str, rows: Sequence[Row], formats: dict[str, Any]) -> None:
    sheet = book.add_worksheet(name)
    columns = [key for key in rows[0] if key == "item" or any(r.get(key) is not None for r in rows)]
    for at, key in enumerate(columns):
        cells = [row.get(key) for row in rows[:MOST_ROWS]]
        cells = [cell or ALL_ITEMS for cell in cells] if key == "item" else cells
        cells = [("no", "yes")[cell] if isinstance(cell, bool) else cell for cell in cells]
        width = max((len(cell) for cell in cells if isinstance(cell, str)), default=0)
        whole = not any(isinstance(cell, float) for cell in cells)
        kind = "text" if width else "share" if key in SHARES else "count" if whole else "figure"
        sheet.set_column(at, at, min(max(width + 2, 12), 50))
        sheet.write_string(0, at, TITLES.get(key, spaced(key).capitalize()), formats["head"])
        write = sheet.write_string if width else sheet.write
        for row, cell in enumerate(cells, 1):
            if cell is not None and cell != "":
                write(row, at, cell, formats["flag" if key == "flags" else kind])
    sheet.set_row(0, 48)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, min(len(rows), MOST_ROWS), len(columns) - 1)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)


def _about(book: Any, headline: Headline, formats: dict[str, Any]) -> None:
    lines = [("Verdict", headline.title), ("Run", headline.about), ("Rows", headline.rows)]
    said = (
        *headline.notices,
        *headline.covers,
        *headline.doubts,
        headline.tally,
        *notes(headline.report),
    )
    lines += [("Note", text) for text in said if text]
    lines += [(f"Flag “{name}”", f"It means that {text}.") for name, text in FLAGS.items()]
    sheet = book.add_worksheet("About")
    sheet.set_column(0, 0, 18)
    sheet.set_column(1, 1, 110)
    for row, (name, text) in enumerate([*lines, *GLOSSARY.items(), ("Method", PAPER)]):
        sheet.write_string(row, 0, name, formats["term"])
        sheet.write_string(row, 1, text, formats["prose"])
    sheet.fit_to_pages(1, 0)


def workbook(report: Document) -> bytes:
    """A sheet for each table that has rows, and one that says what they are."""
    from xlsxwriter import Workbook

    file, headline = io.BytesIO(), Headline(report)
    styles: dict[str, dict[str, Any]] = {
        "head": {"bold": True, "text_wrap": True, "bottom": 1, "bg_color": "#e9eef3"},
        "term": {"bold": True, "valign": "top"},
        "prose": {"text_wrap": True, "valign": "top"},
        "flag": {"bold": True, "font_color": "#b3261e"},
        "text": {"num_format": "@"},
        "share": {"num_format": "0.0%"},
        "count": {"num_format": "#,##0"},
        "figure": {"num_format": "0.000"},
    }
    tables = {
        "Groups": _groups(headline),
        "Items": map(item_row, headline.items),
        "Distributions": _distributions(headline),
        "Periods": TABLES["periods"](report),
        "Scorers": TABLES["differences"](report),
    }
    with Workbook(file, {"in_memory": True}) as book:
        day = (report.reproduce and report.reproduce.date) or datetime.date(2000, 1, 1)
        book.set_properties({"created": datetime.datetime.combine(day, datetime.time())})
        formats = {name: book.add_format(style) for name, style in styles.items()}
        for name, each in tables.items():
            if rows := [*each]:
                _table(book, name, rows, formats)
        _about(book, headline, formats)
    return file.getvalue()
