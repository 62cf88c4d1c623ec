"""The group audits of any policy, on a whole stack of simulated runs at once."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evenhand.data.arrays import Bools, Floats, ratio
from evenhand.stats import metrics
from evenhand.stats.agreement import AgreementMoments
from evenhand.stats.fisher import fisher_exact
from evenhand.stats.gaps import Gaps
from evenhand.stats.group_errors import GroupErrors
from evenhand.stats.group_gaps import GapEstimator
from evenhand.stats.moments import WithinGroups
from evenhand.stats.null_model import NullModel

from .audits.field import GroupSmd
from .audits.gaps import GapAudit, GapTests
from .audits.paper import PaperAccuracy, PaperEqualizedOdds, PaperMeanScoreGap
from .evidence import Evidence
from .policies import PolicyAudit
from .withholding import shown_groups, shown_pairs


@dataclass(frozen=True, repr=False)
class SimulatedRuns:
    """Counts by run × group × item × human × machine, drawn from `expected` times `multiple`."""

    case: Evidence
    drawn: Floats
    expected: Floats
    multiple: float
    rng: np.random.Generator

    @cached_property
    def _estimator(self) -> GapEstimator:
        case, scale = self.case, (self.case.scored.levels, self.case.scored.unit)
        known = case.estimator.null.reliability
        known = known._replace(se=known.se / self.multiple**0.5)
        null = NullModel.of(WithinGroups.of(self.expected, *scale), known)
        agreement = AgreementMoments(self.expected.sum(0), *scale)
        return replace(case.estimator, agreement=agreement, null=null, refine=(2.2, 5))

    @cached_property
    def _gaps(self) -> list[Gaps]:
        """Of each comparison. Every run misjudges a measured reliability in its own way."""
        case, estimator, found = self.case, self._estimator, []
        error = self.rng.normal(0, estimator.null.factor_se, len(self.drawn))
        for first, second in zip(case.contrasts.first, case.contrasts.second, strict=True):
            a, b = np.tensordot(case.contrasts.mix(np.array([first, second])), self.drawn, (1, 1))
            matched, means = (effect[first | second].max(0) for effect in case.design_effects)
            parts = [estimator.matched(a, b, matched, error), estimator.means(a, b, means)]
            found.append(Gaps.join(parts, 1))
        return found

    @cached_property
    def _pairs(self) -> tuple[Floats, Floats]:
        """The tables of every two groups that can be shown, run × pair × human × machine."""
        pairs = shown_pairs(self.case.scored)
        tables = self.drawn.sum(2)
        return tables[:, pairs[:, 0]], tables[:, pairs[:, 1]]

    def _least_p(self) -> Floats:
        """Fisher's, corrected for the number of pairs."""
        tables = np.stack(self._pairs, 2)
        right, total = np.trace(tables, axis1=-2, axis2=-1), tables.sum((-2, -1))
        p = [[*map(fisher_exact, *run)] for run in zip(right, total, strict=True)]
        return np.asarray(np.array(p) * right.shape[1])

    def _past(self, audit: PolicyAudit) -> Bools:
        """Run × whatever the audit compares."""
        sample = self.case.scored
        match audit.audit:
            case GapAudit() as gaps:
                tests = GapTests(self.case.gap_alpha, len(self.case.contrasts), self._estimator)
                rules = [rule for each in self._gaps for rule in gaps.rules(each, tests)]
                strict = audit.policy == "strict"
                return np.hstack([r.furthest > r.limit if strict else r.fails for r in rules])
            case GroupSmd(limit=limit, in_own_sd=in_own_sd):
                errors = GroupErrors.of(self.drawn, sample.item_scores)
                smds = ratio(errors.mean, errors.own_sd if in_own_sd else errors.whole_sd)
                return np.abs(smds[:, shown_groups(sample)]) > limit
            case PaperMeanScoreGap(limit=limit):
                return np.abs(metrics.machine_msg(*self._pairs, sample.levels)) >= limit
            case PaperEqualizedOdds(limit=limit):
                return metrics.equalized_odds(*self._pairs) >= limit
            case PaperAccuracy(p=p):
                return self._least_p() <= p
        return np.zeros((len(self.drawn), 0), bool)

    def fail(self, audits: list[PolicyAudit]) -> Bools:
        """Whether each run fails any of these that compares groups' scores."""
        return np.asarray(np.hstack([self._past(audit) for audit in audits]).any(1))
