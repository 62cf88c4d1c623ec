"""Which groups are compared with which."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from evenhand.data.arrays import Bools, Floats, Ints
from evenhand.data.bounds import TESTED

from .gaps import BATCH_CELLS, Gaps, gaps
from .measures import Measures

REST = "all other"


@dataclass(frozen=True)
class Contrasts:
    """Every pair of testable groups and, with more than two, each group against the rest."""

    names: list[tuple[str, str]]
    first: Bools  # comparison × group
    second: Bools
    students: Ints  # comparison × side

    @classmethod
    def of(cls, names: tuple[str, ...], students: Ints, fewest: int = TESTED) -> "Contrasts":
        """The comparisons among the groups that have at least `fewest` students."""
        alone, tested = np.eye(len(names), dtype=bool), np.flatnonzero(students >= fewest)
        rows = [(names[a], names[b], alone[a], alone[b]) for a, b in combinations(tested, 2)]
        if len(tested) > 2:
            rows += [(names[a], REST, alone[a], ~alone[a] & (students >= fewest)) for a in tested]
        first, second = (
            np.array([row[side] for row in rows], bool).reshape(len(rows), len(names))
            for side in (2, 3)
        )
        sizes = np.stack([first @ students, second @ students], 1)
        return cls([row[:2] for row in rows], first, second, sizes)

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def against_the_rest(self) -> dict[str, tuple[int, int]]:
        """For each tested group, its comparison with everyone else, and the sign of its side."""
        if len(self) == 1:
            return {self.names[0][0]: (0, 1), self.names[0][1]: (0, -1)}
        alone = np.flatnonzero(self.second.sum(1) > 1).tolist()
        return {self.names[at][0]: (at, 1) for at in alone}

    def compare(
        self, counts: Floats, effects: Floats, compare: Callable[[Floats, Floats, Floats], Gaps]
    ) -> Gaps:
        """Call `compare` on both sides' tables and design effects, in batches that fit memory."""
        parts, batch = [], max(1, BATCH_CELLS // counts[0].size)
        flat = counts.reshape(len(counts), -1)
        for start in range(0, len(self), batch):
            sides = self.first[start : start + batch], self.second[start : start + batch]
            inflation = ((sides[0] | sides[1])[:, :, None] * effects).max(1)
            first, second = ((side @ flat).reshape(-1, *counts.shape[1:]) for side in sides)
            parts.append(compare(first, second, inflation))
        return Gaps.join(parts, 0)

    def gaps(self, counts: Floats, effects: Floats, measures: Measures, unit: Floats) -> Gaps:
        """Every comparison's gaps, with no allowance."""
        return self.compare(counts, effects, lambda a, b, e: gaps(a, b, measures, unit, e))
