"""From the arguments of `evenhand.audit` to responses.

Great Expectations takes seconds to load, and this call takes milliseconds. So the scales are asked
directly, and a fault is an error that gives positions from 0.
"""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evenhand.data import labels
from evenhand.data.arrays import Bools, Floats, Ints
from evenhand.data.bounds import within
from evenhand.data.errors import InputError
from evenhand.data.labels import Labels
from evenhand.data.ratings import independent_ratings
from evenhand.data.responses import Origin, Responses
from evenhand.data.scale import Scale, Scales, number
from evenhand.data.text import count, listing

REQUIRED = ("human", "machine", "group")


def _array(values: Any, name: str) -> NDArray[Any]:
    """A flat array that the caller does not share, with None for whatever is missing."""
    if isinstance(values, str | bytes | Mapping | set) or not hasattr(values, "__iter__"):
        raise InputError(f"{name} must be a list, an array or a Series.")
    if hasattr(values, "columns"):
        if len(values.columns) != 1:
            raise InputError(
                f"{name} is a DataFrame with {len(values.columns)} columns. Pass one of them, or "
                "the whole DataFrame to evenhand.evaluate."
            )
        values = values.iloc[:, 0] if hasattr(values, "iloc") else values
    if np.ma.isMaskedArray(values):
        values = values.tolist()
    elif hasattr(values, "to_numpy") and hasattr(values, "isna"):
        plain = isinstance(values.dtype, np.dtype) and values.dtype.kind in "fiub"
        values = values.to_numpy() if plain else values.to_numpy(object, na_value=None)
    array = np.array(values) if hasattr(values, "__array__") else np.fromiter(values, object)
    if array.ndim != 1 and array.shape[1:] != (1,):
        raise InputError(f"{name} must have one dimension.")
    return array.ravel()


def _labels(array: NDArray[Any], name: str) -> Labels:
    found: dict[Any, int] = {}
    try:
        codes = np.array([found.setdefault(cell, len(found)) for cell in array.tolist()], np.int32)
    except TypeError:
        raise InputError(
            f"{name} must have one dimension, with a number or text in each place."
        ) from None
    names = ("" if cell is None or str(cell) in ("nan", "<NA>") else str(cell) for cell in found)
    return Labels(codes, tuple(names))


def _refuse(wrong: Bools, name: str, problem: str) -> None:
    if len(at := np.flatnonzero(wrong)):
        raise InputError(f"{name} has {count(len(at), 'value')} {problem}, at {listing(at)}.")


def _scores(array: NDArray[Any], name: str, scale: Scale | None) -> Floats:
    numeric = array.dtype.kind in "fiub" or all(isinstance(x, numbers.Real) for x in array)
    if numeric and not (scale and scale.labels):
        return array.astype(float)
    cells = _labels(array, name)
    read = [scale.read(cell) if scale else number(cell) for cell in cells.names]
    unreadable = np.array([each is None for each in read])[cells.codes]
    _refuse(unreadable, name, "that cannot be read (if the scores are labels, pass scale=)")
    return np.array(read, float)[cells.codes]


def _columns(given: Mapping[str, Any]) -> dict[str, NDArray[Any]]:
    given = {name: v for name, v in given.items() if v is not None or name in REQUIRED}
    indexes = [v.index for v in given.values() if hasattr(getattr(v, "index", None), "equals")]
    columns = {name: _array(values, name) for name, values in given.items()}
    lengths = {name: len(values) for name, values in columns.items()}
    if len(set(lengths.values())) > 1 or not lengths["human"]:
        raise InputError(f"Every argument needs one entry for each response; lengths: {lengths}.")
    if any(not index.equals(indexes[0]) for index in indexes):
        raise InputError(
            "The Series have different indexes, so it is unclear how their rows pair. Take them "
            "from one DataFrame, or pass each one's .to_numpy()."
        )
    within("rows", lengths["human"])
    return columns


def _students(array: NDArray[Any]) -> Ints | None:
    known = _labels(array, "student")
    blank = np.array([not name for name in known.names])[known.codes]
    student = np.where(blank, len(array) + np.arange(len(array)), known.codes)
    return student if np.bincount(student).max() > 1 else None


def _ratings(scores: Mapping[str, Floats], item: Ints) -> Floats | None:
    if "human2" not in scores:
        return None
    further = {"human2": scores["human2"]}
    return independent_ratings(scores["human"], scores.get("human1"), further, item, "human")


def from_arrays(given: Mapping[str, Any], by: str, scale: Scale | None) -> Responses:
    """`given` has the three that are required, and perhaps `item`, `student` and two ratings."""
    columns = _columns(given)
    size = len(columns["human"])
    item = Labels(np.zeros(size, np.int32), ("",))
    if "item" in columns:
        item = labels.items(_labels(columns["item"], "item"), "item")
        _refuse(item.codes < 0, "item", "missing")
    read = {
        n: _scores(columns[n], n, scale)
        for n in (*REQUIRED[:2], "human1", "human2")
        if n in columns
    }
    group = labels.groups(_labels(columns["group"], "group"), by)
    student = _students(columns["student"]) if "student" in columns else None
    groups = {by: labels.without_rare(group, labels.unprintable(group, (), student))}
    scales = Scales.of(read["human"], item.codes, [scale] * len(item.names))
    off = "off the scale (if that is a code, use None; if it is a score, pass scale=)"
    _refuse(scales.off(read["human"], item.codes), "human", off)
    _refuse(scales.out_of_bounds(read["machine"], item.codes), "machine", off)
    ratings = _ratings(read, item.codes)
    for name, rating in zip(
        ("human1", "human2"), () if ratings is None else ratings.T, strict=False
    ):
        _refuse(scales.holding(rating, item.codes).off(rating, item.codes), name, off)
    return Responses(
        Origin(np.arange(size)),
        item,
        groups,
        read["human"],
        scales,
        aside=Labels(np.full(size, -1, np.int16), ()),
        machine={"machine": read["machine"]},
        ratings=ratings,
        student=student,
        identified="student" in columns,
    ).complete()
