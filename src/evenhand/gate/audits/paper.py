"""The `paper` policy: the thresholds of Latif, Zhai and Liu, on point estimates, as written."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evenhand.data.arrays import Floats, Ints, ratio
from evenhand.results import Check, Finding
from evenhand.stats import metrics
from evenhand.stats.fisher import fisher_exact
from evenhand.stats.gaps import BATCH_CELLS
from evenhand.stats.paired import Paired, paired_t
from evenhand.stats.sample import Sample

from .. import wording
from ..evidence import Evidence
from ..rules import POWER
from ..verdicts import verdict_of
from ..withholding import shown_groups, shown_pairs
from .base import Audit, CaseAudit, limit_named


def _worst(sample: Sample, pairs: Ints, values: Floats) -> tuple[int, tuple[str, str]]:
    at = int(np.where(np.isnan(values), -1, np.abs(values)).argmax())
    return at, (sample.names[pairs[at, 0]], sample.names[pairs[at, 1]])


def _under_limit(measure: str, sample: Sample, pairs: Ints, values: Floats, limit: float) -> Check:
    at, groups = _worst(sample, pairs, values)
    value = float(values[at])
    return Check(
        measure=measure,
        verdict=verdict_of(None if np.isnan(value) else round(abs(value), 12) < limit),
        message=wording.paper_threshold(measure, groups, value, limit),
        estimate=value,
        limit=limit,
        groups=groups,
    )


class PaperThreshold(CaseAudit):
    """One of the paper's three questions, on the pair of groups that does worst."""

    @abstractmethod
    def check(self, sample: Sample, pairs: Ints) -> Check:
        """`pairs` has the codes of every two groups that can be shown."""

    def judge(self, evidence: Evidence, policy: str) -> Finding:
        if not len(pairs := shown_pairs(evidence.scored)):
            return Finding.inconclusive(self.name, policy, wording.NO_TWO_GROUPS_OF_TEN)
        return Finding.of(self.name, policy, [self.check(evidence.scored, pairs)])


@dataclass(frozen=True)
class PaperAccuracy(PaperThreshold):
    """Fisher's exact test of the groups' accuracy gives a p-value above `p`."""

    name = "accuracy_gap"
    p: float = limit_named("paper_p")

    def check(self, sample: Sample, pairs: Ints) -> Check:
        tables = sample.tables
        right, total = np.trace(tables, axis1=1, axis2=2)[pairs], tables.sum((1, 2))[pairs]
        gap, pooled = -np.diff(right / total)[:, 0], right.sum(1) / total.sum(1)
        z = ratio(gap, np.sqrt(pooled * (1 - pooled) * (1 / total).sum(1)), 0)
        at, groups = _worst(sample, pairs, z)
        p = min(fisher_exact(right[at].round(), total[at].round()) * len(pairs), 1)
        accuracy = float(metrics.accuracy(sample.totals.sum(0)))
        return Check(
            measure="accuracy",
            verdict=verdict_of(p > self.p),
            message=wording.paper_accuracy(groups, gap[at], p, self.p, accuracy),
            estimate=gap[at],
            p_value=p,
            alpha=self.p,
            groups=groups,
        )


@dataclass(frozen=True)
class PaperMeanScoreGap(PaperThreshold):
    """The machine's mean score gap (MSG) is under the limit, in points."""

    name = "mean_score_gap"
    limit: float = limit_named("paper_msg")

    def check(self, sample: Sample, pairs: Ints) -> Check:
        means = metrics.machine_mean(sample.tables, sample.levels)
        return _under_limit("msg", sample, pairs, np.subtract(*means[pairs.T]), self.limit)

    def detectable_shift(self, evidence: Evidence, policy: str) -> dict[str, float]:
        gaps = evidence.gaps["msg"]  # a shift may first have to close the gap that is there
        points = self.limit + np.abs(gaps.estimate) + POWER * gaps.se
        sizes = points[:, 0] * evidence.scored.unit.mean()
        return {name: sizes[at] for name, (at, _) in evidence.contrasts.against_the_rest.items()}


@dataclass(frozen=True)
class PaperEqualizedOdds(PaperThreshold):
    """The larger of the mean TPR gap and the mean FPR gap (EO) is under the limit."""

    name = "equalized_odds"
    limit: float = limit_named("paper_eo")

    def check(self, sample: Sample, pairs: Ints) -> Check:
        batches = np.array_split(pairs, 1 + len(pairs) * sample.tables[0].size // BATCH_CELLS)
        eo = np.concatenate([metrics.equalized_odds(*sample.tables[each.T]) for each in batches])
        return _under_limit("eo", sample, pairs, eo, self.limit)


def paired_finding(name: str, what: str, test: Paired | None, p: float) -> Finding:
    """One of the paper's paired t-tests, which has to give a p-value above `p`."""
    if test is None:
        return Finding.inconclusive(name, "paper", wording.no_paired_test(what), required=False)
    check = Check(
        measure=name,
        verdict=verdict_of(test.p_value > p),
        message=wording.paired_test(what, test, p),
        estimate=test.mean,
        interval=test.interval,
        confidence=0.95,
        p_value=test.p_value,
        alpha=p,
    )
    return Finding.of(name, "paper", [check], t=test.t, df=test.df)


@dataclass(frozen=True)
class PaperAccuracyAcrossItems(Audit):
    """The paired t-test of two groups' accuracy, by item, gives a p-value above `p`."""

    name = "accuracy_across_items"
    p: float = limit_named("paper_p")

    def judge(self, items: Sequence[Sample], pair: tuple[int, int] | None) -> Finding:
        """On the items where both groups can be shown."""
        if pair is None:
            return paired_finding(self.name, "accuracy", None, self.p)
        usable = [item for item in items if set(pair) <= set(shown_groups(item))]
        gaps = np.array([np.subtract(*metrics.accuracy(s.tables[list(pair)])) for s in usable])
        what = "{} − {} accuracy across items".format(*(items[0].names[g] for g in pair))
        return paired_finding(self.name, what, paired_t(gaps), self.p)
