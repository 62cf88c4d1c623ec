"""The held-out responses that every model of a study is tested on, in the units that tests pair."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np

from evenhand.data.arrays import Floats, Ints, ratio
from evenhand.data.bounds import SHOWN
from evenhand.data.errors import InputError
from evenhand.data.splits import MIXED, generator
from evenhand.scorers.protocol import Candidate

from ..plan import Plan
from .outcomes import Unit

RESAMPLES = 300
RESAMPLED_UP_TO = 100_000  # students; with more, their share of the uncertainty is negligible
ScoresBySet = Mapping[tuple[str | None, int], Floats]  # by training set and repeat


class HeldOut:
    """The two contrasted groups' responses to the items where both can be shown."""

    def __init__(self, plan: Plan, scorer: Candidate, scores: ScoresBySet) -> None:
        if plan.pair is None:
            raise InputError(f"The study needs two groups of {plan.by} with 10 or more students.")
        self.plan, self.data, self.scores = plan, plan.responses, scores
        self.pair, self.labels = plan.pair, self.data.groups[plan.by]
        self.splits = plan.splits(scorer)
        units = (self._unit(item or "all", self.data.rows(item)) for item in plan.items)
        self.items = [unit for unit in units if unit.sizes.min() >= SHOWN]

    def _unit(self, name: str, rows: Ints) -> Unit:
        rows = self.data.canonical(rows[np.isin(self.labels.codes[rows], self.pair)])
        second = (self.labels.codes[rows] == self.pair[1]).astype(int)
        student = rows if self.data.student is None else self.data.student[rows]
        return Unit(name, rows, second, self.data.human[rows], student)

    @property
    def paired_by(self) -> str:
        """What the tests pair: the items or, where there is only one, its folds."""
        return "folds" if len(self.items) == 1 else "items"

    def units(self, repeat: int = 0) -> list[Unit]:
        """Those units. Each repeat has folds of its own."""
        if self.paired_by == "items":
            return self.items
        folds = [s.test for s in self.splits if s.training == MIXED and s.repeat == repeat]
        tests = [test[np.isin(test, self.items[0].rows)] for test in folds]
        return [self._unit(f"fold {k + 1}", test) for k, test in enumerate(tests)]

    @cached_property
    def overlap(self) -> float:
        """The correction for pairing by folds, whose training sets overlap."""
        return 1 / max(len(self.units()) - 1, 1) if self.paired_by == "folds" else 0.0

    @cached_property
    def _weights(self) -> Floats | None:
        """Student × resample, by the Poisson bootstrap; None unless items share students."""
        if len(self.items) < 2:
            return None
        everyone = np.concatenate([unit.student for unit in self.items])
        students, first = np.unique(everyone, return_index=True)
        if (
            not sum(len(np.unique(u.student)) for u in self.items)
            > len(students)
            <= RESAMPLED_UP_TO
        ):
            return None
        rng = generator(self.plan.settings.seed, "students")
        weights = np.zeros((students.max() + 1, RESAMPLES))
        weights[everyone[np.sort(first)]] = rng.poisson(size=(len(students), RESAMPLES))
        return weights

    def resampled(
        self,
        measure: Callable[[Floats, Floats, Floats], Floats],
        training: str,
        repeats: Sequence[int],
    ) -> Floats | None:
        """A measure of two tables, averaged over items and repeats, for each resample."""
        if self._weights is None:
            return None
        tables = (
            unit.tables(self.scores[training, repeat], self._weights)
            for unit in self.items
            for repeat in repeats
        )
        found = np.array([measure(*each) for each in tables])
        return ratio(np.nansum(found, 0), (~np.isnan(found)).sum(0))
