"""The tables that a technical committee files: each item × group's scores, agreement and flags."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from evenhand.data.arrays import Floats
from evenhand.results import Case
from evenhand.results.cases import Cell, GroupStandard, Standard
from evenhand.stats.measures import bands
from evenhand.stats.standard import is_adjacent

from .shifts import Shift

Row = dict[str, Any]
Counts = Sequence[Cell]
MOMENTS = ("human_mean", "human_sd", "machine_mean", "machine_sd", "exact", "adjacent")
# Williamson, Xi and Breyer's criteria. A flag asks for a look, and is no verdict.
MOST_SMD, LEAST_QWK, MOST_DEGRADATION = 0.10, 0.70, 0.10
FLAGS = {
    "SMD": f"the group SMD is past {MOST_SMD:.2f}",
    "QWK": f"QWK is under {LEAST_QWK:.2f}",
    "raters": f"QWK is more than {MOST_DEGRADATION:.2f} below the raters' own",
    "shift": "the group fails the audit of true shifts",
}


def table(case: Case, counts: Counts) -> Floats:
    """Human level × machine level."""
    found, (human, machine, n) = np.zeros((len(case.levels),) * 2), np.array(counts).T
    found[human.astype(int), machine.astype(int)] = n
    return found


def banded(case: Case, counts: Counts) -> Floats:
    """The same, with a long scale's levels in bands."""
    member = np.eye(len(case.level_names))[bands(np.array(case.levels))]
    return np.asarray(member.T @ table(case, counts) @ member)


def _moments(case: Case, counts: Counts) -> Row:
    """Of the human scores, and of the machine scores on the scale. The SDs are the sample's."""
    if not counts:
        return dict.fromkeys(MOMENTS)
    levels, cells = np.array(case.levels), table(case, counts)
    n, sides = cells.sum(), np.array([cells.sum(1), cells.sum(0)])
    means = sides @ levels / n
    sds = np.sqrt((sides * (levels - means[:, None]) ** 2).sum(1) / (n - 1))
    agreement = np.trace(cells) / n, cells[is_adjacent(levels)].sum() / n
    found = means[0], sds[0], means[1], sds[1], *agreement
    return dict(zip(MOMENTS, map(float, found), strict=True))


def figures(model: object, *names: str) -> Row:
    """Some attributes of a part of the report that may be absent."""
    return {name: getattr(model, name) if model else None for name in names}


def _raters(standard: Standard | GroupStandard | None) -> Row:
    humans = standard.human_human if standard else None
    found = figures(humans, "n", "smd", "qwk", "exact_agreement", "adjacent_agreement")
    return {f"raters_{key.removesuffix('_agreement')}": value for key, value in found.items()}


def _flags(row: Row, fails: bool = False) -> Row:
    qwk, smd, humans = row["qwk"], row.get("smd"), row["raters_qwk"]
    raised = (
        smd is not None and abs(smd) > MOST_SMD,
        qwk is not None and qwk < LEAST_QWK,
        qwk is not None and humans is not None and qwk < humans - MOST_DEGRADATION,
        fails,
    )
    names = [name for name, up in zip(FLAGS, raised, strict=True) if up]
    return row | {"flags": "withheld" if row["human_mean"] is None else ", ".join(names)}


def _true_shift(case: Case, group: str) -> Row:
    found = case.true_shift.get(group)
    (low, high), (least, most) = (
        getattr(found, name, None) or (None, None) for name in ("interval", "range")
    )
    ends = {"low": low, "high": high, "least": least, "most": most}
    return (
        {"true_shift": found and found.estimate}
        | {f"true_shift_{name}": end for name, end in ends.items()}
        | {"cleared": found and found.cleared}
    )


def group_rows(case: Case) -> Iterator[Row]:
    """A group of under 10 has only its size."""
    for name, n in case.groups.items():
        own, standard = case.tables.get(name), case.standard and case.standard.groups.get(name)
        row = (
            {"group": name, "n": n}
            | _moments(case, own.counts if own else ())
            | figures(own, "accuracy", "mae", "qwk")
            | figures(standard, "smd", "dsm")
            | _raters(standard)
            | figures(case.standing.get(name), "shift", "detectable")
            | _true_shift(case, name)
        )
        yield _flags(
            row, name in case.true_shift and Shift(case, name, case.true_shift[name]).fails
        )


def total_row(case: Case) -> Row:
    """The same for all its groups together."""
    row = {"group": None, "n": case.responses, "qwk": case.metrics.qwk, "smd": None}
    return _flags(row | _moments(case, case.counts) | _raters(case.standard))


def distribution(case: Case, group: str) -> Floats:
    """How many of a group's responses got each level or band: from humans, and from the machine."""
    cells = banded(case, case.tables[group].counts)
    return np.array([cells.sum(1), cells.sum(0)])
