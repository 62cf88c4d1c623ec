"""The field's standard metrics of one case."""

from typing import Any

import numpy as np

from evenhand.data.arrays import Floats, distinct, quotient, ratio
from evenhand.data.bounds import SHOWN
from evenhand.results.cases import Concordance, GroupRegression, GroupStandard, Standard
from evenhand.stats.group_gaps import rater_counts
from evenhand.stats.sample import Sample
from evenhand.stats.standard import Pairs, compress, discrete, group_gain, prmse

from .withholding import shown_groups, shows_totals


def _raters(
    sample: Sample, pairs: Pairs, raters: Floats, machine: dict[str, Any]
) -> dict[str, Any]:
    """PRMSE and, with 10 second ratings, the raters' agreement and the machine's against it."""
    ratings = np.column_stack([pairs.human, raters])
    found: dict[str, Any] = {"prmse": prmse(ratings, pairs.machine, pairs.weight)}
    humans = Pairs(pairs.human, raters[:, 0], pairs.weight).take(~np.isnan(raters[:, 0]))
    if humans.n >= SHOWN and (counted := rater_counts(sample)):
        # Neither rater is the standard, so RSMTool divides by their pooled SD.
        pooled = np.hypot(humans.sd(humans.human), humans.sd(humans.machine)) / np.sqrt(2)
        smd = quotient(humans.mean(humans.machine - humans.human), pooled)
        between = humans.agreement()._replace(smd=smd)._asdict() | discrete(*counted)._asdict()
        found["human_human"] = Concordance(n=humans.n, **between)
        found["degradation"] = Concordance(**{k: machine[k] - v for k, v in between.items()})
    return found


def standard_metrics(sample: Sample) -> Standard | None:
    """All of them, for a scored sample. Agreement is within items."""
    if not shows_totals(sample):
        return None
    raters = [] if sample.raters is None else list(sample.raters.T)
    item, level, _ = sample.cells
    rows, weight = compress(sample.group, item, level, sample.raw, *raters)
    pairs, group = Pairs(sample.human[rows], sample.raw[rows], weight), sample.group[rows]
    origin, unit = (each[item[rows]] for each in sample.item_scale)
    within = Pairs((pairs.human - origin) * unit, (pairs.machine - origin) * unit, weight)
    overall = within.agreement()._asdict() | discrete(sample.counts.sum(0), sample.levels)._asdict()
    z_machine, z_human = (
        ratio(pairs.centred(scores), pairs.sd(scores)) for scores in (pairs.machine, pairs.human)
    )
    groups = {}
    for code in shown_groups(sample):
        own, (qwk, pearson, _) = pairs.take(mine := group == code), within.take(mine).agreement()
        dsm = own.mean((z_machine - z_human)[mine])
        groups[sample.names[code]] = GroupStandard(
            n=own.n, qwk=qwk, pearson=pearson, smd=own.smd, dsm=dsm
        )
    error, codes, no_levels = pairs.machine - pairs.human, distinct(group)[1], np.zeros_like(rows)
    accuracy, difference, conditional = (
        GroupRegression(**group_gain(y, weight, codes, strata)._asdict())
        for y, strata in (
            (error**2, no_levels),
            (error, no_levels),
            (error, distinct(level[rows])[1]),
        )
    )
    if sample.raters is not None:
        ratings = (sample.raters[rows] - origin[:, None]) * unit[:, None]
        overall |= _raters(sample, within, ratings, overall)
    return Standard(
        n=pairs.n,
        groups=groups,
        overall_score_accuracy=accuracy,
        overall_score_difference=difference,
        conditional_score_difference=conditional,
        **overall,
    )
