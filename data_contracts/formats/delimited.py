"""CSV and TSV. Arrow reads a file whose rows are all alike, and Python's `csv` any other."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, zip_longest
from typing import Any

import pyarrow as pa

from evenhand.data.bounds import within
from evenhand.data.errors import InputError
from evenhand.data.scale import number
from evenhand.data.text import listing

from .margins import is_summary
from .sheet import Request, Sheet
from .unpacking import lines_of

HEAD = 1 << 17  # bytes in which the header is looked for
LABEL = re.compile(r"(\S+( \S+){0,3})?")  # in prose, a space follows each comma
SMALL_NUMBER = re.compile(r"([1-9]?\d|100)(\.\d+)?")


@dataclass(frozen=True, repr=False)
class Delimited:
    """A file's text as UTF-8, and one way to split it."""

    request: Request
    data: bytes
    delimiter: str
    quoted: bool = True

    def records(self, strict: bool = False) -> Any:
        """A `csv` reader at the top of the file."""
        lines = io.TextIOWrapper(io.BytesIO(self.data), "utf-8", "ignore", newline="")
        quoting: Any = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        return csv.reader(lines, delimiter=self.delimiter, quoting=quoting, strict=strict)

    @cached_property
    def found(self) -> tuple[int, int]:
        """Which row is the header, and how many wanted columns it names."""
        return self.request.header(replace(self, data=self.data[:HEAD]).records())

    @cached_property
    def header(self) -> list[str]:
        """That row."""
        return list(next(islice(self.records(), self.found[0], None)))

    def _places(self, names: Sequence[str]) -> list[int]:
        return [at for name, at in self.request.positions(self.header).items() if name in names]

    @cached_property
    def _scores(self) -> list[int]:
        return self._places(self.request.scores)

    @cached_property
    def _groups(self) -> list[int]:
        return self._places(self.request.attributes)

    def _has_a_score(self, row: Sequence[str], start: int = 0) -> bool:
        own = (row[at] for at in self._scores if start <= at < len(row))
        return any((score := number(cell[:50])) is not None and score == score for cell in own)

    def _is_a_response(self, line: str) -> bool:
        """Counting from either end, as its answer may hold the delimiter."""
        if (extra := len(row := line.split(self.delimiter)) - len(self.header)) < 0:
            return False

        def holds(at: int, kind: re.Pattern[str]) -> bool:
            return any(kind.fullmatch(row[place]) for place in (at, at + extra))

        scored = any(holds(at, SMALL_NUMBER) for at in self._scores[:1])
        return scored and all(holds(at, LABEL) for at in self._groups)

    def _swallows_rows(self, row: list[str]) -> bool:
        """Whether its quotes begin in one response and end in another."""
        lines = re.split(r"\r\n?|\n", self.delimiter.join(row))
        ends = (lines[0], lines[-1])
        if all(end.count("\t") + 1 == len(self.header) > 2 for end in ends):  # prose has few tabs
            return True
        return all(map(self._is_a_response, ends)) and all(
            line.count(self.delimiter) + 1 >= len(self.header) for line in lines
        )

    def quoting_fault(self) -> str | None:
        """What shows that the quotes do not enclose cells. Arrow minds none of this."""
        records, at, line = self.records(strict=True), 0, 0
        try:
            for at, row in enumerate(records, 1):
                if records.line_num > line + 1 and self._swallows_rows(row):
                    return f"row {at} opens a quote that a later row closes"
                line = records.line_num
        except csv.Error:
            return f"row {at + 1} has a quote that is not closed"
        return None

    def is_plain(self) -> bool:
        """Whether a TSV's quotes are the students' own. Many programs write it without quoting."""
        if self.quoting_fault():
            return True
        if self.data.startswith(b'"') and self.data.count(b'"\t"', 0, HEAD):
            return False
        bare, needed, everywhere = False, False, True
        plain = replace(self, quoted=False)
        both = zip_longest(self.records(), plain.records(), fillvalue=list[str]())
        for row, typed in islice(both, self.found[0] + 1, None):
            if len(row) != len(typed):  # its quotes enclose a tab or a line break
                return False
            quotes = [(cell, raw) for cell, raw in zip(row, typed, strict=True) if '"' in raw]
            bare |= any(cell == raw for cell, raw in quotes)
            needed |= any('"' in cell or "," in cell for cell, _ in quotes)  # Excel quotes commas
            everywhere &= bool(quotes) or len(row) < 2
        return bare or not (needed or everywhere)

    def even(self) -> Sheet:
        """Raises `ArrowInvalid` unless every row has as many cells as the header."""
        from pyarrow import csv as arrow_csv

        next(islice(records := self.records(), self.found[0], None))
        lines = (self.data.count(b"\n") or self.data.count(b"\r")) - records.line_num
        if b'"' not in self.data:  # then each line is a row
            within("rows", lines, str(self.request.path))
        names = [str(index) for index in range(len(self.header))]
        kept = list({names[index] for index in self.request.positions(self.header).values()})
        table = arrow_csv.read_csv(
            pa.BufferReader(self.data),
            arrow_csv.ReadOptions(
                use_threads=False,
                block_size=1 << 25,
                skip_rows=records.line_num,
                column_names=names,
            ),
            arrow_csv.ParseOptions(
                delimiter=self.delimiter,
                quote_char='"' if self.quoted else False,
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(kept, pa.string()), include_columns=kept
            ),
        )
        if len(table) < lines:
            self._check_quotes()
        return self.request.answer(self.header, lambda at: table[names[at]], self.found[0] + 2)

    def _check_quotes(self) -> None:
        if self.quoted and b'"' in self.data and (fault := self.quoting_fault()):
            raise InputError(
                f"In {self.request.path}, {fault}. Put quotes around a cell that holds one, and "
                "double the quote inside it."
            )

    def _continues(self, before: list[str], row: list[str]) -> bool:
        """Whether two short rows are one response, with a line break in its answer."""
        whole = before + row[1:]
        return len(whole) == len(self.header) and self._has_a_score(whole, len(before))

    def _evened(self) -> Iterator[list[str]]:
        """A row may leave out its empty last cells, or end in more of them."""
        width, first, at = len(self.header), self.found[0] + 1, 0
        ragged: list[int] = []
        notes: list[int] = []  # ragged too, unless no response comes after them
        before: list[str] = []
        for at, row in enumerate(islice(self.records(), first, None), first + 1):
            if len(row) != width and "".join(row).strip(" \t\x1a"):
                is_prose = len(row) == 1 and " " in row[0].strip()
                if is_prose or "".join(row[width:]).strip():
                    scored = self._has_a_score(row) or any(map(SMALL_NUMBER.fullmatch, row))
                    (ragged if scored else notes).append(at)
                elif before and len(row) < width and self._continues(before, row):
                    ragged.append(at)
                before = row
            elif len(row) == width:
                before = []
            else:
                row = []
            if notes and self._has_a_score(row) and not is_summary(row):
                ragged, notes = ragged + notes, []
            yield row + [""] * (width - len(row))
        within("rows", at - first, str(self.request.path))
        if ragged:
            raise InputError(
                f"In {self.request.path}, these rows do not have the header's {width} cells: "
                f"{listing(sorted(ragged))}. Put quotes around any cell that holds a "
                f"{self.delimiter!r}, a quote or a line break."
            )

    def uneven(self) -> Sheet:
        """The slower way, which minds the length of no row that it can account for."""
        self._check_quotes()
        return self.request.from_rows(self.header, self._evened(), self.found[0] + 2)


def delimited(request: Request) -> Sheet:
    """The delimiter is the one under which a row names the most columns."""
    data = lines_of(request).encode()
    data += b"" if data.endswith((b"\n", b"\r")) else b"\n"
    limit = csv.field_size_limit(2**31 - 1)
    try:
        file = max((Delimited(request, data, each) for each in ",;\t|"), key=lambda f: f.found[1])
        if not file.found[1]:
            return request.from_rows([], [], 2)
        if file.delimiter == "\t" and b'"' in data and file.is_plain():
            plain = replace(file, quoted=False)
            file = plain if plain.found[1] == file.found[1] else file
        try:
            return file.even()
        except pa.ArrowInvalid:
            return file.uneven()
    finally:
        csv.field_size_limit(limit)
