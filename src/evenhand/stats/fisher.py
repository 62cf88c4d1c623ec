"""Fisher's exact test, which every case of every report needs.

scipy's takes about a tenth of a small audit's time, and most of a second to import, which would
miss the speed targets in docs/benchmarks.md. The tests hold this one to it.
"""

import numpy as np
from scipy.special import gammaln

from evenhand.data.arrays import Floats


def fisher_exact(right: Floats, total: Floats) -> float:
    """Two-sided p that two groups are right as often: the chance of all tables no likelier."""
    hits = right.sum()
    k = np.arange(max(hits - total[1], 0), min(hits, total[0]) + 1)
    weight = -sum(gammaln(n + 1) for n in (k, total[0] - k, hits - k, total[1] - hits + k))
    chance = np.exp(weight - np.max(weight))
    return float(chance[chance <= chance[k == right[0]] * (1 + 1e-7)].sum() / chance.sum())
