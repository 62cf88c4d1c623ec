"""The field's standard metrics of one case."""

from typing import Any

import numpy as np

from evenhand.data.arrays import Floats, Ints, distinct, quotient, ratio
from evenhand.data.bounds import SHOWN
from evenhand.results.cases import Concordance, GroupRegression, GroupStandard, Standard
from evenhand.stats.raters import rating_pairs
from evenhand.stats.sample import Sample
from evenhand.stats.standard import Pairs, compress, discrete, group_gain, prmse, trim

from .withholding import shown_groups, shows_totals


def _raters(sample: Sample, group: int | None = None) -> Concordance | None:
    """The raters' agreement, where 10 responses were rated twice, or those of 10 in a group."""
    if (pairs := rating_pairs(sample, group)) is None or pairs.responses < SHOWN:
        return None
    if group is not None and sample.take(pairs.rated).fewest[group] < SHOWN:
        return None
    item, first, second = np.nonzero(pairs.counts)
    origin, unit = (each[item] for each in sample.item_scale)
    earlier, later = ((pairs.levels[side] - origin) * unit for side in (first, second))
    humans = Pairs(earlier, later, pairs.counts[item, first, second])
    smd = quotient(humans.shift, humans.pooled_sd)  # neither rater is the standard
    between = humans.agreement()._replace(smd=smd)._asdict()
    return Concordance(
        n=pairs.responses, **between, **discrete(pairs.counts, pairs.levels)._asdict()
    )


def _between_raters(sample: Sample, machine: dict[str, Any]) -> dict[str, Concordance]:
    """The raters' agreement, and the machine's against it."""
    if (humans := _raters(sample)) is None:
        return {}
    less = {k: None if (own := getattr(humans, k)) is None else x - own for k, x in machine.items()}
    return {"human_human": humans, "degradation": Concordance(**less)}


def _groups(sample: Sample, group: Ints, points: Pairs, within: Pairs) -> dict[str, GroupStandard]:
    """From the same trimmed scores in points, and as measured within items."""
    z_machine, z_human = (
        ratio(points.centred(scores), points.sd(scores))
        for scores in (points.machine, points.human)
    )
    found, whole_sd = {}, within.pooled_sd
    for code in shown_groups(sample):
        own = within.take(mine := group == code)
        qwk, pearson, _ = own.agreement()
        found[sample.names[code]] = GroupStandard(
            n=sample.responses[code],
            qwk=qwk,
            pearson=pearson,
            smd=quotient(own.shift, whole_sd),
            naep_smd=quotient(own.shift, own.pooled_sd),
            dsm=own.mean((z_machine - z_human)[mine]),
            **({"human_human": raters} if (raters := _raters(sample, code)) else {}),
        )
    return found


def standard_metrics(sample: Sample, ends: Floats) -> Standard | None:
    """All of them, for a scored sample. Agreement is within items.

    As in RSMTool, the figures about groups are of scores that are trimmed to their item's `ends`.
    """
    if not shows_totals(sample):
        return None
    raters = [] if sample.ratings is None else list(sample.ratings.T)
    item, level, _ = sample.cells
    rows, weight = compress(sample.group, item, level, sample.raw, *raters, weight=sample.shares)
    human, raw, group = sample.human[rows], sample.raw[rows], sample.group[rows]
    trimmed = trim(raw, sample.machine[rows], ends[sample.item[rows]])
    origin, unit = (each[item[rows]] for each in sample.item_scale)
    within, trimmed_within = (
        Pairs((human - origin) * unit, (machine - origin) * unit, weight)
        for machine in (raw, trimmed)
    )
    overall = within.agreement()._asdict() | discrete(sample.totals, sample.levels)._asdict()
    error, codes, no_levels = trimmed - human, distinct(group)[1], np.zeros_like(rows)
    accuracy, difference, conditional = (
        GroupRegression(**group_gain(y, weight, codes, strata)._asdict())
        for y, strata in (
            (error**2, no_levels),
            (error, no_levels),
            (error, distinct(level[rows])[1]),
        )
    )
    if sample.ratings is not None:
        ratings = (sample.ratings[rows] - origin[:, None]) * unit[:, None]
        overall |= _between_raters(sample, overall)
        overall["prmse"] = prmse(ratings, within.machine, weight)
    return Standard(
        n=len(sample.group),
        groups=_groups(sample, group, Pairs(human, trimmed, weight), trimmed_within),
        overall_score_accuracy=accuracy,
        overall_score_difference=difference,
        conditional_score_difference=conditional,
        **overall,
    )
