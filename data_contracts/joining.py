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


def _refuse_other_students(ours: Any, theirs: Any, column: str) -> None:
    """Ids that are only each file's row numbers would pair one student with another."""
    ours, theirs = tidy_ids(ours), tidy_ids(theirs)
    both = pc.and_(pc.not_equal(ours, ""), pc.not_equal(theirs, ""))
    if size := pc.sum(pc.and_(both, pc.not_equal(ours, theirs))).as_py():
        raise InputError(
            f"In {count(size, 'row')} with the same id, --data and --scores differ in the column "
            f"{column!r}. Check that an id means the same response in both files."
        )


def is_roster(table: Table, roles: Roles) -> bool:
    """Whether it describes students, and has neither scores nor answers."""
    return not {*roles.scores, roles["text"]} & table.columns.keys()


def join(left: Table, right: Table, roles: Roles) -> Table:
    """By id and, where both have one, by item. A roster has a student's row for many responses."""
    shared, roster = left.columns.keys() & right.columns.keys(), is_roster(right, roles)
    key = roles["student"] if roster and roles["student"] in shared else roles["id"]
    if key != roles["id"] and roles["id"] in shared and _repeats(_keys(right, key, None)).any():
        key = roles["id"]  # it has a row for each response after all
    if key not in shared:
        raise InputError(f"To join --scores, both files need the id column {roles['id']!r}.")
    items = roles["item"] if roles["item"] in shared else None
    ours, theirs = (_keys(table, key, items) for table in (left, right))
    _refuse_repeats(right, _repeats(theirs), "--scores", key)
    if not roster:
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

    if (student := roles["student"]) in shared and student != key:
        pair = left.columns[student].filter(~alone), right.columns[student].take(partner[~alone])
        _refuse_other_students(*pair, student)

    # A student on a roster who gave no response must not count as one that went unscored.
    added = np.flatnonzero(spare & (not roster))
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
        if name in left.columns or not (roster and name == roles["id"])  # which is no response's
    }
    message = (
        f"Joined by id: {count(alone.sum(), 'row')} of the data and "
        f"{count(spare.sum(), 'row')} of the scores have no partner."
    )
    note = Note(
        name="ids with no partner", message=message, count=alone.sum() + spare.sum(), rows=[]
    )
    alone = alone if left.unmatched is None else alone | left.unmatched
    unmatched = np.r_[alone, np.ones(len(added), bool)]
    return Table(
        columns,
        left.origin.followed_by(right.origin.take(added), "--scores"),
        list(dict.fromkeys(left.header + right.header)),
        left.texts | (right.texts - left.columns.keys()),
        [*left.notes, note],
        left.footer + right.footer,
        unmatched,
    )
