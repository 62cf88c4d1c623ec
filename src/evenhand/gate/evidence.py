"""What the audits of one case are given. Each statistic is computed once, when first asked for."""

import re
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from evenhand.data.arrays import Floats
from evenhand.data.bounds import TESTED
from evenhand.data.scale import Scale
from evenhand.results.cases import Standard, TrueShift
from evenhand.stats.contrasts import Contrasts
from evenhand.stats.gaps import Gaps
from evenhand.stats.group_gaps import DesignEffects, GapEstimator
from evenhand.stats.reliability import UNKNOWN, Reliability
from evenhand.stats.sample import Sample

from .alpha import SIDE_SHARE
from .baseline import EarlierCase, OldScores, Outcome
from .standard import standard_metrics
from .wording import Vocabulary, band_names


class CaseKey(NamedTuple):
    """What a case is of. `item` is None where all items are pooled."""

    item: str | None
    scorer: str
    training: str | None
    by: str

    @property
    def id(self) -> str:
        """Its name, without spaces."""
        by = None if self.by.casefold() == "gender" else self.by
        parts = (self.item or "all items", self.scorer, self.training, by)
        return "-".join(re.sub(r"\s+", "_", part) for part in parts if part)


class Swaps(NamedTuple):
    """The scores of edited copies of the answers, with one entry for each response."""

    origin: Floats  # 0 where its gendered words were mostly female, 1 male, NaN where it has none
    scores: Floats  # on the scale: with all of them female, and with all of them male
    left_alone: Sequence[str] = ()  # the people whom its items are about


@dataclass(frozen=True, repr=False)
class Evidence:
    """The responses of one case, and its share of the false alarms."""

    key: CaseKey
    sample: Sample
    scale: Scale
    ends: Floats  # the lowest and highest level of each item of the data
    alpha: float
    reliability: Reliability = UNKNOWN  # of the human scores
    human_qwk: float | None = None  # as the config declares it
    swaps: Swaps | None = None
    routed: Sample | None = None  # whose machine score is 1 where a response was routed
    baseline: OldScores | EarlierCase | None = None
    whole: Sample | None = None  # with the responses that are withheld or have no human score
    never_rated: Sequence[str] = ()  # large groups that the humans left out, in the whole file
    periods: Sequence[str] = ()
    watched: Sequence[object] = ()  # the audits that are run again on the latest of those
    true_shifts: dict[object, dict[str, TrueShift]] = field(default_factory=dict)  # by audit

    def during(self, start: int, stop: float = np.inf, whole: bool = False) -> "Evidence":
        """That of these periods. Only the `whole` has the responses that no human rated."""
        everyone, routed = (
            x.during(start, stop) if x and whole else None for x in (self.whole, self.routed)
        )
        sample = self.sample.during(start, stop)
        return Evidence(
            self.key,
            sample,
            self.scale,
            self.ends,
            self.alpha,
            self.reliability,
            routed=routed,
            whole=everyone,
        )

    @cached_property
    def since(self) -> Callable[[int], "Evidence"]:
        """That from a period to the latest, which several audits ask for."""
        return cache(replace(self).during)  # a copy, so that this one is freed with no cycle

    def at(self, alpha: float) -> "Evidence":
        """With another share of the false alarms, and all that has been computed."""
        _ = self.contrasts and self.gaps  # once, for all the copies
        same = copy(self)
        vars(same).update(alpha=alpha, true_shifts={})
        return same

    @property
    def scored(self) -> Sample:
        """The responses that got a score."""
        return self.sample.scored

    @property
    def everyone(self) -> Sample:
        """All the responses that the verdict has to cover. Only their numbers may be shown."""
        return self.whole or self.sample

    @cached_property
    def rated(self) -> Sample:
        """Those of them that have a human score."""
        return self.whole.take(~np.isnan(self.whole.human)) if self.whole else self.sample

    @cached_property
    def scores_unrated(self) -> bool:
        """Whether the machine was given responses that no human scored, in any group."""
        if self.whole is None:
            return False
        unrated = self.whole.take(np.isnan(self.whole.human))
        scored = unrated.scored.responses
        return bool(((scored >= TESTED) & (2 * scored >= unrated.responses)).any())

    @property
    def side_alpha(self) -> float:
        """The alpha of the counterfactual audit, of the routing audit, and of coverage's test."""
        return self.alpha * SIDE_SHARE

    @property
    def gap_alpha(self) -> float:
        """What those leave for the audits of gaps between groups."""
        sides = sum(x is not None for x in (self.swaps, self.routed)) + self.scores_unrated
        return self.alpha * (1 - SIDE_SHARE * sides)

    @cached_property
    def contrasts(self) -> Contrasts:
        """Which groups are compared. What follows needs at least one comparison."""
        return Contrasts.among(self.scored)

    @cached_property
    def estimator(self) -> GapEstimator:
        """What compares this case's tables."""
        return GapEstimator.of(self.scored, self.reliability)

    @cached_property
    def design_effects(self) -> DesignEffects:
        """Those of students who gave several responses."""
        return self.estimator.design_effects(self.scored)

    @cached_property
    def gaps(self) -> Gaps:
        """Every measure's gaps, for every comparison."""
        return self.estimator.gaps(self.scored.counts, self.contrasts, self.design_effects)

    @cached_property
    def standard(self) -> Standard | None:
        """RSMTool's metrics."""
        return standard_metrics(self.scored, self.ends)

    @cached_property
    def change(self) -> Outcome:
        """Since the baseline, or why that cannot be measured."""
        assert self.baseline is not None
        return self.baseline.change(self.sample, self.reliability)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The names and units in which this case's gaps are described."""
        if not self.contrasts:
            return Vocabulary(self.key.by, [], None)
        sd = float(1 / self.scored.unit[0]) if len(self.scored.unit) == 1 else None
        return Vocabulary(self.key.by, band_names(self.scored.levels, self.scale), sd)
