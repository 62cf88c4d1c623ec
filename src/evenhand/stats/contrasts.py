"""Which groups are compared with which."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from evenhand.data.arrays import Bools, Floats, Ints, ratio, tabulate
from evenhand.data.bounds import PAIRED, TESTED
from evenhand.data.labels import MAIN_GENDERS, reported

from .gaps import BATCH_CELLS, Gaps, gaps
from .measures import Measures
from .sample import Sample

REST = "all other"


@dataclass(frozen=True)
class Contrasts:
    """Every pair of the larger groups and, with more than two, each group against the rest.

    Students with no reported group are a mix of the others, so they are compared only with all.
    """

    names: list[tuple[str, str]]
    first: Bools  # comparison × group
    second: Bools
    students: Ints  # comparison × side
    fewest: Ints  # the same, if all items have the same students as far as that is possible
    against_the_rest: dict[str, tuple[int, int]]  # each group's comparison, and its side's sign
    # Under sampling weights: each group's effective size, and the responses that it stands for.
    sampled: tuple[Floats, Floats] | None = None

    @classmethod
    def of(
        cls, names: tuple[str, ...], students: Ints, least: int = TESTED, fewest: Ints | None = None
    ) -> "Contrasts":
        """The comparisons among the groups that have at least so many students."""
        alone, known = np.eye(len(names), dtype=bool), reported(names)
        tested = np.flatnonzero(known & (students >= least)).tolist()
        first_in_line = sorted(tested, key=lambda g: (names[g] not in MAIN_GENDERS, -students[g]))
        pairs = combinations(sorted(first_in_line[:PAIRED]), 2)
        rows = [(names[a], names[b], alone[a], alone[b]) for a, b in pairs]
        rest = {rows[0][0]: (0, 1), rows[0][1]: (0, -1)} if len(tested) == 2 else {}
        unreported = np.flatnonzero(~known & (students >= least)).tolist() if tested else []
        for code in tested * (len(tested) > 2) + unreported:
            rest[names[code]] = (len(rows), 1)
            rows.append((names[code], REST, alone[code], known & ~alone[code]))
        first, second = (
            np.array([row[side] for row in rows], bool).reshape(len(rows), len(names))
            for side in (2, 3)
        )
        sizes = (
            np.stack([first @ each, second @ each], 1)
            for each in (students, students if fewest is None else fewest)
        )
        return cls([row[:2] for row in rows], first, second, next(sizes), next(sizes), rest)

    @classmethod
    def among(cls, sample: Sample) -> "Contrasts":
        """Those of a sample."""
        found = cls.of(sample.names, sample.students, TESTED, sample.fewest)
        if sample.weight is None:
            return found
        total, squares = (
            tabulate((sample.group,), (len(sample.names),), sample.weight**n) for n in (1, 2)
        )
        return replace(found, sampled=(ratio(total**2, squares, 0), total))

    def mix(self, side: Bools) -> Floats:
        """What each group's table counts for on a side, however heavily it was sampled."""
        if self.sampled is None:
            return side.astype(float)
        effective, total = self.sampled
        each = side * ratio(total, effective, 0)
        return (each * ratio(side @ total, each @ total, 0)[..., None]).round(12)

    def __len__(self) -> int:
        return len(self.names)

    def compare(
        self, counts: Floats, effects: Floats, compare: Callable[[Floats, Floats, Floats], Gaps]
    ) -> Gaps:
        """Call `compare` on both sides' tables and design effects, in batches that fit memory."""
        parts, batch = [], max(1, BATCH_CELLS // counts[0].size)
        flat = counts.reshape(len(counts), -1)
        for start in range(0, len(self), batch):
            sides = self.first[start : start + batch], self.second[start : start + batch]
            inflation = ((sides[0] | sides[1])[:, :, None] * effects).max(1)
            first, second = (
                (self.mix(side) @ flat).reshape(-1, *counts.shape[1:]) for side in sides
            )
            parts.append(compare(first, second, inflation))
        return Gaps.join(parts, 0)

    def gaps(self, counts: Floats, effects: Floats, measures: Measures, unit: Floats) -> Gaps:
        """Every comparison's gaps, with no allowance."""
        return self.compare(counts, effects, lambda a, b, e: gaps(a, b, measures, unit, e))
