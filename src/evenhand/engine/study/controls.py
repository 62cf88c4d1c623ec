"""What the paper lacks: mix apart from size, a dose-response curve, a noise floor and remedies."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from evenhand.data.arrays import Floats
from evenhand.data.splits import MIXED, generator
from evenhand.results.studies import EffectRow, NoiseFloor, SweepRow
from evenhand.stats.paired import paired_t
from evenhand.stats.reliability import Reliability

from .. import study_design as design
from .effects import effects
from .held_out import HeldOut
from .outcomes import NAMES, outcomes

HALF, ENDS = design.matched(0.5), (design.matched(0), design.matched(1))
REMEDIES = (design.BALANCED, design.FAIR)


class Controls(NamedTuple):
    """These parts of the study's report."""

    effects: list[EffectRow]
    sweep: list[SweepRow]
    noise_floor: NoiseFloor | None


def _outcomes(held: HeldOut, names: list[str], seeds: range) -> dict[str, Floats]:
    """Each training set's outcomes, unit × seed × metric, on the units that all of them scored."""
    units = [held.units(repeat) for repeat in seeds]
    values = {
        name: np.stack([[u.outcomes(held.scores[name, r]) for u in units[r]] for r in seeds], 1)
        for name in names
    }
    usable = ~np.any([np.isnan(each[..., 1]).any(1) for each in values.values()], axis=0)
    return {name: each[usable] for name, each in values.items() if usable.any()}


def _sweep(
    held: HeldOut, values: Mapping[str, Floats], shares: Mapping[str, float], seeds: range
) -> Iterator[SweepRow]:
    """Each training set's outcomes: the mean, its 95% band across units, and the SD over seeds.

    The mean is of whole items, as in the paper's tables and the noise floor. EO is the size of a
    gap, so that of a single fold is larger by chance alone, and folds give only the band's width.
    """
    for name, each in values.items():
        size = np.mean([len(split.train) for split in held.splits if split.training == name])
        whole = each
        if held.paired_by == "folds":
            whole = np.array([[held.items[0].outcomes(held.scores[name, r]) for r in seeds]])
        for at, metric in enumerate(NAMES):
            by_unit, by_seed = each[..., at].mean(1), whole[..., at].mean(0)
            test = paired_t(by_unit + (by_seed.mean() - by_unit.mean()), held.overlap)
            yield SweepRow(
                training=name,
                share=shares.get(name),
                training_size=round(size),
                metric=metric,
                mean=by_seed.mean(),
                interval=test.interval if test else None,
                seed_sd=by_seed.std(ddof=1) if len(by_seed) > 1 else None,
            )


def _noise_floor(held: HeldOut, raters: Callable[[str], Reliability]) -> NoiseFloor:
    """The mean EO over the items that a fair scorer as good as the mixed model would show."""
    rng, scores = generator(held.plan.settings.seed, "floor"), held.scores[MIXED, 0]
    fair = np.mean([unit.fair_eo(scores, raters(unit.name), rng) for unit in held.items], 0)
    low, median, high = np.quantile(fair, [0.025, 0.5, 0.975], axis=1)
    return NoiseFloor(low=low.min(), median=median[1], high=high.max())


def controls(held: HeldOut, raters: Callable[[str], Reliability]) -> Controls:
    """All of them, unless the config switches them off."""
    settings = held.plan.settings
    if not settings.experiment.controls or not held.items:
        return Controls([], [], None)
    shares = {design.matched(share): share for share in design.shares(settings)}
    seeds = range(settings.experiment.seeds)
    names = [MIXED, *REMEDIES, *shares]
    values = _outcomes(held, [n for n in names if all((n, r) in held.scores for r in seeds)], seeds)
    contrasted = {MIXED, *REMEDIES, HALF, *ENDS} & values.keys()
    resampled = {name: held.resampled(outcomes, name, seeds) for name in contrasted}
    shared = (values, resampled, held.overlap)
    found = [
        *effects("mix", [(end, HALF) for end in ENDS], *shared),
        *effects("size", [(MIXED, HALF)], *shared, NAMES),
        *(row for each in REMEDIES for row in effects("remedy", [(each, MIXED)], *shared, NAMES)),
    ]
    return Controls(found, list(_sweep(held, values, shares, seeds)), _noise_floor(held, raters))
