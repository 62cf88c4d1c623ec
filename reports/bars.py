"""Where an estimate, its interval and its limits fall on a bar, in percent of its width."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from evenhand.results import Check

from .shifts import Shift
from .words import Ends

LONGEST_AXIS = 2  # times the shift that a pass rules out; a small group's interval runs off it


class Bar(NamedTuple):
    """Each pair is a left end and a right one."""

    allowed: list[float]
    rules: list[float]
    interval: list[float]
    range: list[float]


class Axis(NamedTuple):
    """It reaches equally far to each side of its centre."""

    reach: float
    centre: float = 0

    @classmethod
    def of_shifts(cls, shifts: Sequence[Shift]) -> "Axis":
        """For the estimates and the limits, and as much of the intervals as is reasonable."""
        size = max((shift.case.ruled_out or 0 for shift in shifts), default=0) or 0.25
        ranges = _furthest(shift.found.ends or () for shift in shifts)
        intervals = _furthest(shift.found.interval or () for shift in shifts)
        return cls(1.08 * max(1.3 * size, ranges, min(intervals, LONGEST_AXIS * size)))

    def places(self, values: Ends | None) -> list[float]:
        """What is off the axis is at its end."""
        at = (50 + 50 * (x - self.centre) / self.reach for x in values or () if x is not None)
        return [round(min(max(each, 0), 100), 1) for each in at]


def _furthest(each: Iterable[Ends]) -> float:
    return max((abs(end or 0) for ends in each for end in ends), default=0)


def _both_ways(size: float | None) -> list[float]:
    return [] if size is None else [-size, size]


def shift_bar(shift: Shift, axis: Axis) -> Bar:
    """A true shift, against its limit and the size that has to be ruled out."""
    case, _, found = shift
    rules = [0, *_both_ways(case.ruled_out)]
    return Bar(*map(axis.places, (_both_ways(case.shift_limit), rules, found.interval, found.ends)))


def decided_by(check: Check) -> tuple[Ends, Ends | None]:
    """The quantity that is held to the limit, and its interval."""
    return (check.net, check.net_interval) if check.net else ([check.estimate] * 2, check.interval)


def check_bar(check: Check) -> Bar | None:
    """That quantity against its limit, on an axis of its own."""
    if check.estimate is None or (limit := check.limit) is None:
        return None
    middle, ends = decided_by(check)
    values = [end for end in (*middle, *(ends or ())) if end is not None]
    if check.at_least:
        axis = Axis(1.3 * max(*(abs(value - limit) for value in values), 0.01), limit)
        allowed = [limit, limit + axis.reach]
    else:
        axis, allowed = Axis(1.15 * max(*map(abs, values), 1.5 * limit, 1e-9)), [-limit, limit]
    return Bar(*map(axis.places, (allowed, [axis.centre], ends, middle)))
