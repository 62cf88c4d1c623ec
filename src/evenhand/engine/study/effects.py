"""Whether two training sets differ by more than the items, the students and the seeds do."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from evenhand.data.arrays import Floats, ratio
from evenhand.results.studies import FAIRNESS_OUTCOMES, Claim, EffectKind, EffectRow
from evenhand.stats.gaps import critical
from evenhand.stats.paired import Paired, holm, paired_t

from .outcomes import NAMES

ALPHA = 0.05


def student_interval(mean: float, resampled: Floats) -> tuple[float, float] | None:
    """The 95% interval that resampling the students gives."""
    if np.isfinite(resampled).sum() < 2:
        return None
    half = critical(ALPHA) * float(np.nanstd(resampled, ddof=1))
    return mean - half, mean + half


class Effect(NamedTuple):
    """A difference between two training sets, before any correction."""

    estimate: float
    test: Paired | None
    student_interval: tuple[float, float] | None
    p_value: float
    seed_sd: float

    @classmethod
    def of(cls, differences: Floats, resampled: Floats | None, overlap: float) -> "Effect":
        """From differences by unit × seed. Seeds are not replicates, so they are averaged first."""
        test = paired_t(differences.mean(1), overlap)
        mean, by_seed = float(differences.mean()), differences.mean(0)
        p = test.p_value if test else np.nan
        interval = None if resampled is None else student_interval(mean, resampled)
        if interval:  # items that share students are not independent, so the larger p-value counts
            z = ratio(abs(mean) * critical(ALPHA), interval[1] - mean, 0)
            p = float(np.maximum(p, 2 * ndtr(-z)))
        seed_sd = float(by_seed.std(ddof=1)) if len(by_seed) > 1 else np.nan
        return cls(mean, test, interval, p, seed_sd)

    def claim(self, p_holm: float) -> Claim:
        """What may be said of it."""
        if np.isnan(self.p_value):
            return "cannot be tested"
        if abs(self.estimate) <= self.seed_sd:
            return "within training noise"
        return "effect" if p_holm <= ALPHA else "not shown"


def effects(
    kind: EffectKind,
    contrasts: Sequence[tuple[str, str]],
    values: Mapping[str, Floats],
    resampled: Mapping[str, Floats | None],
    overlap: float,
    metrics: Sequence[str] = FAIRNESS_OUTCOMES,
) -> Iterator[EffectRow]:
    """One family of claims, with Holm's correction across its metrics and contrasts.

    `values` has each training set's outcomes by unit × seed × metric, and `resampled` their means
    by resample of the students × metric.
    """
    found: dict[tuple[str, str, str], Effect] = {}
    for training, against in contrasts:
        if training not in values or against not in values:
            continue
        ours, theirs = resampled[training], resampled[against]
        for metric in metrics:
            at = NAMES.index(metric)
            moved = None if ours is None or theirs is None else (ours - theirs)[:, at]
            differences = (values[training] - values[against])[..., at]
            found[training, against, metric] = Effect.of(differences, moved, overlap)
    corrected = holm(np.nan_to_num([effect.p_value for effect in found.values()], nan=1)).tolist()
    for ((training, against, metric), effect), p_holm in zip(found.items(), corrected, strict=True):
        test = effect.test
        yield EffectRow(
            effect=kind,
            training=training,
            against=against,
            metric=metric,
            estimate=effect.estimate,
            interval=test.interval if test else None,
            student_interval=effect.student_interval,
            t=test.t if test else None,
            df=test.df if test else None,
            p_value=effect.p_value,
            seed_sd=effect.seed_sd,
            p_holm=p_holm,
            claim=effect.claim(p_holm),
        )
