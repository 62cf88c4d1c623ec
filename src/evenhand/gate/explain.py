"""Why two groups' scores differ: at which levels, and how much of it other columns account for."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..arrays import Bools, Floats, Ints, distinct, ratio
from ..stats.measures import bands
from ..stats.sample import Sample


def _matched(values: Floats, strata: Ints, first: Floats) -> float:
    """The first group's mean minus the second's, averaged over strata as the audits do."""
    strata = distinct(strata)[1]
    away = first - (np.bincount(strata, first) / np.bincount(strata))[strata]
    return round(float(ratio(away @ values, round(float(away @ away), 9))), 9)


def _levels(sample: Sample, sides: tuple[Bools, Bools], names: list[str]) -> list[dict[str, Any]]:
    """Each level's part of the gap in points, and how often each side was marked down and up."""
    tables = [np.tensordot(side, sample.counts, 1) for side in sides]
    (n_a, n_b), band = (table.sum(-1) for table in tables), bands(sample.levels)
    mean_a, mean_b = (ratio(table @ sample.levels, table.sum(-1), 0) for table in tables)
    weight, below = ratio(n_a * n_b, n_a + n_b, 0), np.tri(len(band), k=-1)
    parts = ratio(np.bincount(band, (weight * (mean_a - mean_b)).sum(0)), weight.sum())

    def shares(cells: Floats) -> Floats:
        sums = ([np.bincount(band, (t * each).sum((0, 2))) for t in tables] for each in (cells, 1))
        marked, earned = sums
        return ratio(marked, earned).T

    return [
        {"level": name, "part": part, "marked_down": down, "marked_up": up}
        for name, part, down, up in zip(names, parts, shares(below), shares(below.T), strict=True)
    ]


def _column(sample: Sample, sides: tuple[Bools, Bools], values: Any, gap: float) -> dict[str, Any]:
    """The gap among responses that are also in the same category, or fifth, of a column."""
    rows = (sides[0] | sides[1])[sample.group]
    first, values = sides[0][sample.group][rows] * 1.0, values[rows]
    strata = (sample.cells[0].astype(np.int64) * len(sample.levels) + sample.cells[1])[rows]
    known, difference = ~np.isnan(values), None
    if values.dtype.kind == "f" and known.any():
        difference = _matched(values[known], strata[known], first[known])
        values = np.searchsorted(np.quantile(values[known], [0.2, 0.4, 0.6, 0.8]), values) + ~known
    kinds = distinct(values)[1]
    left = _matched(sample.machine[rows], strata * (kinds.max() + 1) + kinds, first)
    return {"gap_left": left, "share": 1 - ratio(left, round(gap, 9)), "difference": difference}


def _summary(groups: tuple[str, str], levels: list[dict[str, Any]], columns: list[Any]) -> str:
    if not (known := [level for level in levels if abs(level["part"]) > 1e-9]):
        return ""
    most = max(known, key=lambda level: abs(level["part"]))
    way = max(("down", "up"), key=lambda way: np.ptp(most[f"marked_{way}"]))
    first, second = most[f"marked_{way}"]
    text = (
        f"The groups differ most at human score {most['level']}, where {first:.0%} of {groups[0]} "
        f"and {second:.0%} of {groups[1]} answers were marked {way}."
    )
    for column in columns:
        if column["share"] >= 0.25:
            share = min(column["share"], 1)
            text += f" Differences in {column['column']} account for {share:.0%} of the gap."
    return text


def explain(
    sample: Sample,
    groups: tuple[str, str],
    sides: tuple[Bools, Bools],
    columns: Mapping[str, Any],
    level_names: list[str],
) -> dict[str, Any]:
    """Explain the gap, in points at equal human score. `sides` says which groups are on each."""
    levels = _levels(sample, sides, level_names)
    gap = float(sum(level["part"] for level in levels))
    accounts = [{"column": name} | _column(sample, sides, v, gap) for name, v in columns.items()]
    summary = _summary(groups, levels, accounts)
    return {"groups": groups, "gap": gap, "summary": summary, "levels": levels, "columns": accounts}
