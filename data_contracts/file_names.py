"""What the names of several files say: which side of a split each is, and which item."""

import calendar
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from evenhand.data.labels import fold
from evenhand.data.periods import TIME

from .formats import Sheet

SPLIT_WORD = re.compile(r"(?:^|[\W_]+)(train(?:ing)?|dev|valid(?:ation)?|test)(?=$|[\W_])", re.I)
MONTH = "|".join([*calendar.month_name[1:], *calendar.month_abbr[1:], "sept"])
PERIOD_WORD = re.compile(
    r"(?i)(?<![^\W_])((week|wk|day|month|period)[\W_]*\d+|20\d\d([\W_]?w?\d\d){1,2}(?!\d)"
    rf"|(\d\d?[\W_]){{1,2}}20\d\d|(\d+[\W_]*)?({MONTH})(([\W_]*\d++)+|$))"
)
ITEM_WORD = re.compile(r"item|prompt|question|task|^(essay)?set$|^q$")


def without_times(dates: Any) -> Any:
    """A response belongs to the date that is written, whatever its time of day and its zone."""
    return pc.replace_substring_regex(dates, TIME, r"\1")


def _over_time(names: list[str], sheets: Sequence[Sheet], period: str) -> list[str]:
    """The files' items, less any dates. Numbered files that follow each other are one item."""
    names = [PERIOD_WORD.sub("", name).strip(" _-.") or "unnamed" for name in names]
    unnumbered = {re.sub(r"[\W\d_]", "", fold(name)) for name in names}
    if len(unnumbered) > 1 or ITEM_WORD.search(unnumbered.pop()):
        return names
    periods: dict[str, set[str]] = {name: set() for name in names}
    for name, sheet in zip(names, sheets, strict=True):
        if (cells := sheet.columns.get(period)) is not None:
            some = cells.take(np.arange(0, len(cells), 1 + len(cells) // 5000))
            periods[name].update(without_times(some).to_pylist())
    items = Counter(each for own in periods.values() for each in own)
    side_by_side = 2 * sum(n > 1 for n in items.values()) > len(items)
    return names if side_by_side else []


def from_names(
    names: list[str], sheets: Sequence[Sheet], period: str | None
) -> tuple[list[str], list[str]]:
    """Each file's side of a split, and its item. Either list is empty if the files are alike."""
    splits = [word.group(1) if (word := SPLIT_WORD.search(name)) else "" for name in names]
    if all(splits) and len({*map(fold, splits)}) > 1:
        names = [SPLIT_WORD.sub("", name).strip(" _-.") for name in names]
    else:
        splits = []
    names = _over_time(names, sheets, period) if period else names
    return splits, names if len({*map(fold, names)}) > 1 else []
