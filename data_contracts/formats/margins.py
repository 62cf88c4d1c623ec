"""The rows around a table that are no responses: empty ones, further headers, and a footer."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile

import numpy as np
import pyarrow.compute as pc

from evenhand.data.arrays import Bools
from evenhand.data.scale import number

from .sheet import Request, Sheet

FOOTER_WITHIN = 10  # rows
SUMMARY = re.compile(
    r"(?i)(grand )?(totals?|sum|means?|averages?|avg|median|sd|std(ev)?|count|m(in|ax)(imum)?)"
    r"( scores?)?\W*"
)


def is_summary(row: Iterable[str]) -> bool:
    """Whether a row calls itself a total, a mean or the like."""
    return any(SUMMARY.fullmatch(cell.strip()) for cell in row)


def _only(sheet: Sheet, rows: Bools) -> Sheet:
    if rows.all():
        return sheet
    columns = {name: column.filter(rows) for name, column in sheet.columns.items()}
    return replace(sheet, columns=columns, row=sheet.row[rows])


def _is_fraction(cell: str) -> bool:
    return (number(cell[:50]) or 0) % 0.5 > 0


class Margins:
    """A row in the margin is in no group that the table has, and has none of its scores."""

    def __init__(self, request: Request, sheet: Sheet) -> None:
        self.columns, self.size = sheet.columns, len(sheet.row)
        self.scores = [name for name in request.scores if name in self.columns]
        self.attributes = [name for name in request.attributes if name in self.columns]
        self.edge = min(FOOTER_WITHIN, self.size // 2)

    def _row(self, at: int) -> dict[str, str]:
        cells = {name: column[at].as_py() for name, column in self.columns.items()}
        return {name: cell for name, cell in cells.items() if cell.strip()}

    def _recurs(self, name: str, cell: str) -> bool:
        return bool(pc.sum(pc.equal(self.columns[name], cell)).as_py() > 1)

    def _in_a_group(self, row: dict[str, str]) -> bool:
        return any(self._recurs(name, row[name]) for name in self.attributes if name in row)

    def _has_a_score(self, row: dict[str, str]) -> bool:
        own = [name for name in self.scores if name in row]
        return any(number(row[n][:50]) is not None or self._recurs(n, row[n]) for n in own)

    def _has_a_mean(self, row: dict[str, str]) -> bool:
        """A fraction, in a column that has none."""
        odd = [name for name in self.scores if _is_fraction(row.get(name, ""))]
        tops = (self.columns[name][: min(self.size - self.edge, 1000)] for name in odd)
        return any(not any(map(_is_fraction, top.to_pylist())) for top in tops)

    def _is_footer(self, at: int) -> bool:
        row, body = self._row(at), slice(self.size - self.edge)
        groups = ((self.columns[name][body], row[name]) for name in self.attributes if name in row)
        if any(pc.any(pc.equal(column, cell)).as_py() for column, cell in groups):
            return False
        if self._has_a_score(row):
            return is_summary(row.values()) or (bool(self.attributes) and self._has_a_mean(row))
        return bool(self.attributes) or len(row) == 1

    @property
    def footer(self) -> int:
        """How many rows of notes and totals end the sheet."""
        last = reversed(range(self.size - self.edge, self.size))
        return len([*takewhile(self._is_footer, last)])

    @property
    def headers(self) -> int:
        """Qualtrics puts the questions below the names and, in a CSV, their ids below those."""
        if self.edge < 2:
            return 0
        if any(cell.startswith('{"ImportId"') for cell in self._row(1).values()):
            return 2
        row, named = self._row(0), [*self.scores, *self.attributes]
        worded = len(named) > 1 and all(row.get(name, "#")[0] != "#" for name in named)
        return int(worded and not (self._has_a_score(row) or self._in_a_group(row)))


def trimmed(request: Request, sheet: Sheet) -> Sheet:
    """The sheet without those rows. Its footer is counted."""
    filled = np.zeros(len(sheet.row), bool)
    for column in sheet.columns.values():
        if not filled.all():
            filled |= pc.not_equal(pc.utf8_trim(column, " \t\r\n\xa0\x1a"), "").to_numpy()
    margins = Margins(request, sheet := _only(sheet, filled))
    table = slice(margins.headers, margins.size - (footer := margins.footer))
    columns = {name: column[table] for name, column in sheet.columns.items()}
    return replace(sheet, columns=columns, row=sheet.row[table], footer=footer)
