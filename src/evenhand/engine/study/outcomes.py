"""The study's outcomes, for any training set, on any part or reweighting of the responses."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.data.arrays import Floats, Ints, distinct, ratio
from evenhand.stats import metrics
from evenhand.stats.agreement import units
from evenhand.stats.moments import WithinGroups
from evenhand.stats.null_model import NullModel
from evenhand.stats.reliability import Reliability

NAMES = ("accuracy_gap", "delta_msg", "eo", "qwk")


def outcomes(first: Floats, second: Floats, levels: Floats) -> Floats:
    """Each of `NAMES`, on a new last axis. The accuracy gap is at equal human score."""
    n_a, n_b = first.sum(-1), second.sum(-1)
    weight = ratio(n_a * n_b, n_a + n_b, 0)
    right_a, right_b = (ratio(np.diagonal(t, 0, -2, -1), t.sum(-1), 0) for t in (first, second))
    found = (
        ratio((weight * (right_a - right_b)).sum(-1), weight.sum(-1)),
        metrics.delta_msg(first, second, levels),
        metrics.equalized_odds(first, second),
        metrics.qwk(first + second, levels),
    )
    return np.stack(found, -1)


@dataclass(frozen=True, repr=False)
class Unit:
    """The held-out responses of two groups to one item, or to one fold of it."""

    name: str
    rows: Ints
    second: Ints  # 1 for the second group's responses, 0 for the first's
    human: Floats
    student: Ints

    def tables(
        self, scores: Floats, weights: Floats | None = None
    ) -> tuple[Floats, Floats, Floats]:
        """Both groups' tables and their levels. `weights` is student × resample."""
        from scipy import sparse

        given = scores[self.rows]
        known = ~np.isnan(given)
        levels, codes = distinct(np.r_[self.human[known], given[known]])
        size = max(len(levels), 1)
        human, machine = np.split(codes, 2)
        cells = (self.second[known] * size + human) * size + machine
        if weights is None:
            counts = np.bincount(cells, minlength=2 * size**2).astype(float)
        else:
            entries = (np.ones(len(cells)), (cells, self.student[known]))
            counts = (sparse.csr_array(entries, (2 * size**2, len(weights))) @ weights).T
        counts = counts.reshape(*counts.shape[:-1], 2, size, size)
        return counts[..., 0, :, :], counts[..., 1, :, :], levels if len(levels) else np.zeros(1)

    def outcomes(self, scores: Floats, weights: Floats | None = None) -> Floats:
        """The outcomes of these scores."""
        return outcomes(*self.tables(scores, weights))

    @cached_property
    def sizes(self) -> Ints:
        """How many responses each group has."""
        return np.bincount(self.second, minlength=2)

    def fair_eo(
        self, scores: Floats, known: Reliability, rng: np.random.Generator, draws: int = 1000
    ) -> Floats:
        """The EO of fair scorers as good as this one: the reliabilities that are allowed × draw."""
        first, second, levels = self.tables(scores)
        counts = np.stack([first, second])[:, None]
        moments = WithinGroups.of(counts, levels, units(counts.sum((0, 3)), levels))
        expected = NullModel.of(moments, known).tables(*counts)[:, :, 0]
        sizes = expected.sum(-1, keepdims=True)
        chances = ratio(expected, sizes, 1 / len(levels))
        drawn = rng.multinomial(
            sizes[..., 0].round().astype(int), chances, (draws, *sizes.shape[:-1])
        )
        return metrics.equalized_odds(drawn[:, :, 0] * 1.0, drawn[:, :, 1] * 1.0).T
