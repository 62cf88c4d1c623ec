"""One table from all the user's files: stacked, and with one item to a row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.config.settings import TRAIT_OF
from evenhand.data.arrays import Bools, Ints
from evenhand.data.bounds import within
from evenhand.data.errors import InputError
from evenhand.data.labels import Labels, fold, slug
from evenhand.data.responses import Origin
from evenhand.results.document import Note

from .file_names import from_names
from .folders import Source, sources
from .formats import Request, Sheet, read, read_frame
from .roles import Roles


@dataclass(frozen=True, repr=False)
class Table:
    """Columns of text, and where each row came from."""

    columns: dict[str, Any]
    origin: Origin
    header: list[str]
    texts: frozenset[str] = frozenset()  # the columns that their source declares to be text
    notes: Sequence[Note] = ()
    footer: int = 0  # rows below the files' tables
    unmatched: Bools | None = None  # the rows that found no partner in a join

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


def _request(path: Path, roles: Roles) -> Request:
    settings, columns = roles.settings, (roles.wanted, roles.scores)
    return Request(path, *columns, settings.sheet, roles.attributes, settings.encoding, roles.named)


def _table(sheet: Sheet) -> Table:
    return Table(sheet.columns, Origin(sheet.row), sheet.header, sheet.texts, footer=sheet.footer)


def from_frame(frame: Any, roles: Roles) -> Table:
    """The table in a DataFrame."""
    return _table(read_frame(_request(Path("The DataFrame"), roles), frame))


def _read(source: Source, roles: Roles) -> Sheet:
    sheet, values = read(request := _request(source.path, roles)), [*source.partitions.values()]
    more = {
        name: repeat([values[at]], np.zeros(len(sheet.row), int))
        for name, at in request.positions([*source.partitions]).items()
    }
    return replace(sheet, columns=more | sheet.columns)


def stack(paths: Sequence[Path], roles: Roles, beside: Table | None = None) -> Table:
    """Several files are items, or the sides of a split, by their names unless columns say so.

    Files that are to be joined `beside` the data can name its items, or those of their own scores.
    """
    found = sources(paths)
    files, sheets = [each.path for each in found], [_read(each, roles) for each in found]
    within("rows", sum(len(sheet.row) for sheet in sheets))
    if len(files) == 1:
        return _table(sheets[0])

    splits, items = from_names([each.table for each in found], sheets, roles.settings.period)
    if beside is not None and roles["item"] in beside.columns:
        known = {*map(slug, as_labels(beside.columns[roles["item"]]).names)}
        items = items if known & {*map(slug, items)} else []
    elif beside is not None and not {*roles.machine} & sheets[0].columns.keys():
        items = []
    implied = {roles[role]: own for role, own in (("split", splits), ("item", items)) if own}
    names = [
        name for name in roles.wanted if name in implied or any(name in s.columns for s in sheets)
    ]

    def part(at: int, sheet: Sheet, name: str) -> Any:
        if name in sheet.columns:
            return sheet.columns[name]
        unscored = name in roles.machine and splits and fold(splits[at]) != "test"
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
    texts = frozenset[str]().union(*(sheet.texts for sheet in sheets))
    return Table(columns, origin, header, texts, footer=sum(sheet.footer for sheet in sheets))


def of_prompts(prompts: Any, traits: Any) -> Any:
    """Each trait of each prompt is an item. A row that lacks either has none."""
    if prompts is None:
        return traits
    prompts, traits = map(pc.utf8_trim_whitespace, (prompts, traits))
    names = pc.binary_join_element_wise(
        prompts, pc.replace_substring(traits, TRAIT_OF, "/"), TRAIT_OF
    )
    return pc.if_else(pc.or_(pc.equal(prompts, ""), pc.equal(traits, "")), "", names)


def with_traits(table: Table, roles: Roles) -> Table:
    """For a long table with a column of traits."""
    items = of_prompts(table.columns.get(roles["item"]), table.columns[roles["trait"]])
    return replace(table, columns=table.columns | {roles["item"]: items})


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
    traits = repeat(items, np.repeat(np.arange(len(items)), size))
    prompts = columns[roles["item"]] if "item" in roles.settings.column else None
    columns[roles["item"]] = of_prompts(prompts, traits)
    if not {roles["id"], roles["student"]} & columns.keys():
        rows = pa.array(np.tile(np.arange(size), len(items))).cast(pa.string())
        columns[roles["student"]] = pa.chunked_array([rows])
    again = np.tile(np.arange(size), len(items))
    unmatched = None if table.unmatched is None else table.unmatched[again]
    return replace(table, columns=columns, origin=table.origin.take(again), unmatched=unmatched)
