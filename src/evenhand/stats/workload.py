"""How much work a file's cases are, which is checked before any of it is done."""

import math

import numpy as np

from evenhand.data.bounds import PAIRED, TESTED, within
from evenhand.data.responses import Responses

ADVICE = "Merge groups in [groups], declare a coarser --scale, or audit fewer items at a time."


def refuse_too_large(data: Responses) -> None:
    """Groups are compared on a table of levels × levels, for each item."""
    cells = len(data.items) * len(data.scale(None).levels) ** 2
    for labels in data.groups.values():
        within("table cells (items × groups × levels²)", cells * len(labels.names), advice=ADVICE)
        tested = int((np.bincount(labels.codes) >= TESTED).sum())
        comparisons = math.comb(min(tested, PAIRED), 2) + tested
        within("compared cells (items × comparisons × levels²)", cells * comparisons, advice=ADVICE)
        if data.period:
            over_time = len(data.period.names) * len(data.items) * len(labels.names)
            advice = "Group dates by month, or audit fewer items at a time."
            within("cells over time (periods × items × groups)", over_time, advice=advice)
