"""Signs that the data is not what its user thinks. None is a fault."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.data.labels import find, fold
from evenhand.data.splits import LONG_ANSWER
from evenhand.data.text import count, listing
from evenhand.results.document import Note

from .reading import Reading
from .roles import Roles
from .table import Table

SUFFIX = "(id|no|num|number|name|code)?"
LOOKS_LIKE = {
    "item": f"(item|prompt|question|task|essayset){SUFFIX}",
    "student": f"(student|candidate|examinee|pupil|learner|testtaker|participant){SUFFIX}",
    "id": "(response|essay|answer|text)id",
    "human2": "(rater|rating|reader|examiner|human|score|sc|h)2(score)?|second(rating|score)",
    "trait": "trait|dimension|criterion",
    "split": "partition|traintest",
}
MOST_LOST = 0.05  # of a sample
FEWEST_REPEATS = 10


def _unused_roles(table: Table, roles: Roles) -> Iterator[Note]:
    used = {fold(name) for name in table.columns}
    unused = {re.sub(r"[\W_]", "", fold(n)): n for n in table.header if fold(n) not in used}
    if roles.item_columns and "item" not in roles.settings.column and "item" in used:
        unused["item"], used = "item", used - {"item"}
    for role, pattern in LOOKS_LIKE.items():
        keys = [key for key in unused if re.fullmatch(pattern, key)]
        if keys and fold(roles[role]) not in used:
            name = unused[min(keys, key=lambda key: pattern.find(key[:4]))]  # the likeliest
            message = f"The column {name!r} was not used. If it is the {role} column, add "
            yield Note.of_doubt("unused column", f'{message}--column "{role}={name}".')


def _repeats(table: Table, roles: Roles) -> int:
    """Rows that repeat another, where chance cannot have done that."""
    if roles["id"] in table.columns:  # which a contract holds to be unique
        return 0
    rows = pa.table(table.columns)
    found = rows.group_by(rows.column_names, use_threads=False).aggregate([([], "count_all")])
    times = found["count_all"].to_numpy()
    if len(times) >= FEWEST_REPEATS and np.gcd.reduce(times) > 1:
        return int((times - 1).sum())
    if roles["text"] in table.columns:
        long = pc.utf8_length(found[roles["text"]]).to_numpy() >= LONG_ANSWER
        return int((times - 1)[long].sum())
    # A column that tells nearly all the other rows apart, such as an unrounded score.
    apart = (pc.count_distinct(found[name]).as_py() >= 0.98 * len(times) for name in table.columns)
    return int((times - 1).sum()) if len(times) >= 100 and any(apart) else 0


def about_the_table(table: Table, roles: Roles) -> Iterator[Note]:
    """Before a wide table is made long."""
    yield from _unused_roles(table, roles)
    if (repeats := _repeats(table, roles)) >= FEWEST_REPEATS:
        message = (
            f"{count(repeats, 'row')} repeat another row in every column that is read. If a file "
            "was added twice, the audit seems surer than it is."
        )
        yield Note.of_doubt("repeated rows", message, repeats)


def about_the_reading(reading: Reading) -> Iterator[Note]:
    """What the cells turned out to hold."""
    human, rows = reading.human.values, reading.in_use
    for name in reading.roles.machine:
        machine = reading.scores[name].values
        if rows.any() and np.array_equal(machine[rows], human[rows]):
            message = f"The column {name!r} equals the human scores in every row. Is it a copy?"
            yield Note.of_doubt("machine equals human", message, int(rows.sum()))
    if between := int(reading.between(human).sum()):
        message = f"{count(between, 'human score')} lay between levels, and were rounded."
        yield Note.of_doubt("continuous human scores", message, between)
    if (weights := reading.weights) is not None and np.isnan(weights[reading.counted]).any():
        chosen = reading.counted & ~np.isnan(weights)  # as not every row has one
        if (lost := int((chosen & ~rows & ~reading.human.coded).sum())) > MOST_LOST * chosen.sum():
            message = (
                f"{lost:,} of the {chosen.sum():,} responses that have a sampling weight have no "
                "human score. Unless those are missing at random, the figures are skewed."
            )
            yield Note.of_doubt("sampled and not rated", message, lost)
    settings = reading.settings
    items = [name for item in reading.item.names for name in settings.names_of(item)]
    tables = [f"[items.{name}]" for name in settings.items if not find(name, items)]
    read = reading.roles.attributes
    if tables := tables + [f"[groups.{name}]" for name in settings.groups if not find(name, read)]:
        message = f"Nothing in this run has the name of {listing(tables)} in the config."
        yield Note(name="unused settings", message=message, count=len(tables), rows=[])
    for name, rare in reading.unnamed.items():
        message = (
            f"Column {name!r} has a label that is too rare to print, as it could be an answer "
            f"or an id, in {reading.table.origin.describe(rare)}."
        )
        yield Note.of_doubt("rare labels", message, int(rare.sum()))
