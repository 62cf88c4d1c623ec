"""What a few score levels hide from the raters' agreement.

Raters who put an answer on the same side of a cut agree, whether it is just past that cut or far
past it. A noisier machine scores the second kind more surely, and a stronger group has more of
them. So it shows a gap at equal human score that the raters' reliability does not account for.
"""

import numpy as np
from scipy.special import ndtri

from evenhand.data.arrays import ratio

from .measures import MOST_BANDS
from .moments import WithinGroups

ANGLES = np.linspace(0, np.pi / 2, 33)  # whose sines are the correlations that are tabulated


def _linear_share(moments: WithinGroups, other: int, correlation: float) -> float:
    """Of this correlation of the human score with itself (0) or the machine's (1). (18)

    Both are taken for normal variables that were cut into levels. Plackett's identity gives their
    covariance as an integral over the normal variables' own correlation.
    """
    sizes = moments.margins[:, 0].sum(-1)
    shares = ratio(moments.margins, sizes[:, None, None], 0)
    cuts = ndtri(shares.cumsum(-1)[..., :-1].clip(1e-12, 1 - 1e-12))
    scores, steps = moments.scores[:, None], np.diff(moments.scores)
    variances = sizes @ ((shares * scores**2).sum(-1) - (shares * scores).sum(-1) ** 2)
    a, b = cuts[:, 0, :, None], cuts[:, other, None, :]
    weights = (sizes[:, None, None] * steps[:, :, None] * steps[:, None, :]).ravel() / (2 * np.pi)
    angles = np.r_[0, (ANGLES[1:] + ANGLES[:-1]) / 2][:, None]
    exponents = np.sin(angles) * (a * b).ravel() - (a * a + b * b).ravel() / 2
    slopes = np.exp(exponents / np.cos(angles) ** 2) @ weights
    slopes /= np.sqrt(variances[0] * variances[other])
    angle = np.interp(correlation, np.r_[0, slopes[1:].cumsum() * ANGLES[1]], ANGLES)
    return float(np.sin(angle) * slopes[0] / correlation)


def coarseness(moments: WithinGroups, factor: float) -> float:
    """By how much more a fair scorer's slope may have been flattened than by `factor`. (18)"""
    if not 1 < moments.scores.shape[1] <= MOST_BANDS or not 0 < moments.correlation < 1 / factor:
        return 1
    machine = _linear_share(moments, 1, moments.correlation)
    return max(machine / _linear_share(moments, 0, 1 / factor), 1)
