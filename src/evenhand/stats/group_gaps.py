"""All the gaps between groups that the audits of one case are judged on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evenhand.data.arrays import Floats

from .agreement import AgreementMoments
from .contrasts import Contrasts
from .gaps import Gaps, gaps
from .measures import Measures, audit_measures, step_of
from .null_model import NullModel
from .reliability import Reliability
from .sample import Sample


class DesignEffects(NamedTuple):
    """By how much students who gave several responses inflate variances, group × measure."""

    matched: Floats
    means: Floats


@dataclass(frozen=True)
class GapEstimator:
    """Compares pairs of count tables, by the scale, the SDs and the raters' noise of one sample."""

    levels: Floats
    unit: Floats
    agreement: AgreementMoments
    null: NullModel
    refine: tuple[float, float] = (1.5, np.inf)  # the z-values whose p-values have to be precise

    @classmethod
    def of(cls, sample: Sample, reliability: Reliability) -> "GapEstimator":
        """The estimator for a scored sample."""
        null = NullModel.of(sample.within, reliability)
        return cls(sample.levels, sample.unit, sample.agreement, null)

    @property
    def measures(self) -> Measures:
        """What is compared at equal human score."""
        return audit_measures(tuple(self.levels))

    @cached_property
    def mean_measures(self) -> Measures:
        """What is compared regardless of it: one stratum, whose outcomes are the table's cells."""
        size = len(self.levels)
        human, machine = np.repeat(self.levels, size), np.tile(self.levels, size)
        values = np.array([human, machine, machine * self.agreement.sd_ratio - human])
        in_sds, steps = np.array([False, False, True]), np.full(3, step_of(self.levels))
        names = ("human_msg", "msg", "msg_change")
        return Measures(names, values[:, None], np.ones((3, 1), bool), in_sds, steps)

    def matched(
        self, first: Floats, second: Floats, inflation: Floats, error: Floats | None = None
    ) -> Gaps:
        """Gaps at equal human score, against those of a fair scorer.

        For a simulation, `error` is how far off the null model's factor is in each comparison.
        """
        tables = (first, second, self.measures, self.unit, inflation)
        fair = self.null.gaps(*tables)
        if error is not None:
            moved = fair.sensitivity * error[:, None] * self.measures.in_sds
            fair = fair._replace(gaps=fair.gaps + moved[..., None])
        return gaps(*tables, fair, self.refine)

    def means(self, first: Floats, second: Floats, inflation: Floats) -> Gaps:
        """The humans' MSG, the machine's, and the change from one to the other in SDs."""
        measures = self.mean_measures  # these are judged by their intervals, and not by a tail
        found = gaps(_flat(first), _flat(second), measures, self.unit, inflation, refine=(0, 0))
        # A small group's own variance is a poor guide, so the pooled one is a floor under it.
        return replace(found, se=np.maximum(found.se, found.null_se))

    def design_effects(self, sample: Sample) -> DesignEffects:
        """Those of this sample."""
        item, human, machine = sample.cells
        cell = (item, np.zeros_like(item), human.astype(np.int32) * len(self.levels) + machine)
        return DesignEffects(
            sample.design_effects(sample.counts, self.measures, sample.cells),
            sample.design_effects(_flat(sample.counts), self.mean_measures, cell),
        )

    def gaps(self, counts: Floats, contrasts: Contrasts, effects: DesignEffects) -> Gaps:
        """Every measure's gaps, for every comparison."""
        matched = contrasts.compare(counts, effects.matched, self.matched)
        return Gaps.join([matched, contrasts.compare(counts, effects.means, self.means)], 1)


def _flat(tables: Floats) -> Floats:
    return tables.reshape(*tables.shape[:2], 1, -1)
