"""How the gaps and the QWK changed from one scorer to another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from evenhand.data.arrays import Floats, distinct, ratio

from .agreement import AgreementMoments, Estimate, units
from .contrasts import Contrasts
from .gaps import Z95, Fair, Gaps, gaps, least_z
from .measures import Measures, audit_measures
from .moments import WithinGroups
from .null_model import NullModel
from .reliability import Reliability
from .sample import Sample


class Qwk(NamedTuple):
    """A QWK and its standard error."""

    value: float
    se: float

    @classmethod
    def of(cls, estimate: Estimate, design_effect: float) -> "Qwk":
        """With the standard error that its 95% interval implies."""
        low, high = estimate.interval(0.05, design_effect)
        return cls(estimate.value, (high - low) / 2 / Z95)

    @classmethod
    def of_counts(cls, counts: Floats, levels: Floats, design_effect: float) -> "Qwk":
        """Within items, from counts by item × human level × machine level."""
        unit = units(counts.sum(2), levels)
        return cls.of(AgreementMoments(counts, levels, unit).qwk, design_effect)


class QwkChange(NamedTuple):
    """Before, after, and the standard error of the difference."""

    before: float
    after: float
    se: float

    @classmethod
    def unpaired(cls, before: Qwk, after: Qwk) -> "QwkChange":
        """Between two independent samples."""
        return cls(before.value, after.value, float(np.hypot(before.se, after.se)))


@dataclass(frozen=True, repr=False)
class Change:
    """Gaps before and after, the tests of their differences, and the same for QWK."""

    contrasts: Contrasts
    levels: Floats
    before: Gaps
    after: Gaps
    difference: Gaps
    qwk: QwkChange


class Counts(NamedTuple):
    """One scorer's counts by group × item × human level × machine level, and its design effect."""

    counts: Floats
    design_effect: Floats | float  # one, or by group × measure


def _own_gaps(
    scorers: Sequence[Counts],
    contrasts: Contrasts,
    levels: Floats,
    unit: Floats,
    reliability: Reliability,
) -> list[Gaps]:
    """The old scorer's gaps and the new one's, at the reliabilities that the new one's allows."""
    measures = audit_measures(tuple(levels))

    def compare(null: NullModel, first: Floats, second: Floats, inflation: Floats) -> Gaps:
        tables = (first, second, measures, unit, inflation)
        return gaps(*tables, null.gaps(*tables), refine=(0, 0))

    nulls = [NullModel.of(WithinGroups.of(s.counts, levels, unit), reliability) for s in scorers]
    shape, factors = (len(scorers[0].counts), len(measures.names)), nulls[-1].factors
    return [
        contrasts.compare(counts, np.broadcast_to(effect, shape), partial(compare, n.at(factors)))
        for (counts, effect), n in zip(scorers, nulls, strict=True)
    ]


def _less_fair(difference: Gaps, before: Gaps, after: Gaps) -> Gaps:
    """Test a change against the change in what a fair scorer would show, keeping its tail."""
    variance = (np.sqrt(after.fair_variance) - np.sqrt(before.fair_variance)) ** 2
    fair = Fair(after.fair - before.fair, variance, after.sensitivity - before.sensitivity)
    z = least_z(difference.estimate, difference.null_se, fair)
    kept = np.minimum(ratio(np.abs(z) * difference.null_se, np.abs(difference.estimate), 0), 1)
    p_value = 2 * ndtr(ndtri(np.maximum(difference.p_value, 1e-300) / 2) * kept)
    return replace(difference, p_value=p_value, fair=fair.gaps, fair_variance=variance)


def paired_change(
    new: Sample, old_scores: Floats, contrasts: Contrasts, reliability: Reliability
) -> Change:
    """From two scorers' scores for the same responses, so that each is compared with itself."""
    levels = np.union1d(new.levels, old_scores)
    new, old = replace(new, among=levels), replace(new, machine=old_scores, among=levels)
    measures, (item, human, given) = audit_measures(tuple(levels)), new.cells
    both = [Counts(s.counts, s.design_effects(s.counts, measures, s.cells)) for s in (old, new)]
    before, after = _own_gaps(both, contrasts, levels, new.unit, reliability)
    differences = []
    for at, (name, values) in enumerate(zip(measures.names, measures.values, strict=True)):
        moves, outcome = distinct((values[human, given] - values[human, old.cells[2]]).round(6))
        one = Measures.of_outcome(name, moves, len(levels), measures.in_sds[at], measures.steps[at])
        one, counts = replace(one, strata=measures.strata[at, None]), new.count(outcome, len(moves))
        effects = new.design_effects(counts, one, (item, human, outcome))
        differences.append(contrasts.gaps(counts, effects, one, new.unit))
    was, now = old.agreement.qwk, new.agreement.qwk
    influence = (now.influence[new.cells] - was.influence[old.cells]) * new.shares
    ordered = np.sort(influence)  # so that the order of the rows cannot matter
    se = float(np.sqrt(ordered @ ordered * new.design_effect(influence))) / len(ordered)
    qwk = QwkChange(was.value, now.value, se)
    difference = _less_fair(Gaps.join(differences, 1), before, after)
    return Change(contrasts, levels, before, after, difference, qwk)


def unpaired_change(
    old: Counts, new: Counts, levels: Floats, contrasts: Contrasts, reliability: Reliability
) -> Change:
    """From count tables, which do not say which response got which score."""
    unit = units(new.counts.sum((0, 3)), levels)
    before, after = _own_gaps([old, new], contrasts, levels, unit, reliability)
    se = np.hypot(*(np.maximum(g.margin(Z95) / Z95, g.null_se) for g in (before, after)))
    moved = after.estimate - before.estimate
    p_value = 2 * ndtr(-ratio(np.abs(moved), se))
    difference = replace(after, estimate=moved, se=se, null_se=se, p_value=p_value)
    difference = _less_fair(difference, before, after)
    was, now = (
        Qwk.of(AgreementMoments(counts.sum(0), levels, unit).qwk, float(np.max(effect)))
        for counts, effect in (old, new)
    )
    return Change(contrasts, levels, before, after, difference, QwkChange.unpaired(was, now))
