"""The paper's metrics. Tables are human level × machine level, after any leading axes."""

import numpy as np

from evenhand.data.arrays import Floats, ratio


def _per_response(table: Floats, values: Floats) -> Floats:
    return ratio((table * values).sum((-2, -1)), table.sum((-2, -1)))


def accuracy(table: Floats) -> Floats:
    """The share of scores that equal the human's."""
    return _per_response(table, np.eye(table.shape[-1]))


def mae(table: Floats, levels: Floats) -> Floats:
    """Mean absolute error, in points."""
    return _per_response(table, np.abs(levels[:, None] - levels))


def precision(table: Floats) -> Floats:
    """Macro average over the levels that occur; 0 for a level that is never predicted."""
    given = table.sum(-2)
    occurs = given + table.sum(-1) > 0
    return ratio(ratio(np.diagonal(table, 0, -2, -1), given, 0).sum(-1), occurs.sum(-1))


def chance(table: Floats) -> Floats:
    """The table to expect if the two scores were unrelated."""
    margins = table.sum(-1, keepdims=True) * table.sum(-2, keepdims=True)
    return ratio(margins, table.sum((-2, -1), keepdims=True), 0)


def qwk(table: Floats, levels: Floats) -> Floats:
    """Quadratic weighted kappa."""
    squares = (levels[:, None] - levels) ** 2
    return 1 - ratio(_per_response(table, squares), _per_response(chance(table), squares))


def pooled_qwk(tables: Floats, values: Floats) -> Floats:
    """One QWK for a table of each item, where `values` is what each level is worth on each item."""
    human, machine, n = tables.sum(2), tables.sum(1), tables.sum()
    error = (tables * (values[:, :, None] - values[:, None, :]) ** 2).sum()
    first, second = (human * values).sum(), (machine * values).sum()
    by_chance = ((human + machine) * values**2).sum() - 2 * ratio(first * second, n)
    return 1 - ratio(error, by_chance * (by_chance > 1e-9))


def human_msg(first: Floats, second: Floats, levels: Floats) -> Floats:
    """The first group's mean human score minus the second's."""
    return _per_response(first, levels[:, None]) - _per_response(second, levels[:, None])


def machine_mean(table: Floats, levels: Floats) -> Floats:
    """The mean machine score."""
    return _per_response(table, levels)


def machine_msg(first: Floats, second: Floats, levels: Floats) -> Floats:
    """The first group's mean machine score minus the second's."""
    return machine_mean(first, levels) - machine_mean(second, levels)


def delta_msg(first: Floats, second: Floats, levels: Floats) -> Floats:
    """The human MSG minus the machine's."""
    return human_msg(first, second, levels) - machine_msg(first, second, levels)


def rates(table: Floats) -> tuple[Floats, Floats]:
    """Each level's one-against-the-rest true-positive and false-positive rate."""
    hits, earned = np.diagonal(table, 0, -2, -1), table.sum(-1)
    others = earned.sum(-1, keepdims=True) - earned
    return ratio(hits, earned), ratio(table.sum(-2) - hits, others)


def equalized_odds(first: Floats, second: Floats) -> Floats:
    """The larger of the TPR and FPR gaps, each averaged over the levels that both groups have."""
    shared = (first.sum(-1) > 0) & (second.sum(-1) > 0)
    averages = []
    for a, b in zip(rates(first), rates(second), strict=True):
        defined = shared & ~np.isnan(a - b)
        averages.append(np.abs(ratio(np.where(defined, a - b, 0).sum(-1), defined.sum(-1))))
    return np.asarray(np.maximum(*averages))


def quality(table: Floats, levels: Floats, its_qwk: Floats) -> dict[str, float]:
    """The paper's measures of a scorer on one set of responses, by name."""
    found = {"accuracy": accuracy(table), "mae": mae(table, levels), "precision": precision(table)}
    return {name: float(value) for name, value in (found | {"qwk": its_qwk}).items()}


def disparity(first: Floats, second: Floats, levels: Floats) -> dict[str, float]:
    """The paper's measures of the difference between two groups, by name."""
    human, machine = (
        float(human_msg(first, second, levels)),
        float(machine_msg(first, second, levels)),
    )
    eo = float(equalized_odds(first, second))
    return {"human_msg": human, "machine_msg": machine, "delta_msg": human - machine, "eo": eo}
