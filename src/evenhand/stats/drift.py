"""How each group's mean has moved since the first periods, within items."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evenhand.data.arrays import Bools, Floats, Ints, ratio, tabulate
from evenhand.data.bounds import JUDGED, SHOWN

ENOUGH = 100  # responses, until which an item's baseline goes on


class Drift(NamedTuple):
    """Each is (all items, then each item) × group, and NaN where there are too few responses."""

    estimate: Floats
    se: Floats


@dataclass(frozen=True, repr=False)
class Series:
    """Running totals of a value: (count, sum, sum of squares) × period × item × group."""

    totals: Floats
    baseline: int  # how many of the first periods the later ones are compared with
    in_sds: bool  # of the baseline's values on each item; otherwise the values are 0 and 1
    inflation: float = 1.0  # the design effect of students who gave several responses
    # Period × (all items, then each item) × group, where these are fewer than the responses.
    students: Floats | None = None

    @staticmethod
    def running(cells: tuple[Ints, ...], shape: tuple[int, ...], values: Floats) -> Floats:
        """The totals of these values. `cells` has each one's period, item and group."""
        sums = np.array([tabulate(cells, shape, each) for each in (None, values, values**2)])
        return np.pad(sums.cumsum(1), [(0, 0), (1, 0), (0, 0), (0, 0)])

    def means(self, start: int, stop: int) -> Floats:
        """Each group's over these periods and all items."""
        n, total, _ = (self.totals[:, stop] - self.totals[:, start]).sum(1)
        return ratio(total, n)

    @cached_property
    def ends(self) -> Ints:
        """The period after each item's baseline, which starts when that item does."""
        sizes = self.totals[0, 1:].sum(-1)
        ends = np.maximum((sizes > 0).argmax(0) + self.baseline, (sizes >= ENOUGH).argmax(0) + 1)
        return np.asarray(np.minimum(ends, max(len(sizes) - 1, 1)))

    def between(self, low: Ints | int, high: Ints | int) -> Floats:
        """The totals of these periods, which may differ by item."""
        items = np.arange(self.totals.shape[2])
        return self.totals[:, high, items] - self.totals[:, low, items]

    def since(self, start: int) -> Drift:
        """To all periods from this one on, or from the end of an item's baseline."""
        return self.drift(np.maximum(start, self.ends), self.totals.shape[1] - 1)

    def _has_students(self, low: Ints | int, high: Ints | int) -> Bools | bool:
        """Whether enough can be shown, if all these periods have the same ones."""
        if self.students is None:
            return True
        low, high, _ = np.broadcast_arrays(low, high, self.ends)
        period = np.arange(len(self.students))[:, None]
        inside = (period >= np.r_[low.min(), low]) & (period < np.r_[high.max(), high])
        return np.asarray(((self.students >= SHOWN) & inside[..., None]).any(0))

    def drift(self, start: Ints | int, stop: int, before: tuple[int, int] | None = None) -> Drift:
        """To these periods, from those `before` or else from the baseline.

        Items count by how well each one measures it.
        """
        spans = (before or (0, self.ends), (start, stop))
        first, later = (self.between(*span) for span in spans)
        both = np.stack([first, later], 1)
        n, mean = both[0], ratio(both[1], both[0], 0)
        squares = np.maximum(both[2] - n * mean**2, 0)
        size, total, square = first.sum(-1, keepdims=True)
        sd = np.sqrt(np.maximum(ratio(square, size, 0) - ratio(total, size, 0) ** 2, 0))
        unit = ratio(1, sd.round(6), 0) * (size >= JUDGED) if self.in_sds else np.ones_like(sd)
        weight = ratio(n.prod(0), n.sum(0), 0) * (unit > 0)
        # A rare event's own variance is a poor guide to chance, and so is the pooled one.
        pooled = ratio(both[2].sum(0) - ratio(both[1].sum(0) ** 2, n.sum(0), 0), n.sum(0) - 1, 0)
        own = ratio(squares, n * (n - 1), 0).sum(0)
        variance = np.maximum(ratio(pooled, weight, 0), own) * unit**2 * self.inflation

        def with_all(each: Floats) -> Floats:
            return np.concatenate([each.sum(-2, keepdims=True), each], -2)

        enough = with_all(n * (weight > 0)).min(0) >= JUDGED
        enough &= self._has_students(*spans[0]) & self._has_students(*spans[1])
        whole = np.where(enough, with_all(weight), np.nan)
        moved = with_all(weight * (mean[1] - mean[0]) * unit)
        return Drift(moved / whole, np.sqrt(with_all(weight**2 * variance)) / whole)
