"""What is expected of the training and test sets, and what is worth knowing about them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from evenhand.data.arrays import Bools, Ints
from evenhand.data.bounds import SHOWN
from evenhand.data.labels import reported
from evenhand.data.responses import Responses
from evenhand.data.splits import LONG_ANSWER, Split
from evenhand.data.text import count, listing
from evenhand.results import Contract
from evenhand.results.document import Note

from .clauses import MOST_ROWS, Clause, Stands, check, expect

FEWEST_TO_TRAIN = 2


def _joined(parts: Sequence[Any]) -> Ints:
    return np.concatenate([np.zeros(0, int), *parts])


def _standing_for(parts: Sequence[Ints]) -> Stands:
    """For a batch with one row for each of these sets of responses."""
    return Stands(_joined(parts), np.repeat(np.arange(len(parts)), [len(each) for each in parts]))


def _one_group(data: Responses, splits: Sequence[Split], by: str) -> Clause:
    alone = [split for split in splits if split.group is not None]
    rows = _joined([split.train for split in alone])
    models = _joined([np.full(len(split.train), split.group) for split in alone])
    return Clause(
        "a group's training set holds only that group",
        by,
        {"group": data.groups[by].codes[rows], "model": models},
        [expect("column_pair_values_to_be_equal", column_A="group", column_B="model")],
        "in another group's set",
        Stands(rows, np.arange(len(rows))),
    )


def _students_apart(data: Responses, splits: Sequence[Split]) -> Clause:
    """Each model's students are listed once for each side that they are on."""
    student = np.arange(len(data.human)) if data.student is None else data.student
    models, students, places, start = [], [], [], 0
    for model, split in enumerate(splits):
        tested, place = np.unique(student[split.test], return_inverse=True)
        students.append(np.r_[tested, np.unique(student[split.train])])
        models.append(np.full(len(students[-1]), model))
        places.append(start + place)
        start += len(students[-1])
    return Clause(
        "no student is in both train and test",
        "split",
        {"model": _joined(models), "student": _joined(students)},
        [expect("compound_columns_to_be_unique", column_list=["model", "student"])],
        "in a test set, from students who are in its training set",
        Stands(_joined([split.test for split in splits]), _joined(places)),
    )


def _tested_once(data: Responses, splits: Sequence[Split]) -> Clause:
    families: dict[tuple[bool, str], list[Split]] = {}
    for split in splits:
        families.setdefault((split.joint, split.training), []).append(split)
    rows, times = [], []
    for family in families.values():
        rows.append(np.unique(_joined([part for s in family for part in (s.pool, s.test)])))
        tests = np.bincount(_joined([split.test for split in family]), minlength=len(data.human))
        times.append(tests[rows[-1]])
    responses = _joined(rows)
    return Clause(
        "every response is tested once",
        None,
        {"times_tested": _joined(times), "audited": data.audited[responses].astype(int)},
        [expect("column_pair_values_to_be_equal", column_A="times_tested", column_B="audited")],
        "not in exactly one test set",
        Stands(responses, np.arange(len(responses))),
    )


def _groups_tested(data: Responses, splits: Sequence[Split]) -> Clause:
    """A row for each item and group of 10 or more responses."""
    pooled = np.unique(_joined([split.pool for split in splits]))
    responses, places, tested, start = [], [], [], 0
    for labels in data.groups.values():
        rows = pooled[reported(labels.names)[labels.codes[pooled]]]
        cell = data.item.codes[rows] * len(labels.names) + labels.codes[rows]
        large = np.bincount(cell)[cell] >= SHOWN
        place = np.unique(cell[large], return_inverse=True)[1]
        responses.append(rows[large])
        places.append(start + place)
        tested.append(np.bincount(place, data.audited[rows[large]]))
        start += len(tested[-1])
    return Clause(
        "every group is in the test set",
        "split",
        {"test_rows": _joined(tested)},
        [expect("column_values_to_be_between", column="test_rows", min_value=1)],
        "of a group that an item's test set lacks, so it could not be audited",
        Stands(_joined(responses), _joined(places)),
    )


def _enough_to_train(trained: Sequence[Split]) -> Clause:
    return Clause(
        "there is something to train on",
        "split",
        {"training_rows": np.array([len(split.train) for split in trained], int)},
        [expect("column_values_to_be_between", column="training_rows", min_value=FEWEST_TO_TRAIN)],
        "of an item with under 2 rows to train on",
        _standing_for([split.test for split in trained]),
        "Give it more rows, or set one_model = true for the scorer.",
    )


def check_splits(data: Responses, splits: Sequence[Split], by: str, trains: bool) -> list[Contract]:
    """Hold the very splits that the scorers will get to their contracts."""
    trained = [split for split in splits if trains and split.group is None and len(split.test)]
    clauses = [
        _one_group(data, splits, by),
        _students_apart(data, splits),
        _tested_once(data, splits),
        _groups_tested(data, splits),
        _enough_to_train(trained),
    ]
    return check(clauses, data.origin)


def split_notes(data: Responses, splits: Sequence[Split], trains: bool) -> Iterator[Note]:
    """Long answers that are on both sides, and score levels that a training set lacks."""
    shared, unseen = np.zeros((2, len(data.human)), bool)
    if data.text is not None:
        texts, long = data.text.codes, np.array([len(t) >= LONG_ANSWER for t in data.text.names])
        for split in splits:
            tested = texts[split.test]
            shared[split.test] |= long[tested] & np.isin(tested, texts[split.train])
    for split in splits:
        if trains and split.group is None:
            unseen[split.test] |= ~np.isin(data.human[split.test], data.human[split.train])

    def note(name: str, rows: Bools, what: str) -> Note:
        message = f"{count(int(rows.sum()), 'test row')} {what}: {data.origin.describe(rows)}."
        listed = data.origin.row[rows][:MOST_ROWS].tolist()
        return Note(name=name, message=message, count=int(rows.sum()), rows=listed)

    if shared.any():
        what = "repeat a long answer that was trained on"
        yield note("long answers in both train and test", shared, what)
    if unseen.any():
        levels = listing([f"{level:g}" for level in np.unique(data.human[unseen])])
        what = f"have a score ({levels}) that their training set lacks"
        yield note("score levels missing from training", unseen, what)
