"""What is asked of a file, and what any format gives back: columns of text."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from evenhand.data.arrays import Ints
from evenhand.data.errors import InputError
from evenhand.data.labels import find, slug, tidy
from evenhand.data.scale import number

HEADER_WITHIN = 50  # rows
BATCH = 50_000  # rows that are held as Python objects at a time


@dataclass(frozen=True, repr=False)
class Sheet:
    """The wanted columns that a file has, under the names that they were asked for by."""

    columns: dict[str, Any]  # Arrow arrays of strings, "" where a cell is empty
    row: Ints
    header: list[str]  # empty unless it surely is one, as it gets printed
    texts: frozenset[str] = frozenset()  # the columns that the source itself declares to be text
    footer: int = 0  # rows below the table, which are not among these


@dataclass(frozen=True)
class Request:
    """Which columns to read, from which file."""

    path: Path
    wanted: Sequence[str]
    scores: Sequence[str]  # those of them that hold scores
    sheet: str | None = None
    attributes: Sequence[str] = ()  # those that hold groups
    encoding: str | None = None
    named: Mapping[str, set[str]] = field(default_factory=dict)  # the config's values, by column
    whole: bool = False  # whether every other column and row is wanted too

    def score(self, row: Sequence[Any]) -> int:
        """How many of the wanted columns a row names."""
        cells = {slug(text(cell)) for cell in row if len(text(cell)) < 300}
        return sum(name in cells for name in self.slugs)

    @cached_property
    def slugs(self) -> frozenset[str]:
        """What a wanted column's name has to be, however it is spelt."""
        return frozenset(map(slug, self.wanted))

    def header(self, rows: Iterable[Sequence[Any]]) -> tuple[int, int]:
        """The first row that names the most columns, and how many. Titles may stand above it."""
        scores = [self.score(row) for row in islice(rows, HEADER_WITHIN)] or [0]
        return scores.index(max(scores)), max(scores)

    def positions(self, header: Sequence[Any]) -> dict[str, int]:
        """Where each wanted column stands."""
        names = [text(cell) for cell in header]
        if self.whole:
            names = [name or f"column {at}" for at, name in enumerate(names, 1)]
        matches = {name: find(name, names) for name in (names if self.whole else self.wanted)}
        for name, found in matches.items():
            if len(found) > 1:
                raise InputError(f"{self.path} has {len(found)} columns named {name!r}.")
        return {name: names.index(found[0]) for name, found in matches.items() if found}

    def answer(
        self,
        header: Sequence[Any],
        column: Callable[[int], Any],
        first_row: int,
        is_text: Callable[[int], bool] = lambda _: False,
    ) -> Sheet:
        """The sheet of a file with this header, whose `column` gives the one at a position."""
        positions = self.positions(header)
        columns = {name: column(at) for name, at in positions.items()}
        texts = frozenset(name for name, at in positions.items() if is_text(at))
        size = len(next(iter(columns.values()), []))
        known = [name for cell in header if (name := tidy(text(cell)))]
        if len(columns) < 2 or any(number(name) is not None for name in known):
            known = []  # this may be a student's row, in which a cell happens to say "Student"
        return Sheet(columns, np.arange(first_row, first_row + size, dtype=np.int32), known, texts)

    def from_rows(self, header: Sequence[Any], rows: Iterable[Sequence[Any]], first: int) -> Sheet:
        """The same for rows that are as long as the header."""
        chunks: dict[int, list[Any]] = {at: [] for at in self.positions(header).values()}
        rows = iter(rows)
        while batch := list(islice(rows, max(BATCH * 10 // max(len(header), 10), 1))):
            for at, own in chunks.items():
                own += cells([row[at] for row in batch]).chunks
        return self.answer(header, lambda at: pa.chunked_array(chunks[at], pa.string()), first)


def text(cell: Any) -> str:
    """A cell as a CSV would hold it. A spreadsheet's error is its name, such as `#REF!`."""
    if type(cell) is str:
        return cell
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell.value if type(cell).__name__ == "CellError" else cell)


def cells(values: Iterable[Any]) -> Any:
    """A column of text."""
    return pa.chunked_array([pa.array([text(cell) for cell in values], pa.string())])
