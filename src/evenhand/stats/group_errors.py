"""Each group's mean error on the scale, for working out what a limit on its SMD would catch."""

from typing import NamedTuple

import numpy as np

from evenhand.data.arrays import Floats, ratio


class GroupErrors(NamedTuple):
    """By group, after any leading axes. An SD pools the human scores' and the machine's."""

    mean: Floats  # of the machine's score less the human's
    se: Floats
    own_sd: Floats
    overall: Floats  # the mean error of all groups together
    whole_sd: Floats

    @classmethod
    def of(cls, counts: Floats, scores: Floats) -> "GroupErrors":
        """From counts by group × item × human level × machine level, and scores by item × level."""
        h, m = np.broadcast_arrays(scores[:, :, None], scores[:, None, :])
        powers = np.stack([np.ones_like(h), h, m, h**2 + m**2, (m - h) ** 2], -1)
        own = np.tensordot(counts, powers, 3)

        def figures(sums: Floats) -> tuple[Floats, Floats, Floats]:
            n, human, machine, squares, errors = np.moveaxis(sums, -1, 0)
            mean = ratio(machine - human, n)
            spread = np.maximum(squares - ratio(human**2 + machine**2, n), 0)
            se = np.sqrt(ratio(np.maximum(errors - n * mean**2, 0), n * (n - 1)))
            return mean, se, np.sqrt(ratio(spread, 2 * (n - 1)))

        overall, _, whole_sd = figures(own.sum(-2, keepdims=True))
        return cls(*figures(own), overall, whole_sd)
