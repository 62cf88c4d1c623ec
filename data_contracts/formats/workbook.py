"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any
from xml.etree import ElementTree

import pyarrow.compute as pc

from evenhand.data.bounds import within
from evenhand.data.errors import InputError
from evenhand.data.labels import choose
from evenhand.data.text import listing

from .sheet import Request, Sheet
from .unpacking import refuse_beyond, room

CELLS = "cells in a sheet (rows × columns)"
FILLED = re.compile(rb'c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')
# A formula whose result is the empty text has the type "str".
FORMULA = rb'c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)'
UNCALCULATED = re.compile(FORMULA + rb"(?:<v ?/>|<v></v>)?</c>")
# XlsxWriter stores a 0 for every formula, and asks for all to be calculated when they are opened.
UNCALCULATED_OR_ZERO = re.compile(FORMULA + rb"(?:<v ?/>|<v>0?</v>)?</c>")
NO_VALUE = "\0formula"
Place = tuple[int, int]  # a row and a column, from 0


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _inspect(request: Request, name: str) -> list[Place]:
    """The formulas of an .xlsx sheet that have no stored value, which calamine reads as blanks.

    calamine also lays out every cell up to the last one, so a sheet's extent is checked first.
    """
    if request.path.suffix.lower() not in (".xlsx", ".xlsm"):
        return []
    with zipfile.ZipFile(request.path) as file:
        refuse_beyond(request, sum(part.file_size for part in file.infolist()), room(request))
        book, links = (
            ElementTree.fromstring(file.read(f"xl/{part}"))
            for part in ("workbook.xml", "_rels/workbook.xml.rels")
        )
        sheet = next(s for s in book.iterfind(".//{*}sheet") if s.get("name") == name)
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
        xml = file.read(target[1:] if target.startswith("/") else f"xl/{target}")
    columns, last_row = set[bytes](), b"0"
    for start in range(0, len(xml), 1 << 24):
        if found := FILLED.findall(xml, start, start + (1 << 24) + 1000):
            columns, last_row = columns | {letters for letters, _ in found}, found[-1][1]
    extent = int(last_row) * max(map(_column_number, columns), default=0)
    within(CELLS, extent, str(request.path), "Is there a stray cell far from the table?")
    stale = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr"))
    formulas = (
        (UNCALCULATED_OR_ZERO if stale else UNCALCULATED).findall(xml) if b"</f>" in xml else []
    )
    return [(int(row) - 1, _column_number(letters) - 1) for letters, row in formulas]


class Worksheet:
    """One sheet. A cell that is merged down several rows belongs to each of them."""

    def __init__(self, request: Request, book: Any, name: str) -> None:
        has_merges = request.path.suffix.lower() != ".ods"
        formulas = _inspect(request, name)
        self._sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
        self._filled_in: dict[int, dict[int, Any]] = {}
        for row, column in formulas:
            self._filled_in.setdefault(row, {})[column] = NO_VALUE
        self._merged: dict[int, list[Place]] = {}  # by its top row: a range's last, and its column
        for (top, left), (bottom, _) in self._sheet.merged_cell_ranges if has_merges else ():
            self._merged.setdefault(top, []).append((bottom, left))
        last = (self._sheet.end or (0, 0))[1]
        self._width = 1 + max([last, *(column for _, column in formulas)])
        self.header_row, self.named = request.header(self.rows())

    def rows(self) -> Iterator[list[Any]]:
        """From the sheet's first row and column."""
        if self._sheet.start is None:
            return
        left = [""] * self._sheet.start[1]
        for at, cells in enumerate(self._sheet.iter_rows(preserve_errors=True)):
            row = left + cells + [""] * (self._width - len(left) - len(cells))
            for column, value in self._filled_in.get(at, {}).items():
                row[column] = value
            for bottom, column in self._merged.get(at, ()):
                if column < self._width:
                    for below in range(at + 1, min(bottom, self._sheet.end[0]) + 1):
                        self._filled_in.setdefault(below, {})[column] = row[column]
            yield row


def workbook(request: Request) -> Sheet:
    """The sheet that is named, or the only one with such columns."""
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_path(request.path)
    names = (
        [choose(request.sheet, book.sheet_names, "sheet")] if request.sheet else book.sheet_names
    )
    sheets = {name: Worksheet(request, book, name) for name in names}
    most = max(sheet.named for sheet in sheets.values())
    # A codebook names one column in each row; the responses name several in one.
    likely = [name for name, sheet in sheets.items() if sheet.named >= min(most, 2)]
    if most and len(likely) > 1:
        raise InputError(
            f"{request.path} has several sheets with such columns: {listing(likely)}. "
            "Name one with --sheet."
        )
    at = sheets[likely[0]].header_row
    rows = islice(sheets[likely[0]].rows(), at, None)
    found = request.from_rows(next(rows, []), rows, at + 2)
    for name, column in found.columns.items():
        if len(wrong := found.row[pc.equal(column, NO_VALUE).to_numpy()]):
            raise InputError(
                f"In {request.path}, column {name!r} has formulas with no stored value, in rows "
                f"{listing(wrong)}. Open the workbook in a spreadsheet program, and save it."
            )
    return found
