"""How much work a file's cases are, which is checked before any of it is done."""

import numpy as np

from evenhand.data.bounds import TESTED, within
from evenhand.data.responses import Responses

ADVICE = "Merge groups in [groups], declare a coarser --scale, or audit fewer items at a time."


def refuse_too_large(data: Responses) -> None:
    """Every pair of groups is compared on a table of levels × levels, for each item."""
    cells = len(data.items) * len(data.scale(None).levels) ** 2
    for labels in data.groups.values():
        within("table cells (items × groups × levels²)", cells * len(labels.names), advice=ADVICE)
        tested = np.count_nonzero(np.bincount(labels.codes) >= TESTED)
        pairs = int(tested * (tested - 1) // 2)
        within("compared cells (items × pairs of groups × levels²)", cells * pairs, advice=ADVICE)
