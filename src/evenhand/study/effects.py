"""Whether two training sets differ by more than the items, the students and the seeds do."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import ndtr

from ..arrays import Floats, ratio
from ..stats.gaps import critical
from ..stats.paired import holm, paired_t
from .outcomes import NAMES

ALPHA = 0.05
FAIRNESS = NAMES[:3]


def student_interval(mean: float, resampled: Floats) -> tuple[float, float] | None:
    """The 95% interval that resampling the students gives."""
    if np.isfinite(resampled).sum() < 2:
        return None
    half = critical(ALPHA) * float(np.nanstd(resampled, ddof=1))
    return mean - half, mean + half


def _effect(differences: Floats, resampled: Floats | None, overlap: float) -> dict[str, Any]:
    """From differences by unit × seed. Seeds are not replicates, so they are averaged first."""
    test = paired_t(differences.mean(1), overlap)
    mean, by_seed = float(differences.mean()), differences.mean(0)
    p = test.p_value if test else np.nan
    if interval := resampled is not None and student_interval(mean, resampled):
        # Items that share students are not independent, so the larger p-value counts.
        z = ratio(abs(mean) * critical(ALPHA), interval[1] - mean, 0)
        p = float(np.maximum(p, 2 * ndtr(-z)))
    return {
        "estimate": mean,
        "interval": test and test.interval,
        "student_interval": interval or None,
        "t": test and test.t,
        "df": test and test.df,
        "p_value": p,
        "seed_sd": float(by_seed.std(ddof=1)) if len(by_seed) > 1 else np.nan,
    }


def _claim(row: Mapping[str, Any]) -> str:
    if np.isnan(row["p_value"]):
        return "cannot be tested"
    if abs(row["estimate"]) <= row["seed_sd"]:
        return "within training noise"
    return "effect" if row["p_holm"] <= ALPHA else "not shown"


def effects(
    kind: str,
    contrasts: Sequence[tuple[str, str]],
    values: Mapping[str, Floats],
    resampled: Mapping[str, Floats | None],
    overlap: float,
    metrics: Sequence[str] = FAIRNESS,
) -> list[dict[str, Any]]:
    """One family of claims, with Holm's correction across its metrics and contrasts.

    `values` has each training set's outcomes by unit × seed × metric, and `resampled` their means
    by resample of the students × metric.
    """
    rows: list[dict[str, Any]] = []
    for training, against in contrasts:
        if training not in values or against not in values:
            continue
        ours, theirs = resampled[training], resampled[against]
        for metric in metrics:
            at = NAMES.index(metric)
            moved = None if ours is None or theirs is None else (ours - theirs)[:, at]
            about = {"effect": kind, "training": training, "against": against, "metric": metric}
            rows.append(
                about | _effect((values[training] - values[against])[..., at], moved, overlap)
            )
    for row, p in zip(
        rows, holm(np.nan_to_num([row["p_value"] for row in rows], nan=1)), strict=True
    ):
        row["p_holm"] = float(p)
        row["claim"] = _claim(row)
    return rows
