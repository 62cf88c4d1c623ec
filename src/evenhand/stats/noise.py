"""The allowance for noise in the human scores.

Among students with the same human score, those of the stronger group are on average truly a little
better, and a fair scorer sees that. The same holds at the ends of the scale for the group with the
wider spread. So the null lets the machine's score say as much about the group as the human's does.
"""

import numpy as np
from scipy.special import ndtri

from evenhand.data.arrays import Floats, ratio

FEWEST_PAIRS = 30
RELIABILITY = 0.75  # of a single human rating, at the low end of what programmes accept


def tilts(first: Floats, second: Floats, levels: Floats) -> list[Floats]:
    """The linear and the quadratic term of the first group's log-odds at each level.

    The arguments count human scores, comparison × item × level. The linear term's slope is the
    human MSG over the human variance.
    """
    both = first + second
    density = ratio(both, both.sum(-1, keepdims=True), 0)
    n_a, n_b = first.sum(-1, keepdims=True), second.sum(-1, keepdims=True)
    difference = ratio(first * n_b - second * n_a, n_a * n_b, 0)

    def along(weights: Floats, term: Floats) -> Floats:
        variance = (density * term**2).sum(-1, keepdims=True)
        slope = ratio((weights * term).sum(-1, keepdims=True), variance * (variance > 1e-12), 0)
        return slope * term

    linear = levels - (density * levels).sum(-1, keepdims=True)
    square = linear**2 - (density * linear**2).sum(-1, keepdims=True)
    square = square - along(density * square, linear)
    curve = along(difference, square)
    # Noise in the human scores hides part of a true difference in spread, so the term is enlarged.
    # But samples also differ in spread by chance, and allowing for all of that would hide a scorer
    # that pulls one group towards the middle, so it is shrunk by its own noise.
    chi_square = (density * curve**2).sum(-1, keepdims=True) * ratio(n_a * n_b, n_a + n_b, 0)
    kept = np.maximum(1 - ratio(1, chi_square, 1), 0)
    return [along(difference, linear), curve * kept / RELIABILITY]


def measured_share(rater_r: float, pairs: float, machine_r: float, sd_ratio: float) -> float:
    """How much of that allowance is needed, once a second rating shows the humans' reliability.

    The full allowance supposes that all disagreement is the humans' noise. With reliability ρ, a
    fair scorer shows (1 − ρ)/ρ · r/(1 − r²) · sd(human)/sd(machine) of it. ρ is taken at the low
    end of its 95% interval, and a third is added, as rounding to a few levels is no normal noise.
    """
    if pairs < FEWEST_PAIRS or not (rater_r > 0 and 0 < machine_r < 1):
        return 1.0
    rho = np.tanh(np.arctanh(min(rater_r, 1 - 3 / pairs)) + ndtri(0.025) / np.sqrt(pairs - 3))
    if rho <= 0:
        return 1.0
    return float(min(1, 4 / 3 * (1 - rho) / rho * machine_r / (1 - machine_r**2) * sd_ratio))
