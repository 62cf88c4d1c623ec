"""All the gaps that the audits of one case are judged on."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, ratio, tabulate
from .agreement import Agreement
from .contrasts import Contrasts
from .gaps import Gaps, gaps
from .measures import Measures, audit_measures, step_of
from .noise import measured_share, tilts
from .sample import Sample

HUMAN_MSG, MACHINE_MSG, MSG_CHANGE = slice(0, 1), slice(1, 2), slice(2, 3)


@dataclass(frozen=True)
class Evidence:
    """Gaps for a stack of comparisons."""

    matched: Gaps  # at equal human score, by `audit_measures`
    means: Gaps  # the human MSG, the machine MSG, and the change from one to the other in SDs


@dataclass(frozen=True)
class Gauge:
    """Measures pairs of tables by the scale, the SDs and the human noise of one sample."""

    levels: Floats
    unit: Floats
    agreement: Agreement
    noise: float
    refine: tuple[float, float] = (1.5, np.inf)  # the z-values whose p-values have to be precise

    @classmethod
    def of(cls, sample: Sample) -> "Gauge":
        """The gauge for a scored sample."""
        return cls(sample.levels, sample.unit, sample.agreement, _noise(sample))

    @property
    def measures(self) -> Measures:
        """What is compared at equal human score."""
        return audit_measures(tuple(self.levels))

    @property
    def mean_measures(self) -> Measures:
        """What is compared regardless of it: one stratum, whose outcomes are the table's cells."""
        human, machine = np.meshgrid(self.levels, self.levels, indexing="ij")
        values = np.stack([human, machine, machine * self.agreement.sd_ratio - human])
        in_sds, steps = np.array([False, False, True]), np.full(3, step_of(self.levels))
        return Measures(values.reshape(3, 1, -1), np.ones((3, 1), bool), in_sds, steps)

    def matched(self, first: Floats, second: Floats, inflation: Floats) -> Gaps:
        """Gaps at equal human score, with the allowance for the humans' noise."""
        allowed = [self.noise * t for t in tilts(first.sum(-1), second.sum(-1), self.levels)]
        return gaps(first, second, self.measures, self.unit, inflation, allowed, self.refine)

    def means(self, first: Floats, second: Floats, inflation: Floats) -> Gaps:
        """Gaps in mean score."""
        measures = self.mean_measures  # these are judged by their intervals, and not by a tail
        found = gaps(_flat(first), _flat(second), measures, self.unit, inflation, refine=(0, 0))
        # A small group's own variance is a poor guide, so the pooled one is a floor under it.
        return replace(found, se=np.maximum(found.se, found.null_se))

    @property
    def widening(self) -> float:
        """The most by which a scorer that is fair to true ability multiplies the humans' MSG."""
        if not self.agreement.correlation > 0:
            return 1.0
        return max(1.0, float(ratio(self.agreement.machine_var, self.agreement.covariance)))

    def effects(self, sample: Sample) -> tuple[Floats, Floats]:
        """Design effects, group × measure, for `matched` and for `means`."""
        item, human, machine = sample.cells
        cell = (item, np.zeros_like(item), human.astype(np.int32) * len(self.levels) + machine)
        return (
            sample.design_effects(sample.counts, self.measures, sample.cells),
            sample.design_effects(_flat(sample.counts), self.mean_measures, cell),
        )

    def weigh(
        self, counts: Floats, contrasts: Contrasts, effects: tuple[Floats, Floats]
    ) -> Evidence:
        """The evidence on every comparison."""
        return Evidence(
            contrasts.compare(counts, effects[0], self.matched),
            contrasts.compare(counts, effects[1], self.means),
        )


def _flat(tables: Floats) -> Floats:
    return tables.reshape(*tables.shape[:2], 1, -1)


def rater_agreement(sample: Sample) -> Agreement | None:
    """Of the second human rating with the first, where there are both."""
    if sample.raters is None or not (both := ~np.isnan(sample.raters[:, 0])).any():
        return None
    scores = sample.human[both], sample.raters[both, 0]
    levels = np.union1d(*scores)
    codes = (sample.cells[0][both], *(np.searchsorted(levels, s) for s in scores))
    table = tabulate(codes, (len(sample.unit), len(levels), len(levels)))
    return Agreement(table, levels, sample.unit)


def _noise(sample: Sample) -> float:
    if (humans := rater_agreement(sample)) is None:
        return 1.0
    machine = sample.agreement
    return measured_share(humans.correlation, humans.n, machine.correlation, machine.sd_ratio)
