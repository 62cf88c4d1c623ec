"""One table from all the user's files: stacked, joined by id, and with one item to a row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.data.arrays import Ints
from evenhand.data.bounds import within
from evenhand.data.errors import InputError
from evenhand.data.labels import Labels, fold
from evenhand.data.responses import Origin
from evenhand.data.text import count
from evenhand.results.document import Note

from .formats import READERS, Request, Sheet, read, read_frame
from .roles import Roles

SPLIT_WORD = re.compile(r"(?:^|[\W_]+)(train(?:ing)?|dev|valid(?:ation)?|test)(?=$|[\W_])", re.I)


@dataclass(frozen=True, repr=False)
class Table:
    """Columns of text, and where each row came from."""

    columns: dict[str, Any]
    origin: Origin
    header: list[str]
    texts: frozenset[str] = frozenset()  # the columns that their source declares to be text
    notes: Sequence[Note] = ()

    def __len__(self) -> int:
        return len(self.origin.row)


def repeat(values: Sequence[str], codes: Ints) -> Any:
    """A column with `values[code]` in each row."""
    return pa.chunked_array([pa.array(values, pa.string()).take(codes)])


def encode(column: Any, ordered: bool = False) -> tuple[Ints, Any]:
    """Each row's code, and the distinct cells; `ordered` frees the codes from row order."""
    found = pc.dictionary_encode(column.cast(pa.large_string())).combine_chunks()
    codes, cells = found.indices.to_numpy(), found.dictionary
    if not ordered:
        return codes, cells
    order = pc.sort_indices(cells)
    return np.argsort(order.to_numpy()).astype(np.int32)[codes], cells.take(order)


def as_labels(column: Any, ordered: bool = False) -> Labels:
    """A column as labels, just as they were typed."""
    codes, cells = encode(column, ordered)
    return Labels(codes, tuple(cells.to_pylist()))


def _files(paths: Sequence[Path]) -> list[Path]:
    files = []
    for path in paths:
        if not path.exists():
            raise InputError(f"There is no file or folder {path}.")
        inside = sorted(path.iterdir()) if path.is_dir() else []
        inside = [p for p in inside if p.suffix.lower() in READERS and p.name[0] not in ".~"]
        if path.is_dir() and not inside:
            raise InputError(
                f"The folder {path} has no files of these kinds: {', '.join(READERS)}."
            )
        files += inside or [path]
    return list({file.resolve(): file for file in files}.values())


def from_frame(frame: Any, roles: Roles) -> Table:
    """The table in a DataFrame."""
    sheet = read_frame(Request(Path("The DataFrame"), roles.wanted, roles.scores, None), frame)
    return Table(sheet.columns, Origin(sheet.row), sheet.header, sheet.texts)


def stack(paths: Sequence[Path], roles: Roles, sheet_name: str | None) -> Table:
    """Several files are items, or the sides of a split, by their names unless columns say so."""
    files = _files(paths)
    sheets = [read(Request(file, roles.wanted, roles.scores, sheet_name)) for file in files]
    within("rows", sum(len(sheet.row) for sheet in sheets))
    if len(files) == 1:
        return Table(sheets[0].columns, Origin(sheets[0].row), sheets[0].header, sheets[0].texts)
    splits = [found.group(1) if (found := SPLIT_WORD.search(f.stem)) else "" for f in files]
    is_split = all(splits) and len({fold(side) for side in splits}) > 1
    items = [SPLIT_WORD.sub("", f.stem).strip(" _-.") if is_split else f.stem for f in files]
    implied = {roles["split"]: splits} if is_split else {}
    implied |= {roles["item"]: items} if len({fold(item) for item in items}) > 1 else {}
    names = [
        name for name in roles.wanted if name in implied or any(name in s.columns for s in sheets)
    ]

    def part(at: int, sheet: Sheet, name: str) -> Any:
        if name in sheet.columns:
            return sheet.columns[name]
        unscored = name in roles.machine and is_split and fold(splits[at]) != "test"
        if name not in implied and name in roles.needed and not unscored:
            raise InputError(f"{files[at]} has no column {name!r}, which other files have.")
        return repeat([implied[name][at] if name in implied else ""], np.zeros(len(sheet.row), int))

    columns = {
        name: pa.chunked_array(
            [chunk for at, sheet in enumerate(sheets) for chunk in part(at, sheet, name).chunks],
            pa.string(),
        )
        for name in names
    }
    which = np.repeat(np.arange(len(files)), [len(sheet.row) for sheet in sheets])
    origin = Origin(np.concatenate([s.row for s in sheets]), Labels(which, tuple(map(str, files))))
    header = list(dict.fromkeys(name for sheet in sheets for name in sheet.header))
    return Table(columns, origin, header, frozenset().union(*(sheet.texts for sheet in sheets)))


def join(left: Table, right: Table, roles: Roles) -> Table:
    """Add the columns of a second file, by id and, where both have one, by item."""
    if any(roles["id"] not in table.columns for table in (left, right)):
        raise InputError(f"To join --scores, both files need the id column {roles['id']!r}.")
    by_item = all(roles["item"] in table.columns for table in (left, right))

    def keys(table: Table) -> Any:
        ids = pc.utf8_trim_whitespace(table.columns[roles["id"]])
        ids = pc.if_else(pc.equal(ids, ""), None, ids)
        if by_item:
            item = as_labels(table.columns[roles["item"]])
            ids = pc.binary_join_element_wise(
                repeat([fold(n) for n in item.names], item.codes), ids, "\0"
            )
        return ids

    ours, theirs = keys(left), keys(right)
    for table, key, side in ((right, theirs, "--scores"), (left, ours, "--data")):
        first = pc.index_in(key, key.combine_chunks(), skip_nulls=True).fill_null(-1).to_numpy()
        if (again := (first >= 0) & (first != np.arange(len(first)))).any():
            raise InputError(
                f"The join would multiply rows: in {side}, column {roles['id']!r} repeats an id in "
                f"{table.origin.describe(again)}. If students answer several items, both files "
                "need the item column."
            )
    if both := [name for name in roles.scores if name in left.columns and name in right.columns]:
        raise InputError(f"Both --data and --scores have the column {both[0]!r}. Rename one.")
    partner = pc.index_in(ours, theirs.combine_chunks(), skip_nulls=True)
    added = {
        n: c.take(partner).fill_null("") for n, c in right.columns.items() if n not in left.columns
    }
    spare = len(right) - (len(left) - partner.null_count)
    message = (
        f"Joined by id: {count(partner.null_count, 'row')} of the data and "
        f"{count(spare, 'row')} of the scores have no partner."
    )
    note = Note(
        name="ids with no partner", message=message, count=partner.null_count + spare, rows=[]
    )
    header = list(dict.fromkeys(left.header + right.header))
    return Table(
        left.columns | added, left.origin, header, left.texts | (right.texts & added.keys()), [note]
    )


def lengthen(table: Table, roles: Roles) -> Table:
    """Make a row for each response and item column. A row's student is the same in all of them."""
    items, size = roles.item_columns, len(table)
    within("rows", size * len(items))

    def stacked(names: list[str]) -> Any:
        return pa.chunked_array(
            [c for name in names for c in table.columns[name].chunks], pa.string()
        )

    columns = {
        name: stacked([name] * len(items)) for name in table.columns if name not in roles.scores
    }
    for name in roles.per_item:
        if all(each in table.columns for each in roles.spelled(name)):
            columns[name] = stacked(roles.spelled(name))
    columns[roles["item"]] = repeat(items, np.repeat(np.arange(len(items)), size))
    if not {roles["id"], roles["student"]} & columns.keys():
        rows = pa.array(np.tile(np.arange(size), len(items))).cast(pa.string())
        columns[roles["student"]] = pa.chunked_array([rows])
    again = np.tile(np.arange(size), len(items))
    origin = Origin(table.origin.row[again], table.origin.file and table.origin.file.take(again))
    return replace(table, columns=columns, origin=origin)
