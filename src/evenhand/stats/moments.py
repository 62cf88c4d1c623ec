"""The means, variances and covariance of the two scores, within groups and items."""

from dataclasses import dataclass

import numpy as np

from evenhand.data.arrays import Floats, quotient, ratio


@dataclass(frozen=True)
class WithinGroups:
    """Scores are in their item's human SDs. A difference between groups moves none of these."""

    scores: Floats  # item × level
    sizes: Floats  # group × item
    margins: Floats  # item × (human, machine) × level
    means: Floats  # group × item × (human, machine)
    covariance: Floats  # of the human score and the machine's, 2 × 2
    within_share: float  # of the human scores' variance within items

    @classmethod
    def of(cls, counts: Floats, levels: Floats, unit: Floats) -> "WithinGroups":
        """From counts by group × item × human level × machine level."""
        scores = np.nan_to_num(unit, nan=1)[:, None] * (levels - levels[0])
        margins = np.stack([counts.sum(3), counts.sum(2)], 2)
        sizes = margins[:, :, 0].sum(-1)
        means = ratio((margins * scores[:, None]).sum(-1), sizes[..., None], 0)
        away = scores[:, None] - means[..., None]
        squares = (margins * away**2).sum((0, 1, 3))
        product = (away[:, :, :1] @ counts @ away[:, :, 1, :, None]).sum()
        freedom = max(sizes.sum() - np.count_nonzero(sizes), 1)
        covariance = np.array([[squares[0], product], [product, squares[1]]]).round(9) / freedom
        total = np.isfinite(unit).all()  # which is 1 where the human scores vary at all
        share = min(float(covariance[0, 0]), 1) * total
        return cls(scores, sizes, margins.sum(0), means, covariance, share)

    @property
    def correlation(self) -> float:
        """Pearson's r, or 0 if that is negative or undefined."""
        (human, product), (_, machine) = self.covariance.tolist()
        return min(max(quotient(product, (human * machine) ** 0.5, 0), 0), 1)

    @property
    def slope(self) -> float:
        """Of the machine's score on the human score."""
        return quotient(self.covariance[0, 1], self.covariance[0, 0], 0)

    @property
    def standardised(self) -> Floats:
        """Each level as a z-score within its item, (human, machine) × item × level."""
        centre = (self.sizes[..., None] * self.means).sum(0) / self.sizes.sum(0)[:, None]
        sd = np.sqrt(np.diag(self.covariance))
        return ratio(self.scores - centre.T[..., None], sd[:, None, None], 0)
