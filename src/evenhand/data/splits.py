"""Which responses each model trains on, and which it is tested on."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .arrays import Floats, Ints, distinct, ratio
from .labels import NOT_REPORTED, Labels, reported
from .responses import Responses

MIXED = "mixed"
LONG_ANSWER = 80  # characters; two students do not write the same answer of this length by chance
FEWEST_ALONE = 10  # a group with fewer rows to train on gets no model of its own
MOST_WEIGHT = 10


@dataclass(frozen=True, repr=False)
class Split:
    """One model's rows, as positions in the responses."""

    item: str | None
    joint: bool  # one model for all items
    training: str
    pool: Ints  # all the rows that its folds are cut from, in canonical order
    train: Ints
    test: Ints
    fold: int = 0
    repeat: int = 0  # the study repeats everything under further seeds
    group: int | None = None  # the only group that it may train on
    balanced: bool = False
    fair: bool = False


def generator(seed: int, *names: object) -> np.random.Generator:
    """Random numbers that depend on the seed and these names, and not on what else is run."""
    return np.random.default_rng([seed, *(zlib.crc32(str(name).encode()) for name in names)])


def deal(data: Responses, rows: Ints, by: str, hands: int, rng: np.random.Generator) -> Ints:
    """Deal the rows' students into folds, evenly by group and by score."""
    student = np.arange(len(rows)) if data.student is None else data.student[rows]
    _, first, student = np.unique(student, return_index=True, return_inverse=True)
    score = np.bincount(student, data.human[rows]) / np.bincount(student)
    luck = rng.random(len(rows))[first]
    order = np.lexsort((luck, score, data.groups[by].codes[rows[first]]))
    return np.asarray((np.argsort(order) % hands)[student])


def pool(data: Responses, item: str | None) -> Ints:
    """The kept rows of one item, or for None of all."""
    rows = np.arange(len(data.human)) if item is None else data.by_item[item]
    return data.canonical(rows[data.kept[rows]])


def as_is(data: Responses, items: Sequence[str | None]) -> list[Split]:
    """For a scorer that is never trained: nothing to learn from, and every audited row to score."""
    pools = {item: pool(data, item) for item in items}
    return [
        Split(item, False, MIXED, rows, rows[:0], rows[data.audited[rows]])
        for item, rows in pools.items()
    ]


def hold_out(data: Responses, by: str, seed: int, joint: bool) -> Responses:
    """The paper's 80/20 split."""
    test = np.zeros(len(data.human), bool)
    for item in [None] if joint else data.items:
        rows = pool(data, item)
        test[rows] = deal(data, rows, by, 5, generator(seed, item)) == 0
    return replace(data, test=test)


def mixed(
    data: Responses, item: str | None, joint: bool, by: str, folds: int, seed: int, repeat: int = 0
) -> list[Split]:
    """Cross-fitting, or the data's own split."""
    rows = pool(data, item)
    if data.test is None:
        fold = deal(data, rows, by, folds, generator(seed, item, repeat))
    else:
        fold, folds = np.where(data.test[rows], 0, -1), 1
    return [
        Split(item, joint, MIXED, rows, rows[fold != k], rows[fold == k], k, repeat)
        for k in range(folds)
    ]


def alone(data: Responses, by: str, splits: Sequence[Split]) -> Iterator[Split]:
    """Each large enough group's own model, tested on the same responses as the mixed one."""
    labels = data.groups[by]
    for code, name in enumerate(labels.names):
        trains = [split.train[labels.codes[split.train] == code] for split in splits]
        if min(map(len, trains)) >= FEWEST_ALONE and name not in (MIXED, NOT_REPORTED):
            for split, train in zip(splits, trains, strict=True):
                yield replace(split, training=name, train=train, group=code)


def balancing_weights(groups: Labels, scores: Floats) -> Floats:
    """Weights that give every reported group the same total, and the same spread of scores."""
    known, weights = reported(groups.names)[groups.codes], np.ones(len(scores))
    if known.any():
        group, level = distinct(groups.codes[known])[1], distinct(scores[known])[1]
        cell = group * (level.max() + 1) + level
        own = np.bincount(level)[level] / (group.max() + 1) / np.bincount(cell)[cell]
        weights[known] = ratio(own := np.minimum(own, MOST_WEIGHT), own.mean())
    return weights
