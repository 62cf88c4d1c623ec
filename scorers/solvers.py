"""Ridge regression in its dual form, for several targets at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import linalg

from evenhand.data.arrays import Bools, Floats, Ints, ratio

TOLERANCE, MOST_STEPS = 1e-3, 200


class Solved(NamedTuple):
    """A prediction is the intercept, plus each training row's `dual` times its kernel."""

    dual: Floats  # training row × target
    intercept: Floats
    checked: Ints  # training rows
    unseen: Floats  # their predictions by a model that had not seen them


def _with_intercept(solved: Floats) -> tuple[Floats, Floats]:
    """From the solutions for a column of ones and then for each target."""
    intercept = solved[:, 1:].sum(0) / solved[:, 0].sum()
    return solved[:, 1:] - solved[:, :1] * intercept, intercept


def exactly(kernel: Floats, train: Ints, targets: Floats, penalties: Floats, checks: int) -> Solved:
    """By one Cholesky factorisation, whose last corner gives leave-one-out predictions."""
    n = len(train)
    checked = np.isin(np.arange(n), np.linspace(0, n - 1, min(n, checks)).round())
    order, last = np.lexsort((train, checked)), slice(n - checked.sum(), n)
    system = kernel.take(train[order], 0).take(train[order], 1)
    system.flat[:: n + 1] += penalties[order]
    root = linalg.cholesky(system.T, overwrite_a=True, check_finite=False)
    solved = linalg.cho_solve((root, False), np.c_[np.ones(n), targets[order]], check_finite=False)
    (dual, intercept), ones = _with_intercept(solved), solved[:, 0]
    corner, _ = linalg.lapack.dtrtri(root[last, last])
    leverage = np.einsum("ij,ij->i", corner, corner) - ones[last] ** 2 / ones.sum()
    unseen = targets[order[last]] - dual[last] / np.maximum(leverage, 1e-12)[:, None]
    return Solved(dual[np.argsort(order)], intercept, order[last], unseen)


def _conjugate_gradients(times: Callable[[Floats], Floats], wanted: Floats) -> Floats:
    """Every column at once, as the time goes into passing over the features."""
    found, left, direction = np.zeros_like(wanted), wanted, wanted
    size = start = (left * left).sum(0)
    for _ in range(MOST_STEPS):
        if (size <= TOLERANCE**2 * start).all():
            break
        moved = times(direction)
        step = ratio(size, (direction * moved).sum(0), 0)
        found, left, before = found + step * direction, left - step * moved, size
        direction = left + ratio(size := (left * left).sum(0), before, 0) * direction
    return found


def iteratively(kernel: Callable[[Floats], Floats], targets: Floats, penalties: Floats) -> Solved:
    """In time and memory that are linear in the rows. Every fifth stands in for leave-one-out."""

    def solve(learn: Bools) -> tuple[Floats, Floats]:
        def centred(columns: Floats) -> Floats:  # duals that add up to 0 leave the intercept free
            return np.asarray((columns - columns[learn].mean(0)) * learn[:, None])

        def times(dual: Floats) -> Floats:
            return kernel(dual) + penalties[:, None] * dual

        dual = _conjugate_gradients(lambda dual: centred(times(dual)), centred(targets))
        return dual, (targets - times(dual))[learn].mean(0)

    held = np.arange(len(targets)) % 5 == 4
    dual, intercept = solve(~held)
    return Solved(*solve(np.ones_like(held)), np.flatnonzero(held), kernel(dual)[held] + intercept)
