"""How to spend a budget of human ratings so that the most groups can be cleared.

A cell is one combination of groups, and all of its responses have the same chance of being rated.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from evenhand.data.arrays import Bools, Floats, Ints, ratio
from evenhand.data.bounds import JUDGED

from .reliability import FEWEST_PAIRS

MARGIN = float(ndtri(0.95) + ndtri(0.9))  # SEs: a fair scorer is cleared on both sides 4 times in 5
MACHINE = 0.85  # the reliability that is assumed of the machine
EVEN_SHARE = 0.15  # of the budget is spread in proportion, which bounds the weights
SECOND_SHARES = (0.05, 0.1, 0.15, 0.2, 0.3, 0.4)  # of the budget, to try for second ratings
STEPS = 60


class Allocation(NamedTuple):
    """How many of each cell to rate, how many of those twice, and what each group can rule out."""

    first: Ints
    second: int
    rules_out: Floats


@dataclass(frozen=True, repr=False)
class Population:
    """The scored responses. Each array but `sizes` has a row for each group of each attribute."""

    sizes: Ints  # of the cells
    members: Bools  # group × cell
    others: Bools  # group × group: those that it is compared with
    apart: Floats  # its mean machine score less theirs, in SDs
    reliability: float  # of the human scores
    declared: bool

    @cached_property
    def _squares(self) -> Floats:
        """Group × cell: the square of its weight in that group's mean less the others'."""
        own = self.members * self.sizes * 1.0
        inside, outside = (ratio(x, x.sum(1, keepdims=True), 0) for x in (own, self.others @ own))
        return (inside - outside) ** 2

    def rules_out(self, first: Floats | Ints, second: int) -> Floats:
        """The true shift that each group of a fair scorer would be cleared of, 4 times in 5."""
        r2, factor = self.reliability * MACHINE, 1 / self.reliability
        spread = self._squares @ (1 / np.maximum(first, 1e-9))
        variance = (1 + r2 * factor * (factor - 2)) * spread
        slope = np.sqrt(r2 * (self.apart**2 + spread))  # of the shift, on the raters' unreliability
        if second:  # as in equation (17) of docs/methods.md
            unexplained = 1 - r2 - (self.reliability - r2) ** 2 / (1 - r2)
            per_pair = unexplained * (1 / r2 - 2 * factor + factor**2) * factor**2
            found = MARGIN * np.sqrt(variance + slope**2 * per_pair / second)
        else:
            doubt = 0.03 * factor**2 if self.declared else max(factor - 1, 1 / r2 - factor)
            found = MARGIN * np.sqrt(variance) + slope * doubt
        return np.where((self.members @ first >= JUDGED) & self.others.any(1), found, np.inf)

    def _spread(self, wish: Floats, budget: int) -> Floats:
        """In proportion to the wish, with at least one of each cell and at most all."""
        wish = (1 - EVEN_SHARE) * wish / wish.sum() + EVEN_SHARE * self.sizes / self.sizes.sum()
        low, high = 0.0, float((self.sizes / wish).max())
        for _ in range(50):
            scale = (low + high) / 2
            over = np.clip(scale * wish, 1, self.sizes).sum() > budget
            low, high = (low, scale) if over else (scale, high)
        return np.asarray(np.clip(low * wish, 1, self.sizes))

    def _for(self, wanted: Bools, budget: int, second: int) -> Allocation:
        """Neyman's allocation, with more weight each step on the groups that are doing worst."""
        need = wanted.astype(float)
        for _ in range(STEPS):
            first = self._spread(np.sqrt(need @ self._squares) + 1e-12, budget - second)
            sizes = np.minimum(self.rules_out(first, second), 10)
            need = np.maximum(need * (sizes / sizes[wanted].max()) ** 2, 1e-9) * wanted
            need /= need.sum()
        whole = np.floor(first + 1e-6).astype(int)
        spare = min(budget - second, self.sizes.sum()) - whole.sum()
        nearest = np.argsort(np.where(whole < self.sizes, whole - first, 1), kind="stable")
        whole[nearest[:spare]] += 1
        second = min(second, int(whole.sum()))
        return Allocation(whole, second, self.rules_out(whole, second))

    def allocate(self, budget: int, ruled_out: float, required: Bools) -> Allocation:
        """For as many groups as can be cleared, the largest first. The `required` always count."""
        shares = () if self.declared else SECOND_SHARES
        seconds = {0, *(n for share in shares if (n := round(share * budget)) >= FEWEST_PAIRS)}
        seconds = {n for n in seconds if budget - n >= len(self.sizes)}
        order = np.lexsort((-(self.members @ self.sizes), ~required))

        def best(count: int) -> tuple[float, Allocation]:
            wanted = np.isin(np.arange(len(order)), order[:count])
            each = (self._for(wanted, budget, second) for second in sorted(seconds))
            return min(((a.rules_out[wanted].max(), a) for a in each), key=lambda x: x[0])

        low, high = int(required.sum()), len(order)
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (middle, high) if best(middle)[0] <= ruled_out else (low, middle - 1)
        return best(low)[1]
