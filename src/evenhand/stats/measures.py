"""What is compared between groups: each measure gives every cell of a table a value."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from evenhand.data.arrays import Bools, Floats, Ints

MOST_BANDS = 21


@dataclass(frozen=True)
class Measures:
    """K measures on tables of strata × outcomes, such as human level × machine level."""

    names: tuple[str, ...]  # a rate's name stands once for each level
    values: Floats  # measure × stratum × outcome
    strata: Bools  # measure × stratum: where the measure applies
    in_sds: Bools  # whether the measure is given in human SDs
    steps: Floats  # the least by which one response's value can change

    @classmethod
    def of_outcome(
        cls, name: str, values: Floats, strata: int, in_sds: bool, step: float
    ) -> "Measures":
        """A single measure that depends on the outcome alone."""
        spread = np.broadcast_to(values, (1, strata, len(values)))
        return cls(
            (name,), spread, np.ones((1, strata), bool), np.array([in_sds]), np.array([step])
        )


def bands(levels: Floats) -> Ints:
    """Each level's band. On a long scale one level holds too few responses, so there are ten."""
    index = np.arange(len(levels))
    return index if len(levels) <= MOST_BANDS else index * 10 // len(levels)


def step_of(levels: Floats) -> float:
    """The distance between neighbouring levels."""
    return float(np.diff(levels).min()) if len(levels) > 1 else 1.0


@lru_cache(maxsize=8)
def audit_measures(scale: tuple[float, ...]) -> Measures:
    """Accuracy, the score, then every band's true-positive and false-positive rate."""
    levels = np.array(scale)
    size, band = len(levels), bands(levels)
    member = np.unique(band)[:, None] == band
    given = np.broadcast_to(member[:, None, :], (len(member), size, size))
    values = np.concatenate([[np.eye(size)], [np.broadcast_to(levels, (size, size))], given, given])
    strata = np.concatenate([np.ones((2, size), bool), member, ~member])
    names = ("accuracy", "shift", *["tpr"] * len(member), *["fpr"] * len(member))
    in_sds = np.array(names) == "shift"
    return Measures(names, values, strata, in_sds, np.where(in_sds, step_of(levels), 1.0))
