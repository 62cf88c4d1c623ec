"""What a model that trains under `fair = true` is told about its training rows."""

from collections.abc import Sequence

import numpy as np

from evenhand.config.settings import Settings
from evenhand.data.arrays import Ints
from evenhand.data.bounds import JUDGED
from evenhand.data.labels import large_groups, reported
from evenhand.data.responses import Responses
from evenhand.scorers.protocol import Fairness
from evenhand.stats.reliability import LEAST, measured
from evenhand.stats.sample import Sample

LARGE = 60  # training responses; the two largest groups need only 20
OTHER_BOUNDS = (np.inf, 0.1, 0.06, 0.03, 0.01)  # which the report compares


def bounds(own: float) -> list[float]:
    """A scorer's own, and then the others."""
    return [own, *(bound for bound in OTHER_BOUNDS if bound != own)]


def fairness(
    data: Responses, rows: Ints, item: str | None, settings: Settings, within: Sequence[float]
) -> Fairness:
    """The large groups of every attribute, and the raters' reliability if it is known."""
    members = []
    for labels in data.groups.values():
        sizes = np.bincount(labels.codes[rows], minlength=len(labels.names))
        sizes *= reported(labels.names)
        large = np.flatnonzero(large_groups(sizes, LARGE, JUDGED))
        both_sides = len(large) == 2 and sizes[large].sum() == len(rows)
        members += [labels.codes[rows] == code for code in large[int(both_sides) :]]
    raters = measured(
        Sample.of(data, rows, settings.by[0], data.human, data.human), False
    ).reliability
    known = settings.reliability_of(item, data.items) if raters.source == "range" else raters.value
    columns = np.array(members, float).reshape(-1, len(rows)).T
    return Fairness(columns, None if known is None else 1 / max(known, LEAST), tuple(within))
