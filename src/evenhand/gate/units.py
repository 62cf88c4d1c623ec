"""A gap's figures as a sentence gives them: as a size, in the measure's own unit."""

import math
from collections.abc import Iterable

from evenhand.data.labels import students
from evenhand.data.text import decimal
from evenhand.results.findings import RATES
from evenhand.stats.contrasts import REST


def amount(measure: str, value: float) -> str:
    """Without the unit's name."""
    return decimal(100 * value, 1) if measure in RATES else decimal(value)


def unit(measure: str) -> str:
    """That name."""
    return "percentage points" if measure in RATES else "points" if measure == "msg" else "SD"


def span(measure: str, ends: Iterable[float | None], like: float = 1) -> str:
    """A range, turned to match a sentence that gives the size of `like`."""
    low, high = sorted(math.copysign(1, like) * (end or 0) for end in ends)
    return f"{amount(measure, low)} to {amount(measure, high)} {unit(measure)}"


def behind_first(groups: tuple[str, str], by: str, gap: float) -> list[str]:
    """The students of two groups, with those whom the gap is against first."""
    behind, ahead = groups[:: 1 if gap < 0 else -1]
    first = f"students outside the group {ahead}" if behind == REST else students(behind, by)
    return [first, students(ahead, by)]
