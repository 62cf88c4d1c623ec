"""Whether humans have stopped rating a group's responses."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, kl_div

from evenhand.data.arrays import ratio, tabulate
from evenhand.data.bounds import SHOWN

from .sample import Sample

MANY = 100  # responses; a period that has only just begun has fewer
SURE = 1e-4  # the chance of so few ratings at the usual rate


class Lapse(NamedTuple):
    """From this period on, a group has so many responses, and so few of them were rated."""

    group: int | None  # None: all groups together
    start: int
    responses: int
    rated: int


def longest_lapse(everyone: Sample, periods: int, allowed: int) -> Lapse | None:
    """Of more than `allowed` periods, with under 10 ratings and far fewer than is usual."""
    assert everyone.period is not None
    cells, shape = (everyone.period, everyone.group), (periods, len(everyone.names))
    each = np.array([tabulate(cells, shape, w) for w in (~np.isnan(everyone.human), None)], int)
    each = np.dstack([each.sum(2), each])  # (rated, all) × period × (everyone, then each group)
    rated, responses = since = each[:, ::-1].cumsum(1)[:, ::-1]
    # The usual rate is the least of several, so that a pilot that was rated in full sets none.
    usual = np.fmin(ratio(*(since[:, :1] - since)), np.roll(ratio(*each), 1, 0))
    usual[:, 1:] = np.fmin(usual[:, 1:], ratio(rated, responses)[:, :1])
    usual[0] = 0
    lapsed = (rated < SHOWN) & (responses >= MANY) & (bdtr(rated, responses, usual) < SURE)
    lapsed[:, 1:] &= everyone.reported
    # It starts where the shortfall is least likely, and not in a normal period before that.
    starts = np.where(lapsed, kl_div(rated, usual * responses), -1).argmax(0)
    for at in np.argsort(starts, kind="stable").tolist():
        if lapsed[start := int(starts[at]), at] and periods - start > allowed:
            group = at - 1 if at else None
            return Lapse(group, start, int(responses[start, at]), int(rated[start, at]))
    return None
