"""The contracts of the training and test sets."""

from collections.abc import Sequence

import numpy as np

from evenhand.arrays import Bools, Ints
from evenhand.bounds import SHOWN
from evenhand.responses import Contract, Responses
from evenhand.scoring import LONG_ANSWER
from evenhand.splits import Split
from evenhand.text import count, listing

from .suite import Rule, validate

FEWEST_TO_TRAIN = 2


def check_splits(data: Responses, splits: Sequence[Split], by: str, trains: bool) -> list[Contract]:
    """Hold the very splits that the scorers will get to their contracts."""
    size, group = len(data.human), data.groups[by]
    strays, leaked, shared, starved, unseen = (np.zeros(size, bool) for _ in range(5))
    student = np.arange(size) if data.student is None else data.student
    long = None if data.text is None else np.array([len(t) >= LONG_ANSWER for t in data.text.names])
    tested: dict[tuple[bool, str], Ints] = {}
    expected: dict[tuple[bool, str], Bools] = {}
    for split in splits:
        train, test = split.train, split.test
        if split.group is not None:
            strays[train] |= group.codes[train] != split.group
        else:
            starved[test] |= trains and len(train) < FEWEST_TO_TRAIN
            unseen[test] |= trains & ~np.isin(data.human[test], data.human[train])
        leaked[test] |= np.isin(student[test], student[train])
        if data.text is not None and long is not None:
            texts = data.text.codes
            shared[test] |= long[texts[test]] & np.isin(texts[test], texts[train])
        family = (split.joint, split.training)
        tested.setdefault(family, np.zeros(size, np.int16))[test] += 1
        expected.setdefault(family, np.zeros(size, bool))[split.pool] = data.audited[split.pool]
    miscounted = np.any([np.zeros(size, bool), *(tested[f] != expected[f] for f in tested)], axis=0)

    unaudited = np.zeros(size, bool)
    pooled = np.any([np.zeros(size, bool), *expected.values()], axis=0)
    for labels in data.groups.values():
        cell = data.item.codes * (len(labels.names) + 1) + labels.codes + 1
        kept, audited = (np.bincount(cell, rows)[cell] for rows in (data.kept, data.audited))
        chosen = np.isin(
            data.item.codes, np.concatenate([data.item.codes[s.pool[:1]] for s in splits])
        )
        unaudited |= (
            (chosen | pooled) & data.kept & (labels.codes >= 0) & (kept >= SHOWN) & (audited == 0)
        )

    one_model = "Give it more rows, or set one_model = true for the scorer."
    rules = [
        Rule("a group's training set holds only that group", by, strays, "in another group's set"),
        Rule(
            "no student is in both train and test",
            "split",
            leaked,
            "in a test set, from students who are in its training set",
        ),
        Rule("every response is tested once", None, miscounted, "not in exactly one test set"),
        Rule(
            "every group is in the test set",
            "split",
            unaudited,
            "of a group that an item's test set lacks, so it could not be audited",
        ),
        Rule(
            "there is something to train on",
            "split",
            starved,
            "of an item with under 2 rows to train on",
            one_model,
        ),
    ]
    contracts = validate("the splits", rules, data.origin)
    levels = [f"{level:g}" for level in np.unique(data.human[unseen])]
    for name, rows, note in (
        ("long answers in both train and test", shared, "repeat a long answer that was trained on"),
        (
            "score levels missing from training",
            unseen,
            f"have a score ({listing(levels)}) that their training set lacks",
        ),
    ):
        number = int(rows.sum())
        message = (
            f"{count(number, 'test row')} {note}: {data.origin.describe(rows)}." if number else ""
        )
        contracts.append(
            Contract(name, True, message, None, number, tuple(data.origin.row[rows][:100].tolist()))
        )
    return contracts
