"""Reading one file, in any format, into columns of text."""

import csv
import io
import json
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.data.arrays import Ints
from evenhand.data.bounds import within
from evenhand.data.errors import EvenhandError, InputError
from evenhand.data.files import read_text
from evenhand.data.labels import choose, find, slug, tidy
from evenhand.data.scale import number
from evenhand.data.text import listing

HEADER_WITHIN = 50  # rows


@dataclass(frozen=True, repr=False)
class Sheet:
    """The wanted columns that a file has, under the names that they were asked for by."""

    columns: dict[str, Any]  # Arrow arrays of strings, "" where a cell is empty
    row: Ints
    header: list[str]  # empty unless it surely is one, as it gets printed
    texts: frozenset[str] = frozenset()  # the columns that the source itself declares to be text


@dataclass(frozen=True)
class Request:
    """Which columns to read, from which file."""

    path: Path
    wanted: Sequence[str]
    scores: Sequence[str]  # those of them that hold scores
    sheet: str | None

    def score(self, row: Sequence[Any]) -> int:
        """How many of the wanted columns a row names."""
        cells = {slug(str(cell)) for cell in row if len(str(cell)) < 300}
        return sum(name in cells for name in self._slugs)

    @cached_property
    def _slugs(self) -> list[str]:
        return [slug(name) for name in self.wanted]

    def header(self, rows: Iterable[Sequence[Any]]) -> tuple[int, int]:
        """The first row that names the most columns, and how many. Titles may stand above it."""
        scores = [self.score(row) for row in islice(rows, HEADER_WITHIN)] or [0]
        return scores.index(max(scores)), max(scores)

    def positions(self, header: Sequence[str]) -> dict[str, int]:
        """Where each wanted column stands."""
        matches = {name: find(name, header) for name in self.wanted}
        for name, found in matches.items():
            if len(found) > 1:
                raise InputError(f"{self.path} has {len(found)} columns named {name!r}.")
        return {name: header.index(found[0]) for name, found in matches.items() if found}


def _text(cell: Any) -> str:
    if cell is None or cell != cell:
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _sheet(
    request: Request,
    header: Sequence[Any],
    column: Callable[[int], Any],
    first_row: int,
    is_text: Callable[[int], bool] = lambda _: False,
) -> Sheet:
    names = [_text(cell) for cell in header]
    positions = request.positions(names)
    columns = {name: column(at) for name, at in positions.items()}
    texts = frozenset(name for name, at in positions.items() if is_text(at))
    size = len(next(iter(columns.values()), []))
    known = [tidy(name) for name in names if name.strip()]
    if len(columns) < 2 or any(number(name) is not None for name in known):
        known = []  # this may be a student's row, in which a cell happens to say "Student"
    return Sheet(columns, np.arange(first_row, first_row + size, dtype=np.int32), known, texts)


def _cells(values: Iterable[Any]) -> Any:
    return pa.chunked_array([pa.array([_text(cell) for cell in values], pa.string())])


def _delimited(request: Request) -> Sheet:
    from pyarrow import csv as arrow_csv

    text = read_text(request.path)
    head = text[: csv.field_size_limit()]

    def reader(delimiter: str) -> Any:
        return csv.reader(io.StringIO(head, newline=""), delimiter=delimiter)

    delimiter = max(",;\t|", key=lambda each: request.header(reader(each))[1])
    at, named = request.header(reader(delimiter))
    if not named:
        return Sheet({}, np.zeros(0, np.int32), [])
    header = next(islice(rows := reader(delimiter), at, None))
    text += "" if text.endswith(("\n", "\r")) else "\n"
    lines = (text.count("\n") or text.count("\r")) - rows.line_num
    if '"' not in text:  # then each line is a row
        within("rows", lines, str(request.path))
    data, ragged = text.encode(), []
    del text

    def uneven(row: Any) -> str:
        if row.text.strip(f" \t\x1a{delimiter}"):
            ragged.append(row.number - rows.line_num + at + 1)
        return "skip"

    names = [str(index) for index in range(len(header))]
    kept = list({names[index] for index in request.positions(header).values()})
    if not lines:
        return _sheet(request, header, lambda _: _cells([]), at + 2)
    table = arrow_csv.read_csv(
        pa.BufferReader(data),
        arrow_csv.ReadOptions(
            use_threads=False, block_size=1 << 24, skip_rows=rows.line_num, column_names=names
        ),
        arrow_csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=uneven,
        ),
        arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(kept, pa.string()), include_columns=kept
        ),
    )
    if ragged:
        raise InputError(
            f"In {request.path}, these rows do not have the header's {len(header)} cells: "
            f"{listing(ragged)}. Put quotes around any cell that holds a {delimiter!r}, a quote or "
            "a line break."
        )
    if len(table) < lines:
        _check_quotes(request.path, data, delimiter)
    return _sheet(request, header, lambda index: table[names[index]], at + 2)


def _check_quotes(path: Path, data: bytes, delimiter: str) -> None:
    """A quote that is never closed swallows the rows after it, and Arrow does not mind."""
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    limit, last = csv.field_size_limit(2**31 - 1), deque([0], 1)
    try:
        last.extend(n for n, _ in enumerate(csv.reader(lines, delimiter=delimiter, strict=True), 1))
    except csv.Error:
        raise InputError(f"In {path}, row {last[0] + 1} has a quote that is not closed.") from None
    finally:
        csv.field_size_limit(limit)


def _rows(book: Any, name: str, has_merges: bool) -> list[list[Any]]:
    """A sheet's rows. A cell that is merged down several rows belongs to each of them."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if has_merges else ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _workbook(request: Request) -> Sheet:
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_path(request.path)
    names = (
        [choose(request.sheet, book.sheet_names, "sheet")] if request.sheet else book.sheet_names
    )
    sheets = {name: _rows(book, name, request.path.suffix.lower() != ".ods") for name in names}
    found = {name: request.header(rows) for name, rows in sheets.items()}
    most = max(named for _, named in found.values())
    # A codebook names one column in each row; the responses name several in one.
    likely = [name for name, (_, named) in found.items() if named >= min(most, 2)]
    if most and len(likely) > 1:
        raise InputError(
            f"{request.path} has several sheets with such columns: {listing(likely)}. "
            "Name one with --sheet."
        )
    at, rows = found[likely[0]][0], sheets[likely[0]] or [[]]
    return _sheet(request, rows[at], lambda i: _cells(row[i] for row in rows[at + 1 :]), at + 2)


def _json_lines(request: Request) -> Sheet:
    records: list[dict[str, Any]] = []
    for at, line in enumerate(io.StringIO(read_text(request.path), newline=None), 1):
        try:
            records.append({**json.loads(line.strip() or "{}")})
        except (ValueError, TypeError):
            raise InputError(f"In {request.path}, line {at} is not a JSON object.") from None
    keys = list({key: None for record in records for key in record})
    return _sheet(request, keys, lambda i: _cells(record.get(keys[i]) for record in records), 1)


def _parquet(request: Request) -> Sheet:
    from pyarrow import parquet

    file = parquet.ParquetFile(request.path)
    within("rows", file.metadata.num_rows, str(request.path))
    names = file.schema_arrow.names

    def column(index: int) -> Any:
        values = file.read([names[index]])[0]
        if pa.types.is_floating(values.type):
            values = pc.if_else(pc.is_nan(values), None, values)
        return values.cast(pa.string()).fill_null("")

    return _sheet(
        request, names, column, 1, lambda at: "string" in str(file.schema_arrow.types[at])
    )


def _spss(request: Request) -> Sheet:
    """Codes are read as their value labels, except in columns of scores."""
    import pyreadstat

    data, about = pyreadstat.read_sav(request.path, output_format="dict")
    names = list(data)

    def column(index: int) -> Any:
        labels = about.variable_value_labels.get(names[index], {})
        labels = {} if find(names[index], request.scores) else labels
        return _cells(labels.get(cell, cell) for cell in data[names[index]])

    return _sheet(request, names, column, 1)


READERS: dict[str, Callable[[Request], Sheet]] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], _delimited),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], _workbook),
    **dict.fromkeys([".jsonl", ".ndjson"], _json_lines),
    **dict.fromkeys([".parquet", ".pq"], _parquet),
    **dict.fromkeys([".sav", ".zsav"], _spss),
}


def _frame_column(column: Any) -> Any:
    """A Series as the text that `to_csv` would write, but for a whole number's ".0"."""
    if column.dtype.kind in "iuf":
        values = pa.array(column, from_pandas=True)
        with suppress(pa.ArrowInvalid):  # so that a long id is not written as 1e+10
            values = values.cast(pa.int64())
        return pa.chunked_array([values.cast(pa.string()).fill_null("")])
    codes, cells = column.factorize()
    return _cells([*cells.tolist(), None]).take(np.where(codes < 0, len(cells), codes))


def read_frame(request: Request, frame: Any) -> Sheet:
    """Read a DataFrame. Its rows are numbered from 2, as they would be in a file with a header."""
    if frame.columns.nlevels > 1:
        raise InputError(f"{request.path} has several rows of column names. Flatten them to one.")
    within("rows", len(frame), str(request.path))
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame

    def column(index: int) -> Any:
        try:
            return _frame_column(frame.iloc[:, index])
        except (TypeError, ValueError, pa.ArrowException):
            raise InputError(
                f"Column {frame.columns[index]!r} cannot be read. Give it one number or one text "
                "in each cell."
            ) from None

    def is_text(index: int) -> bool:
        return {type(cell) for cell in frame.iloc[:1000, index].dropna()} == {str}

    return _without_empty_rows(_sheet(request, list(frame.columns), column, 2, is_text))


def read(request: Request) -> Sheet:
    """Read a file by its extension, without its empty rows."""
    reader = READERS.get(request.path.suffix.lower() or ".csv")
    if reader is None:
        raise InputError(f"Cannot read {request.path}: use one of {', '.join(READERS)}.")
    try:
        sheet = reader(request)
    except EvenhandError:
        raise
    except Exception as error:  # a parser's own message may quote a row
        cause = getattr(error, "strerror", None) or f"it is damaged ({type(error).__name__})"
        raise InputError(f"Cannot read {request.path}: {cause}.") from None
    return _without_empty_rows(sheet)


def _without_empty_rows(sheet: Sheet) -> Sheet:
    filled = np.zeros(len(sheet.row), bool)
    for column in sheet.columns.values():
        if not filled.all():
            filled |= pc.not_equal(pc.utf8_trim_whitespace(column), "").to_numpy()
    # Qualtrics puts two more header rows below the first, and the last is a row of these.
    if any(len(c) > 1 and c[1].as_py().startswith('{"ImportId"') for c in sheet.columns.values()):
        filled[:2] = False
    if filled.all():
        return sheet
    columns = {name: column.filter(filled) for name, column in sheet.columns.items()}
    return replace(sheet, columns=columns, row=sheet.row[filled])
