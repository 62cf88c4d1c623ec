"""Whether humans have stopped rating a group's responses."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from evenhand.data.arrays import ratio, tabulate
from evenhand.data.bounds import SHOWN

from .sample import Sample

MANY = 100  # responses; a period that has only just begun has fewer
SURE = 1e-4  # the chance of so few ratings at the usual rate


class Lapse(NamedTuple):
    """From this period on, a group has so many responses, and so few of them were rated."""

    group: int
    start: int
    responses: int
    rated: int


def longest_lapse(everyone: Sample, periods: int, allowed: int) -> Lapse | None:
    """Of more than `allowed` periods, with under 10 ratings and far fewer than before."""
    assert everyone.period is not None
    cells, shape = (everyone.period, everyone.group), (periods, len(everyone.names))
    responses, rated = (
        tabulate(cells, shape, each)[::-1].cumsum(0)[::-1].astype(int)
        for each in (None, ~np.isnan(everyone.human))
    )
    before, rated_before = responses[0] - responses, rated[0] - rated
    of_all = ratio(rated_before.sum(1), before.sum(1), 0)[:, None]  # for a group that is new
    usual = np.where(before >= MANY, ratio(rated_before, before, 0), of_all)
    lapsed = (rated < SHOWN) & (responses >= MANY) & (bdtr(rated, responses, usual) < SURE)
    for start, group in np.argwhere((lapsed & everyone.reported)[: max(periods - allowed, 0)]):
        return Lapse(*map(int, (group, start, responses[start, group], rated[start, group])))
    return None
