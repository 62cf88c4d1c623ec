"""The figures that a report shows beside a case's verdict. None is of a group of under 10."""

from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..bounds import SHOWN
from ..stats import metrics
from ..stats.measures import bands
from ..stats.sample import Sample

METRICS = ("accuracy", "mae", "precision", "qwk", "human_msg", "machine_msg", "delta_msg", "eo")


def main_pair(
    names: tuple[str, ...], students: Ints, fewest: int = SHOWN
) -> tuple[int, int] | None:
    """Male and female if both can be shown, else the two largest groups, in sorted order."""
    large = [int(g) for g in np.argsort(-students, kind="stable") if students[g] >= fewest]
    genders = [g for g in large if names[g] in ("male", "female")]
    chosen = sorted(genders if len(genders) == 2 else large[:2])
    return (chosen[0], chosen[1]) if len(chosen) == 2 else None


def quality(table: Floats, levels: Floats) -> dict[str, Floats]:
    """The paper's measures of a scorer on one set of responses."""
    return {
        "accuracy": metrics.accuracy(table),
        "mae": metrics.mae(table, levels),
        "precision": metrics.precision(table),
        "qwk": metrics.qwk(table, levels),
    }


def disparity(first: Floats, second: Floats, levels: Floats) -> dict[str, Floats]:
    """The paper's measures of the difference between two groups."""
    return {
        "human_msg": metrics.human_msg(first, second, levels),
        "machine_msg": metrics.machine_msg(first, second, levels),
        "delta_msg": metrics.delta_msg(first, second, levels),
        "eo": metrics.equalized_odds(first, second),
    }


def paper_metrics(sample: Sample) -> dict[str, Any]:
    """The eight metrics, and which groups the gaps are between."""
    found: dict[str, Any] = dict.fromkeys(METRICS)
    pair = main_pair(sample.names, sample.students)
    if sample.students.sum() >= SHOWN:
        found |= quality(sample.tables.sum(0), sample.levels)
        found["qwk"] = sample.qwk(sample.counts.sum(0))
    if pair:
        found |= disparity(sample.tables[pair[0]], sample.tables[pair[1]], sample.levels)
    return {"metrics": found, "msg_groups": pair and [sample.names[group] for group in pair]}


def by_group(sample: Sample) -> dict[str, Any]:
    """Each group's count table, as [human level, machine level, count], and its own figures."""
    found = {}
    for code in np.flatnonzero(sample.students >= SHOWN):
        table, band = sample.tables[code], bands(sample.levels)
        member = np.unique(band)[:, None] == band
        tpr, fpr = metrics.rates(member @ table @ member.T)
        cells = np.argwhere(table)
        counts = np.column_stack([cells, table[table > 0].astype(int)])
        found[sample.names[code]] = quality(table, sample.levels) | {
            "qwk": sample.qwk(sample.counts[code]),
            "tpr": tpr,
            "fpr": fpr,
            "counts": counts,
        }
    return found
