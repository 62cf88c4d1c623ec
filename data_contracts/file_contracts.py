"""What is expected of the user's file."""

import difflib
from collections.abc import Iterator
from typing import Any

import numpy as np

from evenhand.data.arrays import Bools, Floats, Ints
from evenhand.data.labels import Labels
from evenhand.data.scale import Scales
from evenhand.data.text import listing

from .cells import TEST_SIDES, TRAIN_SIDES
from .clauses import Clause, Stands, distinct_rows, expect
from .reading import Reading
from .roles import Roles
from .table import Table
from .validator import Batch

NAME_IT = "Name a role's column with --column ROLE=NAME, and the groups' with --by."


def shape(table: Table, roles: Roles) -> Iterator[Clause]:
    """What has to hold before the table can be read at all."""
    missing = [name for name in roles.needed if name not in table.columns]
    near = [n for name in missing for n in difflib.get_close_matches(name, table.header, 2)]
    has = f" It has: {listing(list(dict.fromkeys(near + table.header)), 30)}." * bool(table.header)
    settings = roles.settings
    named = dict.fromkeys(settings.explain, "--explain") | dict.fromkeys(settings.keep, "[keep]")
    named[settings.period or ""] = "--period"
    option = named.get(missing[0]) if missing else None
    head = {name: column[:1].to_pylist() for name, column in table.columns.items()}
    yield Clause(
        "needed columns",
        listing(missing) or None,
        head,
        [expect("table_columns_to_match_set", column_set=roles.needed, exact_match=False)],
        f"The data has no column {' or '.join(map(repr, missing))}.{has}",
        advice=f"Check {option}." if option else NAME_IT,
    )
    if not missing:
        expected = [expect("table_row_count_to_be_between", min_value=1)]
        yield Clause("at least one row", None, head, expected, "The data has a header and no rows.")


def contents(reading: Reading) -> Iterator[Clause]:
    """What has to hold for the reading to be right."""
    for name, groups in reading.attributes.items():
        least = int(reading.kept.any())
        yield Clause(
            f"{name} has labels",
            name,
            {"group": _distinct_labels(groups, reading.kept)[0]},
            [expect("column_unique_value_count_to_be_between", column="group", min_value=least)],
            f"Column {name!r} names no group in any row.",
        )
    human = reading.human
    if not (reading.kept & (~np.isnan(human.values) | human.unreadable)).any():
        name = listing(reading.roles.spelled(reading.roles["human"]))
        yield Clause(
            "there are human scores",
            name,
            {"score": [None]},
            [expect("column_values_to_not_be_null", column="score")],
            f"Column {name!r} has no human score in any row that is kept.",
            advice="Name the human scores with --column human=NAME, or check [keep].",
        )
        return  # as there is no scale to hold any other column to
    unused = reading.roles["human1"] if reading.ratings is None else None  # with no second rating
    used = [n for n in reading.scores if n != unused or n == reading.roles["human"]]
    yield from (_on_the_scale(reading, name) for name in used)
    if reading.column("item") is not None:
        watched = reading.counted if reading.settings.period else reading.in_use
        items, stands = _distinct_labels(reading.named_item, watched)
        yield Clause(
            "items are named",
            reading.roles["item"],
            {"item": items},
            [expect("column_values_to_not_be_null", column="item")],
            "with no item",
            stands,
        )
    if reading.sides:
        sides, stands = _distinct_labels(reading.sides, reading.in_use)
        known = [*TRAIN_SIDES, *TEST_SIDES]
        yield Clause(
            "the split is train or test",
            reading.roles["split"],
            {"split": sides},
            [expect("column_values_to_be_in_set", column="split", value_set=known)],
            "with neither train nor test",
            stands,
        )
    if reading.ids is not None:
        batch = {"item": reading.item.codes[reading.kept], "id": reading.ids[reading.kept]}
        yield Clause(
            "ids are unique",
            reading.roles["id"],
            batch,
            [expect("compound_columns_to_be_unique", column_list=list(batch))],
            "with an id that repeats within an item",
            Stands(reading.kept, np.arange(len(batch["id"]), dtype=np.int32)),
            "If a student may answer twice, name that column with --column student=NAME.",
        )


def _distinct_labels(labels: Labels, among: Bools) -> tuple[Any, Stands]:
    chosen, stands = distinct_rows(among, labels.codes)
    return np.array([*labels.names, None], object)[labels.codes[chosen]], stands


def _on_the_scale(reading: Reading, name: str) -> Clause:
    """A cell that is no number is validated as infinity, which lies on no scale."""
    column, item, scales = reading.scores[name], reading.item.codes, reading.scales
    values = np.where(column.unreadable, np.inf, column.values)
    if name not in reading.roles.machine and (between := reading.between(column.values)).any():
        values[between] = scales.place(column.values, item)[between]
    chosen, stands = distinct_rows(reading.counted & ~np.isnan(values), item, values)
    scores, item = values[chosen], item[chosen]
    if name in reading.roles.machine:
        batch, expected = _within_bounds(scores, item, scales)
    else:
        further = name != reading.roles["human"]  # such a rater may use levels of their own
        batch, expected = _among_levels(
            scores, item, scales.holding(scores, item) if further else scales
        )
    shown = listing(reading.roles.spelled(name))
    kind = "is not a number" if (column.unreadable & reading.counted).any() else "is off the scale"
    return Clause(
        f"{shown} is on the scale",
        shown,
        batch,
        expected,
        f"with a value that {kind}, or looks like a code",
        stands,
        "Map a code in [codes] of the config, or declare the scale with --scale.",
    )


def _within_bounds(scores: Floats, item: Ints, scales: Scales) -> Batch:
    least, most = scales.bounds(scores, item)
    at_least = "column_pair_values_a_to_be_greater_than_b"
    return {"score": scores, "least": least, "most": most}, [
        expect(at_least, column_A="score", column_B="least", or_equal=True),
        expect(at_least, column_A="most", column_B="score", or_equal=True),
    ]


def _among_levels(scores: Floats, item: Ints, scales: Scales) -> Batch:
    batch: dict[str, Any] = {"item": item, "score": scores.round(6)}
    if len({scale.levels for scale in scales.each}) == 1:
        levels = list(scales.each[0].levels)
        return batch, [expect("column_values_to_be_in_set", column="score", value_set=levels)]
    pairs = [(code, level) for code, scale in enumerate(scales.each) for level in scale.levels]
    kind = "column_pair_values_to_be_in_set"
    return batch, [expect(kind, column_A="item", column_B="score", value_pairs_set=pairs)]
