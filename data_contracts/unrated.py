"""Scored responses that no human need have rated yet, from which to draw a sample."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evenhand.config.settings import Settings
from evenhand.data.arrays import Floats, Ints
from evenhand.data.errors import InputError
from evenhand.data.labels import Labels
from evenhand.data.text import listing

from .reading import Reading
from .roles import Roles
from .table import as_labels, repeat, stack


class Unrated(NamedTuple):
    """Those that an audit would cover. `keys` has the id and item columns, as they were typed."""

    keys: dict[str, list[str]]
    item: Ints
    groups: dict[str, Labels]
    machine: Floats


def read_unrated(settings: Settings, machine: str) -> Unrated:
    """Any human scores in the file are ignored."""
    if settings.item_columns or "trait" in settings.column:
        raise InputError("Draw the sample for one trait's scores, and have it rated on them all.")
    roles = Roles(settings, [machine], False)
    table = stack(settings.data, roles)
    needed = [name for name in (roles["id"], *roles.needed) if name not in roles.scores] + [machine]
    if missing := [repr(name) for name in dict.fromkeys(needed) if name not in table.columns]:
        raise InputError(
            f"The data has no column {listing(missing)}. Name it with --column or --by."
        )
    if not len(table):
        raise InputError("The data has a header and no rows.")
    columns = {n: c for n, c in table.columns.items() if n == machine or n not in roles.scores}
    columns[roles["human"]] = repeat([""], np.zeros(len(table), int))
    reading = Reading(replace(table, columns=columns), roles)
    if (wrong := reading.scores[machine].unreadable & reading.counted).any():
        raise InputError(
            f"Column {machine!r} has no score in {table.origin.describe(wrong)}. Declare the "
            "--scale, or say what the cell means in [codes]."
        )
    keys = {n: as_labels(columns[n]) for n in (roles["id"], roles["item"]) if n in columns}
    wanted = np.isin(reading.item.names, settings.chosen(reading.item.names))
    rows, ids = np.flatnonzero(reading.counted & wanted[reading.item.codes]), keys[roles["id"]]
    key = ids.codes.astype(np.int64) * len(reading.item.names) + reading.item.codes
    wrong = np.array([not name.strip() for name in ids.names])[ids.codes]
    wrong[np.setdiff1d(np.arange(len(key)), np.unique(key, return_index=True)[1])] = True
    if wrong.any():
        raise InputError(
            f"Column {roles['id']!r} is blank or repeats an id in {table.origin.describe(wrong)}."
        )
    return Unrated(
        {name: np.array(own.names, object)[own.codes[rows]].tolist() for name, own in keys.items()},
        reading.item.codes[rows],
        {by: labels.completed().take(rows) for by, labels in reading.groups.items()},
        reading.scores[machine].values[rows],
    )
