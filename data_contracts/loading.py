"""From the user's files or DataFrames to responses, through the contracts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from evenhand.data import demo
from evenhand.data.errors import InputError
from evenhand.data.responses import Origin, Responses
from evenhand.results import Contract
from evenhand.results.document import Note

from . import file_contracts, hints
from .clauses import check
from .joining import is_roster, join
from .reading import Reading
from .roles import Roles
from .table import Table, from_frame, lengthen, stack, with_traits
from .user_suites import check_own, read_suite


class Frames(NamedTuple):
    """DataFrames in place of the files of `--data` and `--scores`."""

    data: Any = None
    scores: Any = None


class Loaded(NamedTuple):
    """What reading the data gave."""

    responses: Responses | None  # None if a contract failed
    rows: int
    contracts: Sequence[Contract] = ()
    notes: Sequence[Note] = ()
    footer: int = 0  # further rows, which belong to no item


def _demo(roles: Roles) -> Table:
    data = demo.generate(plant_bias=roles.settings.plant_bias)
    found = {name: data[name.lower()] for name in roles.wanted if name.lower() in data}
    columns = {name: pa.chunked_array([pa.array(values)]) for name, values in found.items()}
    return Table(columns, Origin(np.arange(len(data["id"])) + 2), list(data))


def _table(roles: Roles, frames: Frames) -> Table:
    settings = roles.settings
    if settings.demo:
        table = _demo(roles)
    elif frames.data is not None:
        table = from_frame(frames.data, roles)
    else:
        table = stack(settings.data, roles)
    if frames.scores is not None:
        return join(table, from_frame(frames.scores, roles), roles)
    paths = settings.scores  # a roster has other columns than the rest, and is joined by itself
    rosters = [p for p in paths if len(paths) > 1 and is_roster(stack([p], roles), roles)]
    for files in filter(None, ([p for p in paths if p not in rosters], rosters)):
        table = join(table, stack(files, roles, table), roles)
    return table


def load(roles: Roles, frames: Frames) -> Loaded:
    """Read the data and check it."""
    loaded = _checked(roles, frames)
    pa.default_memory_pool().release_unused()  # or Arrow keeps what the cells' text took
    return loaded


def _checked(roles: Roles, frames: Frames) -> Loaded:
    settings = roles.settings
    own = [expectation for path in settings.suite for expectation in read_suite(path)]
    table = _table(roles, frames)
    missing = [name for name in roles.needed if name not in table.columns]
    if missing == ["machine"] and not (settings.scorer or "machine" in settings.column):
        raise InputError(
            "There is no scorer to audit: the data has no 'machine' column. Name the column of "
            "machine scores with --column machine=NAME, or a scorer with --scorer."
        )
    clauses, responses = list(file_contracts.shape(table, roles)), None
    notes = list(table.notes)
    if len(table) and not missing:
        notes += hints.about_the_table(table, roles)
        table = lengthen(table, roles) if roles.item_columns else table
        table = with_traits(table, roles) if "trait" in settings.column else table
        reading = Reading(table, roles)
        clauses += file_contracts.contents(reading)
        responses = reading.responses()
        notes += hints.about_the_reading(reading)
    contracts = check(clauses, table.origin)
    if own and responses:
        every_column = [*table.header, *(name for each in own for name in each.columns)]
        contracts += check_own(own, _table(replace(roles, extra=every_column), frames))
    passed = all(contract.passed for contract in contracts)
    return Loaded(responses if passed else None, len(table), contracts, notes, table.footer)
