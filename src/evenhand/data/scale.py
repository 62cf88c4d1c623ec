"""Score scales: declared, or inferred from the scores themselves."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Bools, Floats, Ints, rows_by_code
from .bounds import within
from .errors import InputError
from .labels import EMPTY, fold, tidy

OWN_SCALE_FROM = 30  # an item with fewer responses may not show its scale, and takes the file's
LOWEST_CODE = 7
AVERAGES = "If the scores are averages, declare their scale, as in --scale 0:3."
NO_SCORE = {cell for cell in EMPTY if not cell.startswith("#")}  # a spreadsheet's error is no blank
Declared = Iterable[float] | Iterable[str] | Mapping[str, float] | str


def number(cell: str) -> float | None:
    """The number in a cell, with a decimal point or comma; NaN if it is empty, None for words."""
    cell = fold(cell).replace("−", "-")
    if cell in NO_SCORE or cell == "none":
        return np.nan
    if re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?", cell):
        return float(cell.replace(",", "."))
    return None


@dataclass(frozen=True)
class Scale:
    """The levels of an item's scores, and their labels if they are not numbers."""

    levels: tuple[float, ...]
    labels: tuple[str, ...] = ()

    @classmethod
    def declare(cls, given: Declared) -> "Scale":
        """From a list of levels or labels, a table of min, max and step, or `0:3` or `A,B,C`."""
        if isinstance(given, str):
            if ":" not in given:
                return cls.declare(given.split(","))
            parts = [number(part) for part in given.split(":")]
            given = dict(zip(["min", "max", "step"], np.array(parts, float), strict=False))
        if isinstance(given, Mapping):
            low, high = (float(given.get(end, np.nan)) for end in ("min", "max"))
            step = float(given.get("step", 1))
            if not (step > 0 and 0 < high - low < np.inf) or given.keys() - {"min", "max", "step"}:
                raise InputError("A scale needs a min, a higher max and, if it is not 1, a step.")
            return cls(_grid(low, high, step))
        cells = [tidy(str(level)) for level in given]
        within("score levels", len(cells), "The scale")
        if len({cell.casefold() for cell in cells}) < max(len(cells), 2):
            raise InputError(
                "A scale needs two or more levels, each named once, or a range such as 0:4."
            )
        numbers = np.array([number(cell) for cell in cells], float)
        if np.isnan(numbers).any():
            return cls(tuple(map(float, range(len(cells)))), tuple(cells))
        return cls(tuple(np.unique(numbers.round(6)).tolist()))

    @property
    def names(self) -> tuple[str, ...]:
        """The levels as users write them."""
        return self.labels or tuple(f"{level:g}" for level in self.levels)

    def name(self, level: float) -> str:
        """One level as users write it."""
        return self.labels[int(level)] if self.labels else f"{level:g}"

    def read(self, cell: str) -> float | None:
        """The score in a cell; NaN if it is empty, None if it is not a score."""
        if not self.labels:
            return number(cell)
        labels = [fold(label) for label in self.labels]
        if fold(cell) in labels:
            return float(labels.index(fold(cell)))
        return np.nan if fold(cell) in NO_SCORE else None

    def nearest(self, scores: Floats, ties_up: bool = True) -> Floats:
        """Round to the nearest level. NaN stays NaN."""
        levels = np.array(self.levels)
        halves = (levels[:-1] + levels[1:]) / 2
        index = np.searchsorted(halves - 1e-9 if ties_up else halves + 1e-9, scores)
        return np.where(np.isnan(scores), np.nan, levels[index])

    def bounds(self, scores: Floats) -> tuple[Floats, Floats]:
        """The least and most that each machine score can be.

        A regression may overshoot the scale. A code is a whole number, so those get less room.
        """
        low, high = self.levels[0], self.levels[-1]
        overshoot, whole = max(high - low, 3), scores == np.round(scores)
        least = np.where(whole, max(min(low, 0), low - overshoot), low - overshoot)
        most = np.where(whole, _codes_above(scores, low, high, self.levels), np.inf)
        return least, np.minimum(most, high + overshoot)

    def refuse_if_only_the_ends(self, human: Floats) -> None:
        """`[0, 4]` and `1,5,0.5` list levels, but were meant as a range if others occur."""
        steps = np.diff(self.levels)
        if self.labels or not (len(steps) == 1 or (len(steps) == 2 and np.ptp(steps) > 1e-9)):
            return
        human = human[~np.isnan(human)]
        inside = (human > self.levels[0]) & (human < self.levels[-1]) & (human % 1 == 0)
        if (unlisted := human[inside & ~np.isin(human, self.levels)]).size > len(human) // 100:
            raise InputError(
                f"The scale has only the levels {', '.join(self.names)}, and the humans also gave "
                f"{unlisted.min():g}. Write a range as MIN:MAX or MIN:MAX:STEP, such as "
                f'"{human.min():g}:{self.names[-1]}".'
            )

    def holding(self, machine: Floats) -> "Scale":
        """This inferred scale, with the levels that only the machine uses."""
        given = np.unique(machine)
        if np.isin(given, self.levels).all():
            return self
        least, most = self.bounds(given)
        given = given[(least <= given) & (given <= most)].round(6)
        steps = (given - self.levels[0]) / np.diff(self.levels).min(initial=1)
        if not np.allclose(steps, steps.round(), rtol=0, atol=1e-4):
            return self  # fractions, which are rounded to the humans' levels
        return Scale(tuple(np.union1d(self.levels, given).tolist()))


def _codes_above(
    scores: Floats, low: float, high: float, levels: Sequence[float] | Floats
) -> Floats:
    """For each score, the value above which it stands apart from low..high, as codes do."""
    step = np.diff(levels).min() if len(levels) > 1 else 1
    far = max(2 * step, 0.4 * (high - min(low, 0)))
    # 7, 8 and 9 are the usual codes of a short scale, so one unused level below them is enough.
    return np.maximum(high + np.where(scores < 10, max(step, 1), far), LOWEST_CODE - 1e-9)


def _grid(low: float, high: float, step: float) -> tuple[float, ...]:
    count = round((high - low) / step) + 1
    within("score levels", count, "The scale", "Are the human scores averages, or codes?")
    return tuple((low + step * np.arange(count)).round(6).tolist())


def infer(human: Floats) -> Scale:
    """The evenly spaced levels that the human scores span, less those that look like codes."""
    human = human[(human >= 0) & np.isfinite(human)]
    odd = human % 0.5 != 0
    if odd.sum() <= max(len(human) // 100, len(human) >= OWN_SCALE_FROM):
        human = human[~odd]  # a slip such as 2.3 is off the scale, and makes no scale of tenths
    found = np.unique(np.unique(human).round(6))
    for first in range(max(len(found) - 4, 1), len(found)):  # codes are few, and stand at the top
        lower = found[:first] if first > 1 or len(found) < 3 else found[1:3]
        if found[first] > _codes_above(found[first], found[0], found[first - 1], lower):
            found = found[:first]
            break
    if len(found) < 2:
        return Scale(tuple(found.tolist()) or (0.0,))
    step = np.gcd.reduce((np.diff(found) * 1e6).round().astype(np.int64)) / 1e6
    if step < 0.05 or len(found) > 250:  # thirds, say, which no decimal grid holds
        within("score levels", len(found), "The human column", AVERAGES)
        return Scale(tuple(found.tolist()))
    return Scale(_grid(found[0], found[-1], step if len(found) > 2 else min(step, 1)))


@dataclass(frozen=True, repr=False)
class Scales:
    """Each item's scale. Methods take scores with their item codes, and work item by item."""

    each: tuple[Scale, ...]
    declared: tuple[bool, ...]

    @classmethod
    def of(cls, human: Floats, item: Ints, declared: Sequence[Scale | None]) -> "Scales":
        """Infer the scales that were not declared."""
        rows = rows_by_code(item, len(declared))
        shared = None
        each = []
        for given, own in zip(declared, rows, strict=True):
            if given:
                given.refuse_if_only_the_ends(human[own])
            if given is None and np.count_nonzero(~np.isnan(human[own])) < OWN_SCALE_FROM:
                shared = shared or infer(human[np.array([d is None for d in declared])[item]])
                given = shared
            each.append(given or infer(human[own]))
        return cls(tuple(each), tuple(given is not None for given in declared))

    @cached_property
    def ends(self) -> Floats:
        """Each item's lowest and highest level."""
        return np.array([(scale.levels[0], scale.levels[-1]) for scale in self.each])

    def _by_item(self, item: Ints) -> Iterator[tuple[Scale, bool, Ints]]:
        return zip(self.each, self.declared, rows_by_code(item, len(self.each)), strict=True)

    def holding(self, scores: Floats, item: Ints) -> "Scales":
        """With the levels that only this scorer or rater uses, where the scale was inferred."""
        each = (
            scale if declared else scale.holding(scores[rows])
            for scale, declared, rows in self._by_item(item)
        )
        return Scales(tuple(each), self.declared)

    def place(self, scores: Floats, item: Ints, ties_up: bool = True) -> Floats:
        """Scores rounded to their scale."""
        placed = np.empty(len(scores))
        for scale, declared, rows in self._by_item(item):
            own = scores[rows]
            placed[rows] = (scale if declared else scale.holding(own)).nearest(own, ties_up)
        return placed

    def between(self, human: Floats, item: Ints) -> Bools:
        """Which are continuous scores on a declared scale. A lone 2.3 is taken for a slip."""
        found = np.zeros(len(human), bool)
        for scale, declared, rows in self._by_item(item) if any(self.declared) else ():
            own, step = human[rows], np.diff(scale.levels).min(initial=np.inf)
            away = np.abs(own - scale.nearest(own))
            inside = (own > scale.levels[0] - step) & (own < scale.levels[-1] + step)
            found[rows] = (odd := inside & (away > 1e-6)) & declared
            found[rows] &= odd.sum() > max(np.count_nonzero(~np.isnan(own)) // 100, 1)
        return found

    def off(self, human: Floats, item: Ints) -> Bools:
        """Which human scores are not on their scale."""
        wrong = np.zeros(len(human), bool)
        for scale, _, rows in self._by_item(item):
            wrong[rows] = np.abs(human[rows] - scale.nearest(human[rows])) > 1e-6
        return wrong & ~self.between(human, item)

    def bounds(self, machine: Floats, item: Ints) -> tuple[Floats, Floats]:
        """The least and most that each machine score can be."""
        least, most = np.empty((2, len(machine)))
        for scale, declared, rows in self._by_item(item):
            own = machine[rows]
            if declared and (np.nan_to_num(own) % 1 == 0).all():  # levels, and no regression
                least[rows], most[rows] = scale.levels[0], scale.levels[-1]
            else:
                least[rows], most[rows] = scale.bounds(own)
        return least, most

    def out_of_bounds(self, machine: Floats, item: Ints) -> Bools:
        """Which machine scores cannot be scores at all."""
        least, most = self.bounds(machine, item)
        return (machine < least) | (machine > most)
