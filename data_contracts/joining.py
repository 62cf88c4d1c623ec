"""Joining `--scores` to the data. A row without a partner is kept, whichever file it is in."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.data.arrays import Bools
from evenhand.data.errors import InputError
from evenhand.data.labels import slug
from evenhand.data.text import count
from evenhand.results.document import Note

from .cells import tidy_ids
from .roles import Roles
from .table import Table, as_labels, repeat

LEAST_MATCHED = 0.1  # of the smaller file's rows


def _unguarded(cells: Any) -> Any:
    """Without the apostrophe with which `sample` keeps a spreadsheet from running a cell."""
    if pc.any(pc.starts_with(cells, "'")).as_py():
        return pc.replace_substring_regex(cells, r"^'\s*([-+=@])", r"\1")
    return cells


def _keys(table: Table, column: str, items: str | None, loose: bool = False) -> Any:
    ids = _unguarded(tidy_ids(table.columns[column]))
    if loose:
        ids = pc.utf8_ltrim(pc.utf8_lower(ids), "0'")
    ids = pc.if_else(pc.equal(ids, ""), None, ids)
    if items is None:
        return ids
    item = as_labels(_unguarded(table.columns[items]))
    return pc.binary_join_element_wise(repeat([slug(n) for n in item.names], item.codes), ids, "\0")


def _partners(keys: Any, among: Any) -> Any:
    return pc.index_in(keys, among.combine_chunks(), skip_nulls=True)


def _repeats(keys: Any) -> Bools:
    first = _partners(keys, keys).fill_null(-1).to_numpy()
    return np.asarray((first >= 0) & (first != np.arange(len(first))))


def _refuse_repeats(table: Table, again: Bools, side: str, column: str) -> None:
    if again.any():
        raise InputError(
            f"The join would multiply rows: in {side}, column {column!r} repeats an id in "
            f"{table.origin.describe(again)}. If students answer several items, both files "
            "need the item column."
        )


def _filled(ours: Any, theirs: Any) -> Any:
    """A column that both files have is the data's, but for its blanks."""
    if ours is None or theirs is None:
        return (theirs if ours is None else ours).fill_null("")
    ours = ours.fill_null("")
    return pc.if_else(pc.equal(ours, ""), theirs.fill_null(""), ours)


def join(left: Table, right: Table, roles: Roles) -> Table:
    """By id and, where both have one, by item. A roster has a student's row for many responses."""
    shared = left.columns.keys() & right.columns.keys()
    is_roster = not {*roles.scores, roles["text"]} & right.columns.keys()
    key = roles["student" if is_roster and roles["id"] not in shared else "id"]
    if key not in shared:
        raise InputError(f"To join --scores, both files need the id column {roles['id']!r}.")
    items = roles["item"] if roles["item"] in shared else None
    ours, theirs = (_keys(table, key, items) for table in (left, right))
    _refuse_repeats(right, _repeats(theirs), "--scores", key)
    if not is_roster:
        _refuse_repeats(left, _repeats(ours), "--data", key)
    if both := [name for name in roles.scores if name in left.columns and name in right.columns]:
        raise InputError(f"Both --data and --scores have the column {both[0]!r}. Rename one.")

    partner = _partners(ours, theirs).fill_null(-1).to_numpy()
    alone, spare = partner < 0, np.ones(len(right), bool)
    spare[partner[~alone]] = False
    if alone.any() and spare.any():
        sides = ((left, alone), (right, spare))
        loose = [_keys(table, key, items, True).filter(rows) for table, rows in sides]
        if alike := alone.sum() - _partners(*loose).null_count:
            raise InputError(
                f"In --data and --scores, {count(alike, 'id')} in column {key!r} differ "
                "only in case or in leading zeros, which spreadsheets drop. Write them alike."
            )
    if (matched := len(left) - alone.sum()) < LEAST_MATCHED * min(len(left), len(right)):
        what = "ids and items" if items else "ids"
        raise InputError(
            f"Only {matched:,} of the {count(len(right), 'row')} of --scores have a partner in the "
            f"data. Check that both files have the same {what}, written in the same way."
        )

    # A student on a roster who gave no response is no row of any item.
    added = np.flatnonzero(spare & (not (is_roster and _repeats(ours).any())))
    of_left = np.r_[np.arange(len(left)), np.full(len(added), -1)]
    taken = [pa.array(rows, mask=rows < 0) for rows in (of_left, np.r_[partner, added])]
    columns = {
        name: _filled(
            *(
                table.columns[name].take(rows) if name in table.columns else None
                for table, rows in zip((left, right), taken, strict=True)
            )
        )
        for name in left.columns | right.columns
    }
    message = (
        f"Joined by id: {count(alone.sum(), 'row')} of the data and "
        f"{count(spare.sum(), 'row')} of the scores have no partner."
    )
    unmatched = np.r_[alone, np.ones(len(added), bool)]
    return Table(
        columns,
        left.origin.followed_by(right.origin.take(added), "--scores"),
        list(dict.fromkeys(left.header + right.header)),
        left.texts | (right.texts - left.columns.keys()),
        [Note(name="ids with no partner", message=message, count=unmatched.sum(), rows=[])],
        left.footer + right.footer,
        unmatched,
    )
