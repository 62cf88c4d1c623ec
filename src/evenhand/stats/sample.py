"""The responses of one case, and their reduction to a table of counts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evenhand.data.arrays import Bools, Floats, Ints, distinct, ratio, tabulate
from evenhand.data.bounds import within
from evenhand.data.labels import reported
from evenhand.data.responses import Responses

from . import metrics
from .agreement import AgreementMoments, units
from .measures import Measures
from .moments import WithinGroups

PER_RESPONSE = (
    "group",
    "item",
    "human",
    "machine",
    "raw",
    "student",
    "ratings",
    "period",
    "weight",
)


@dataclass(frozen=True, repr=False)
class Sample:
    """One array entry per response. Items, groups and students are codes from 0."""

    names: tuple[str, ...]  # of the groups
    group: Ints
    item: Ints
    human: Floats
    machine: Floats  # on the scale; NaN where the scorer gave none
    raw: Floats  # the machine's scores before rounding
    student: Ints | None = None  # None when every response is from another student
    ratings: Floats | None = None  # two or more independent human ratings, response × rater
    among: Floats | None = None  # levels to lay the tables out on, if not just those that occur
    identified: bool = True  # whether the data says which responses are one student's
    period: Ints | None = None
    weight: Floats | None = None  # for how many responses each stands

    @classmethod
    def of(cls, data: Responses, rows: Ints, by: str, placed: Any, raw: Floats) -> "Sample":
        """These rows of the data, with a scorer's rounded and unrounded scores."""
        group = data.groups[by]
        columns = (group.codes, data.item.codes, data.human, placed, raw)
        more = data.identified, data.period.codes if data.period else None, data.weight
        return cls(group.names, *columns, data.student, data.ratings, None, *more).take(rows)

    def take(self, rows: Ints | Bools) -> "Sample":
        """The same sample with only these responses."""
        columns: dict[str, Any] = {name: getattr(self, name) for name in PER_RESPONSE}
        taken = {name: each[rows] for name, each in columns.items() if each is not None}
        return Sample(self.names, identified=self.identified, **taken)

    def during(self, start: int, stop: float = np.inf) -> "Sample":
        """The responses of these periods."""
        assert self.period is not None
        return self.take(np.flatnonzero((self.period >= start) & (self.period < stop)))

    @cached_property
    def scored(self) -> "Sample":
        """The responses that got a machine score."""
        missing = np.isnan(self.machine)
        return self.take(~missing) if missing.any() else self

    @cached_property
    def responses(self) -> Ints:
        """How many responses each group gave."""
        return np.bincount(self.group, minlength=len(self.names))

    @cached_property
    def students(self) -> Ints:
        """How many students each group has."""
        if self.student is None:
            return self.responses
        return np.bincount(self._clusters[0], minlength=len(self.names))

    @cached_property
    def fewest(self) -> Ints:
        """The fewest that the data allows: without ids, all items may have the same students."""
        if self.identified or not len(self.item) or self.item.min() == self.item.max():
            return self.students
        shape = (len(self.names), int(self.item.max()) + 1)
        return np.asarray(tabulate((self.group, self.item), shape).max(1), int)

    @cached_property
    def reported(self) -> Bools:
        """All groups but that of the students who have none."""
        return reported(self.names)

    @cached_property
    def _clusters(self) -> tuple[Ints, Ints]:
        """Each student's group, and each response's student."""
        assert self.student is not None
        key = self.student.astype(np.int64) * len(self.names) + self.group
        found, cluster = np.unique(key, return_inverse=True)
        return found % len(self.names), cluster

    @cached_property
    def clustered(self) -> bool:
        """Whether any student gave more than one of the responses."""
        return bool(self.students.sum() < len(self.group))

    @cached_property
    def levels(self) -> Floats:
        """Every score that either side gave. This and what follows need a `scored` sample."""
        if self.among is not None:
            return self.among
        return np.union1d(np.unique(self.human), np.unique(self.machine))

    @cached_property
    def cells(self) -> tuple[Ints, Ints, Ints]:
        """Each response's item, human level and machine level."""
        human, machine = (
            np.searchsorted(self.levels, scores).astype(np.int16)
            for scores in (self.human, self.machine)
        )
        return distinct(self.item)[1].astype(np.int16), human, machine

    def count(self, outcome: Ints, outcomes: int) -> Floats:
        """Count the responses by group × item × human level × some outcome."""
        item, human, _ = self.cells
        shape = (len(self.names), int(item.max(initial=0)) + 1, len(self.levels), outcomes)
        within("table cells (items × groups × levels²)", int(np.prod(shape)))
        return tabulate((self.group, item, human, outcome), shape, self._effective(self.group))

    def _effective(self, stratum: Ints) -> Floats | None:
        """Weights that add up, in each stratum, to the unweighted sample that is as precise."""
        if self.weight is None:
            return None
        kish = ratio(np.bincount(stratum, self.weight), np.bincount(stratum, self.weight**2), 0)
        return (self.weight * kish[stratum]).round(12)

    @cached_property
    def totals(self) -> Floats:
        """Item × human level × machine level, with each group in its share of all responses."""
        if self.weight is None:
            return np.asarray(self.counts.sum(0))
        return tabulate(self.cells, self.counts.shape[1:], self._effective(0 * self.group))

    @cached_property
    def shares(self) -> Floats:
        """Each response's weight, with a mean of 1."""
        return np.ones(len(self.group)) if self.weight is None else self.weight / self.weight.mean()

    @cached_property
    def counts(self) -> Floats:
        """Group × item × human level × machine level."""
        return self.count(self.cells[2], len(self.levels))

    @cached_property
    def tables(self) -> Floats:
        """Group × human level × machine level."""
        return np.asarray(self.counts.sum(1))

    @cached_property
    def unit(self) -> Floats:
        """One over each item's human SD."""
        return units(self.totals.sum(2), self.levels)

    @cached_property
    def item_scale(self) -> tuple[Floats, Floats]:
        """Each item's origin and unit, so that items can be pooled for agreement.

        Scores are measured from their item's mean human score, in its human SDs. A scorer then
        gets no credit for knowing which items are hard. A lone item keeps its own points.
        """
        human = self.totals.sum(2)
        if len(human) == 1:
            return np.zeros(1), np.ones(1)
        return human @ self.levels / human.sum(1), np.nan_to_num(self.unit, nan=1)

    @cached_property
    def item_scores(self) -> Floats:
        """What each level is worth on that scale, item × level."""
        origin, unit = self.item_scale
        return (self.levels - origin[:, None]) * unit[:, None]

    def qwk(self, group: int | None = None) -> Floats:
        """The QWK within items, of one group or of everyone."""
        counts = self.totals if group is None else self.counts[group]
        return metrics.pooled_qwk(counts, self.item_scores)

    @cached_property
    def agreement(self) -> AgreementMoments:
        """Of the machine with the humans."""
        return AgreementMoments(self.totals, self.levels, self.unit)

    @cached_property
    def within(self) -> WithinGroups:
        """The two scores' moments within groups and items."""
        return WithinGroups.of(self.counts, self.levels, self.unit)

    def design_effect(self, residual: Floats) -> float:
        """By how much students who repeat inflate the variance of a sum of these residuals."""
        if not self.clustered:
            return 1.0
        by_student = np.bincount(self._clusters[1], residual)
        effect = ratio(by_student @ by_student, round(float(residual @ residual), 12), 1)
        return round(float(np.fmax(effect, 1)), 6)  # rounded, as sums depend on the rows' order

    def design_effects(self, counts: Floats, measures: Measures, cell: tuple[Ints, ...]) -> Floats:
        """The design effect of each measure on these counts, group × measure.

        The correlation within students comes from all groups, and each group's effect from how
        many responses its own students gave.
        """
        if not self.clustered:
            return np.ones((len(self.names), len(measures.values)))
        table = counts.sum(0)
        flat = np.ravel_multi_index(cell, table.shape)
        effects = []
        for values, strata, in_sds in zip(
            measures.values, measures.strata, measures.in_sds, strict=True
        ):
            residual = values - ratio((table * values).sum(-1), table.sum(-1), 0)[..., None]
            residual = residual * strata[:, None] * (self.unit[:, None, None] if in_sds else 1)
            effects.append(self.design_effect(residual.ravel()[flat]))
        group, cluster = self._clusters
        sizes = np.bincount(cluster)
        others = np.bincount(group, sizes * (sizes - 1), len(self.names))
        relative = ratio(others, self.responses, 0) / (others.sum() / len(cluster))
        return np.asarray(1 + np.outer(relative, np.array(effects) - 1))
