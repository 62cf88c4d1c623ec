"""Tests on a few paired values, such as one for each item."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from evenhand.data.arrays import Floats

NOTHING = 1e-12


@dataclass(frozen=True)
class Paired:
    """A paired t-test, with the 95% interval of the mean difference."""

    mean: float
    interval: tuple[float, float]
    t: float
    df: int
    p_value: float


def paired_t(differences: Floats, overlap: float = 0.0) -> Paired | None:
    """Test that the mean difference is zero; None with under two. No difference gives p = 1.

    For the folds of one item, `overlap` is the size of a test set over that of a training set.
    That is Nadeau and Bengio's correction for training sets that overlap.
    """
    differences = differences[~np.isnan(differences)]
    if (n := len(differences)) < 2:
        return None
    from scipy.stats import ttest_1samp

    mean, deviations = float(differences.mean()), differences - differences.mean()
    if np.ptp(differences) < NOTHING:  # scipy has no answer where nothing varies
        t = 0.0 if abs(mean) < NOTHING else mean / NOTHING
        return Paired(mean, (mean, mean), t, n - 1, float(not t))
    test = ttest_1samp(mean + deviations * np.sqrt(1 + n * overlap), 0)
    low, high = map(float, test.confidence_interval())
    return Paired(mean, (low, high), float(test.statistic), n - 1, float(test.pvalue))


@dataclass(frozen=True)
class Anova:
    """An F-test."""

    f: float
    df: tuple[int, int]
    p_value: float


def f_test(explained: float, residual: float, df: tuple[int, int]) -> Anova:
    """From two sums of squares. Nothing explained gives p = 1."""
    f = 0.0 if explained < NOTHING else explained / df[0] / max(residual / df[1], NOTHING)
    return Anova(f, df, float(fdtrc(*df, f)))


def repeated_anova(values: Floats, overlap: float = 0.0) -> Anova | None:
    """One-way repeated-measures ANOVA on subject × condition. `overlap` is as in `paired_t`."""
    values = values[~np.isnan(values).any(1)]
    n, k = values.shape
    if n < 2 or k < 2:
        return None
    centred = values - values.mean(1, keepdims=True)
    effects = centred.mean(0)
    residual = float(((centred - effects) ** 2).sum()) * (1 + n * overlap)
    return f_test(n * float(effects @ effects), residual, (k - 1, (n - 1) * (k - 1)))


def holm(p_values: Floats) -> Floats:
    """Holm's step-down correction."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)]
