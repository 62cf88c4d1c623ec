"""Names for the array types, and the reductions that several modules share."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def ratio(top: Any, bottom: Any, undefined: float = np.nan) -> Floats:
    """Divide, giving `undefined` wherever the divisor is zero."""
    if np.count_nonzero(bottom) == np.size(bottom):
        return np.asarray(np.divide(top, bottom))
    out = np.full(np.broadcast(top, bottom).shape, undefined, float)
    np.divide(top, bottom, out=out, where=np.not_equal(bottom, 0))
    return out


def quotient(top: Any, bottom: Any, undefined: float = np.nan) -> float:
    """`ratio` for two numbers."""
    return float(top) / float(bottom) if bottom else undefined


def tabulate(codes: tuple[Ints, ...], shape: tuple[int, ...], weights: Any = None) -> Floats:
    """Count the rows in each combination of codes."""
    cells = np.ravel_multi_index(codes, shape)
    counts = np.bincount(cells, weights, minlength=int(np.prod(shape)))
    return counts.reshape(shape).astype(float)


def rows_by_code(codes: Ints, count: int) -> list[Ints]:
    """The positions that hold code 0, those that hold code 1, and so on."""
    if count == 1:
        return [np.arange(len(codes))]
    order = np.argsort(codes.astype(np.min_scalar_type(count)), kind="stable")
    return list(np.split(order, np.cumsum(np.bincount(codes, minlength=count))[:-1]))


def distinct(values: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    """Sorted distinct values and each row's code. Quicker than `np.unique` when they are few."""
    if values.dtype.kind == "i" and len(values) and 0 <= values.min() <= values.max() < 1 << 16:
        occurs = np.bincount(values) > 0
        return np.flatnonzero(occurs), (np.cumsum(occurs) - 1)[values]
    found = np.unique(values)
    return found, np.searchsorted(found, values)


def crossed(columns: Sequence[Ints]) -> Ints:
    """A code from 0 for each combination of values, which start from -1."""

    def cross(codes: Ints, column: Ints) -> Ints:
        return distinct(codes * (int(column.max(initial=0)) + 2) + column + 1)[1]

    return reduce(cross, columns, np.zeros(len(columns[0]), np.int64))
