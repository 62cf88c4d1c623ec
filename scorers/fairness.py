"""`fair = true`: the most accurate mix of a model's outputs whose true shifts are within a bound.

Beside the score, the model predicts each group's membership from the text. Adding a little of those
predictions, and of the answer's length, cancels what the features that go with a group add to its
scores. The mix is chosen on predictions for answers that the model had not seen.
"""

import numpy as np
from scipy.optimize import lsq_linear

from evenhand.data.arrays import Floats, ratio

from .protocol import Fairness

EVIDENT = 2.5  # standard errors, by which a group's text has to differ for it to be constrained
STIFFNESS = 30  # of the bound: a squared shift past it counts as this much squared error


def _shifts(outputs: Floats, scores: Floats, members: Floats, factor: float | None) -> Floats:
    """Each output's true shift in each group, group × output: d(M) − β d(H)."""
    both, found = np.c_[outputs, scores], []
    for own in members.T.astype(bool):
        inside, outside = both[own].mean(0), both[~own].mean(0)
        within = both - np.where(own[:, None], inside, outside)
        products, gap = within[:, -1] @ within, inside - outside
        r = ratio(products[0], np.sqrt(products[-1] * (within[:, 0] @ within[:, 0])), 0)
        steeper = factor or 1 / np.clip(r, 0.5, 1)  # as if the machine were as reliable as they
        found.append(gap[:-1] - steeper * ratio(products[:-1], products[-1], 0) * gap[-1])
    return np.array(found).reshape(-1, outputs.shape[1])


def mix(outputs: Floats, scores: Floats, fairness: Fairness, rows: Floats, bound: float) -> Floats:
    """The weight of each output: the score's, each group's, and last the length's.

    `rows` says which groups each of these answers is in.
    """
    plain, sds = np.asarray(np.arange(outputs.shape[1]) == 0, float), outputs.std(0)
    if not (sds[0] > 0 and scores.std() > 0):
        return plain
    z, human = ratio(outputs - outputs.mean(0), sds, 0), (scores - scores.mean()) / scores.std()
    present = (rows.sum(0) > 1) & (rows.sum(0) < len(rows) - 1)
    shifts = _shifts(z, human, rows[:, present], fairness.factor)
    # A text that says nothing of a group cannot shift it, and chasing that noise costs accuracy.
    se = np.sqrt(1 / rows.sum(0)[present] + 1 / (len(rows) - rows.sum(0)[present]))
    own = shifts[np.arange(len(shifts)), 1 + np.flatnonzero(present)]
    shifts = shifts[np.maximum(own, np.abs(shifts[:, 0])) > EVIDENT * se]
    if (np.abs(shifts[:, 0]) <= bound).all():
        return plain
    count, width = shifts.shape
    design = np.block(
        [
            [z / len(z) ** 0.5, np.zeros((len(z), count))],
            [STIFFNESS**0.5 * shifts, -(STIFFNESS**0.5) * np.eye(count)],
        ]
    )
    wanted, weights = np.r_[human / len(z) ** 0.5, np.zeros(count)], plain
    for _ in range(3):  # the mix is rescaled to the humans' SD, and its shifts with it
        most = np.r_[np.full(width, np.inf), np.full(count, bound * (z @ weights).std() + 1e-9)]
        weights = lsq_linear(design, wanted, (-most, most), "bvls").x[:width]
    return ratio(weights * scores.std(), sds, 0)
