"""From cells of text to scores, students and the sides of a split."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.data.arrays import Bools, Floats, Ints
from evenhand.data.bounds import within
from evenhand.data.errors import InputError
from evenhand.data.files import LINE_END
from evenhand.data.labels import Labels, fold, refuse_misspelt_values
from evenhand.data.scale import Scale, number

from .table import as_labels, encode

SET_ASIDE = "set aside"
TRAIN_SIDES = ("train", "training", "dev", "val", "valid", "validation")
TEST_SIDES = ("test", "testing", "eval", "evaluation", "holdout")
LONGEST_SCORE = 100  # characters


@dataclass(frozen=True, repr=False)
class ScoreColumn:
    """A column of scores, NaN where there is none."""

    values: Floats
    unreadable: Bools
    coded: Bools  # a condition code that sets the response aside


def read_scores(
    column: Any, item: Ints, declared: Sequence[Scale | None], codes: Mapping[str, str]
) -> ScoreColumn:
    """Read each distinct cell once, by the condition codes and then by its item's labels."""
    which, cells = encode(column)
    plain = pc.match_substring_regex(cells, r"^-?\d{1,15}(\.\d+)?$")
    numbers = pc.if_else(plain, cells, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    meanings = {fold(code): meaning for code, meaning in codes.items()}
    numeric_codes = np.array([number(code) for code in meanings], float)
    readers = list(dict.fromkeys(scale if scale and scale.labels else None for scale in declared))
    values, state = (
        np.tile(numbers, (len(readers), 1)),
        np.zeros((len(readers), len(cells)), np.int8),
    )
    for row, scale in enumerate(readers):
        by_hand = np.isnan(numbers) | np.isin(numbers, numeric_codes) | (scale is not None)
        texts = pc.utf8_slice_codeunits(cells.filter(by_hand), 0, LONGEST_SCORE).to_pylist()
        for at, text in zip(np.flatnonzero(by_hand), texts, strict=True):
            meaning = meanings.get(fold(text), text)
            score = scale.read(meaning) if scale else number(meaning)
            aside = fold(text) in meanings and fold(meaning) == SET_ASIDE
            if score is None and not aside and fold(text) in meanings:
                raise InputError(f"In [codes], {meaning!r} is neither a score nor {SET_ASIDE!r}.")
            values[row, at] = np.nan if score is None else score
            state[row, at] = 2 if aside else score is None
    labelled = [readers.index(scale if scale and scale.labels else None) for scale in declared]
    reader = np.array(labelled, np.int16)[item] if len(readers) > 1 else 0
    states = state[reader, which]
    return ScoreColumn(values[reader, which], states == 1, states == 2)


def read_answers(column: Any, row: Callable[[int], object]) -> tuple[Any, Ints]:
    """The answers and their lengths. However a file ends its lines, a scorer reads the same."""
    column = pc.replace_substring_regex(column, LINE_END, "\n")
    lengths = pc.utf8_length(column).to_numpy()
    within("characters in one answer", int(lengths.max()), f"Row {row(int(lengths.argmax()))}")
    return column, lengths


def tidy_ids(column: Any) -> Any:
    """Without stray spaces, or the ".0" that a whole number gets in a column with blanks."""
    column = pc.utf8_trim_whitespace(column)
    if pc.any(pc.ends_with(column, ".0")).as_py():
        return pc.replace_substring_regex(column, r"^(\d+)\.0$", r"\1")
    return column


def read_ids(column: Any, ordered: bool) -> Ints:
    """A code for each id, so that `007` and `7` differ. A blank id is like no other."""
    column = tidy_ids(column)
    codes, cells = encode(column, ordered)
    blank = pc.equal(column, "").to_numpy()
    return np.where(blank, len(cells) + np.cumsum(blank, dtype=np.int32), codes)


def matches(column: Any, values: Sequence[str], what: str) -> Bools:
    """Which cells hold one of the values, however it is typed."""
    labels, wanted = as_labels(column), {fold(value) for value in values}
    refuse_misspelt_values(values, labels, what)
    return np.array([fold(name) in wanted for name in labels.names], bool)[labels.codes]


def read_sides(column: Any) -> Labels:
    """The side of a split that each cell names, however it is typed."""
    labels = as_labels(column)
    return labels.renamed([fold(name) for name in labels.names])


def read_covariate(column: Any) -> Any:
    """Numbers if the column has only those, or else a code for each category."""
    labels = as_labels(column)
    numbers = [number(name) for name in labels.names]
    if None in numbers:
        return labels.renamed([fold(name) for name in labels.names]).codes
    return np.array(numbers, float)[labels.codes]
