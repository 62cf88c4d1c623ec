"""How well two sets of scores agree, within items."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from evenhand.data.arrays import Floats, quotient, ratio

from .gaps import margin
from .measures import step_of

OWN_SD_FROM = 30


def units(human: Floats, levels: Floats) -> Floats:
    """One over each item's human SD, from counts by item × level.

    An item too small or too uniform to have a usable SD takes the one within all items.
    """
    n = human.sum(1)
    squares = (human * (levels - ratio(human @ levels, n, 0)[:, None]) ** 2).sum(1)
    squares = squares * (np.count_nonzero(human, axis=1) > 1)
    overall = ratio(squares.sum(), np.maximum(n - 1, 0).sum(), 0)
    variance = np.where((n >= OWN_SD_FROM) & (squares > 0), ratio(squares, n - 1, 0), overall)
    return ratio(1, np.sqrt(variance))


@dataclass(frozen=True)
class Estimate:
    """A statistic of a table, and each cell's influence on it."""

    value: float
    influence: Floats
    table: Floats
    step: float  # how far it would move if every score were one level off

    def interval(self, alpha: float, inflation: float = 1.0) -> tuple[float, float]:
        """By the delta method, with width even where no error was seen."""
        n = self.table.sum()
        se = np.sqrt(ratio((self.table * self.influence**2).sum() * inflation, n * (n - 1)))
        t = -float(stdtrit(max(n / inflation - 1, 1), alpha / 2))
        half = float(margin(se, n / inflation, self.step, t))
        return self.value - half, self.value + half


class AgreementMoments:
    """Moments of a table of item × human level × machine level, in units of the human SD."""

    def __init__(self, table: Floats, levels: Floats, unit: Floats) -> None:
        self.table, self.n = table, table.sum()
        unit, size = unit[:, None, None], table.sum((1, 2), keepdims=True)
        self.human, self.machine = levels[:, None] * unit, levels * unit
        self.step = step_of(levels) * self.mean(unit)
        self.human_mean, self.machine_mean = (
            ratio((table * scores).sum((1, 2), keepdims=True), size, 0)
            for scores in (self.human, self.machine)
        )
        h, m = self.human - self.human_mean, self.machine - self.machine_mean
        self.human_var = self.mean(h**2)
        self.machine_var = round(self.mean(m**2), 20)  # a constant scorer's is exactly zero
        self.covariance = self.mean(h * m)

    def mean(self, values: Floats) -> float:
        """The average over all responses of a value for each cell."""
        return quotient((self.table * values).sum(), self.n)

    @property
    def sd_ratio(self) -> float:
        """The human SD over the machine's."""
        return float(np.sqrt(ratio(self.human_var, self.machine_var)))

    @property
    def correlation(self) -> float:
        """Pearson's r."""
        return quotient(self.covariance, np.sqrt(self.human_var * self.machine_var))

    @cached_property
    def qwk(self) -> Estimate:
        """Quadratic weighted kappa: 1 − the squared error over that of scores paired by chance."""
        error = (self.machine - self.human) ** 2
        bias = (self.machine_mean - self.human_mean) ** 2
        chance = self.human_var + self.machine_var + self.mean(bias)
        loss = quotient(self.mean(error), chance)
        on_chance = (
            (self.human - self.machine_mean) ** 2 + (self.machine - self.human_mean) ** 2 - bias
        )
        influence = ratio(loss * on_chance - error, chance)
        return Estimate(1 - loss, influence, self.table, quotient(self.step**2, chance))

    @property
    def smd(self) -> Estimate:
        """The machine's mean minus the humans', in human SDs."""
        error = self.machine - self.human
        value = self.mean(error)
        spread = (self.human - self.human_mean) ** 2 - self.human_var
        return Estimate(value, error - value - value * spread / 2, self.table, self.step)
