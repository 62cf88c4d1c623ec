"""How the gaps and the QWK changed from one scorer to another."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from evenhand.data.arrays import Floats, distinct, ratio

from .agreement import AgreementMoments, Estimate, units
from .contrasts import Contrasts
from .gaps import Gaps, critical, gaps
from .measures import Measures, audit_measures
from .noise import tilts
from .sample import Sample

Z95 = critical(0.05)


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
    design_effect: float


def _own_gaps(
    counts: Floats, contrasts: Contrasts, levels: Floats, unit: Floats, effects: Floats
) -> Gaps:
    """One scorer's gaps, with the allowance: a gap that it explains is none to shrink."""

    def compare(a: Floats, b: Floats, inflation: Floats) -> Gaps:
        allowed = tilts(a.sum(-1), b.sum(-1), levels)
        return gaps(a, b, audit_measures(tuple(levels)), unit, inflation, allowed, refine=(0, 0))

    return contrasts.compare(counts, effects, compare)


def paired_change(new: Sample, old_scores: Floats, contrasts: Contrasts) -> Change:
    """From two scorers' scores for the same responses, so that each is compared with itself."""
    levels = np.union1d(new.levels, old_scores)
    new, old = replace(new, among=levels), replace(new, machine=old_scores, among=levels)
    measures, (item, human, given) = audit_measures(tuple(levels)), new.cells
    before, after = (
        _own_gaps(
            s.counts, contrasts, levels, new.unit, s.design_effects(s.counts, measures, s.cells)
        )
        for s in (old, new)
    )
    differences = []
    for at, (name, values) in enumerate(zip(measures.names, measures.values, strict=True)):
        moves, outcome = distinct((values[human, given] - values[human, old.cells[2]]).round(6))
        one = Measures.of_outcome(name, moves, len(levels), measures.in_sds[at], measures.steps[at])
        one, counts = replace(one, strata=measures.strata[at, None]), new.count(outcome, len(moves))
        effects = new.design_effects(counts, one, (item, human, outcome))
        differences.append(contrasts.gaps(counts, effects, one, new.unit))
    was, now = old.agreement.qwk, new.agreement.qwk
    influence = now.influence[new.cells] - was.influence[old.cells]
    ordered = np.sort(influence)  # so that the order of the rows cannot matter
    se = float(np.sqrt(ordered @ ordered * new.design_effect(influence))) / len(ordered)
    qwk = QwkChange(was.value, now.value, se)
    return Change(contrasts, levels, before, after, Gaps.join(differences, 1), qwk)


def unpaired_change(old: Counts, new: Counts, levels: Floats, contrasts: Contrasts) -> Change:
    """From count tables, which do not say which response got which score."""
    unit = units(new.counts.sum((0, 3)), levels)
    shape = (len(new.counts), len(audit_measures(tuple(levels)).names))
    before, after = (
        _own_gaps(counts, contrasts, levels, unit, np.full(shape, effect))
        for counts, effect in (old, new)
    )
    se = np.hypot(*(np.maximum(g.margin(Z95) / Z95, g.null_se) for g in (before, after)))
    moved = after.estimate - before.estimate
    p_value = 2 * ndtr(-ratio(np.abs(moved), se))
    difference = replace(after, estimate=moved, se=se, null_se=se, p_value=p_value)
    was, now = (
        Qwk.of(AgreementMoments(counts.sum(0), levels, unit).qwk, effect)
        for counts, effect in (old, new)
    )
    return Change(contrasts, levels, before, after, difference, QwkChange.unpaired(was, now))
