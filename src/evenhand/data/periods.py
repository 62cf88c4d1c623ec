"""Periods, from dates in the spellings that people use or from ordered labels."""

import datetime
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Literal

import numpy as np

from .bounds import within
from .errors import InputError
from .labels import EMPTY, Labels, fold, tidy
from .responses import Origin

Every = Literal["day", "week", "month"]
DateOrder = Literal["dmy", "mdy", "ymd"]
Date = datetime.date
# A time of day with any zone, or a spreadsheet's day and its fraction, of which the day is kept.
TIME = r"(?i)(?:T|,? +(?:at +)?)\d{1,2}:\d\d.*$|^(\d{5})[.,]\d+$"
IN_FIGURES = re.compile(r"(\d{1,4}) ?([-/.]) ?(\d{1,2}) ?[-/.] ?(\d{1,4})\.?")
MONTH = re.compile(r"(?i)(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)")
WEEKDAY = re.compile(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)([a-z]*day|s|rs?)?\.?,? (?=\d+[-/.]\d)")
SERIALS, SERIAL_ZERO = (36526, 73050), Date(1899, 12, 30)  # a spreadsheet's, from 2000 to 2099
MOST_SPELLINGS = 100_000
LIST_THEM = "List them in order, with periods = [...] in the config."


def _in_figures(text: str, order: str) -> Date | None:
    if not (found := IN_FIGURES.fullmatch(text)):
        return None
    parts = dict(
        zip("ymd" if len(found[1]) > 2 else order, map(int, found.group(1, 3, 4)), strict=True)
    )
    with suppress(ValueError):
        return Date(parts["y"] + 2000 * (parts["y"] < 100), parts["m"], parts["d"])
    return None


def _order(names: Sequence[str], column: str) -> DateOrder:
    """The one reading of dates such as 04/01/2027 that fits them all."""
    found = [each for name in names if (each := IN_FIGURES.fullmatch(name)) and len(each[1]) < 3]
    if all(each[2] == "." for each in found):
        return "dmy"
    orders: tuple[DateOrder, ...] = ("dmy", "mdy")
    readings = {order: [_in_figures(each[0], order) for each in found] for order in orders}
    fitting = [order for order in orders if None not in readings[order]]
    if len(fitting) == 1 or (fitting and readings["dmy"] == readings["mdy"]):
        return fitting[0]
    example = next((each[0] for each in found if int(each[1]) != int(each[3])), found[0][0])
    cause = f"{example} may have its day or its month first" if fitting else "no one order fits all"
    raise InputError(
        f'The dates in column {column!r} are ambiguous: {cause}. Set date_order = "dmy" or "mdy" '
        "in the config, or write them as 2027-01-31."
    )


def _in_words(text: str, column: str) -> tuple[Date, bool] | None:
    """A date that names its month, and whether it has a day."""
    from dateutil.parser import parse

    try:
        first, second = (parse(text, default=datetime.datetime(n, n, n)).date() for n in (4, 8))
    except (ValueError, OverflowError):
        return None
    if first.year != second.year:
        raise InputError(
            f"The dates in column {column!r} are ambiguous, as some have no year. {LIST_THEM}"
        )
    return first, first == second


def _date(text: str, order: DateOrder, column: str) -> tuple[Date, bool] | None:
    if re.fullmatch(r"\d{5}", text) and SERIALS[0] <= int(text) <= SERIALS[1]:
        return SERIAL_ZERO + datetime.timedelta(int(text)), True
    if MONTH.search(text):
        return _in_words(re.sub(r"(?<=\d)[T ]\d{6}$", "", text), column)
    text = re.sub(r"^(20\d\d)(\d\d)(\d\d)$", r"\1-\2-\3", text)
    found = _in_figures(text, order)
    return (found, True) if found else None


def _period(date: Date, every: Every) -> str:
    """Its name, which sorts in the order of time. A week starts on Monday."""
    if every == "month":
        return f"{date:%Y-%m}"
    return str(date) if every == "day" else f"week of {date - datetime.timedelta(date.weekday())}"


def _numbered(names: Sequence[str], column: str) -> Callable[[str], list[int]]:
    """The order of labels such as `Week 9` and `Q1 2027`, in which a year counts first."""

    def numbers(name: str) -> list[int]:
        return [*map(int, sorted(re.findall(r"\d+", name), key=lambda digits: len(digits) != 4))]

    shapes = {re.sub(r"[\W_]+", "", re.sub(r"\d+", "0", fold(name))) for name in names}
    if len(names) > 1 and (len(shapes) > 1 or not all(map(numbers, names))):
        raise InputError(
            f"Column {column!r} has neither dates alone nor labels that differ only in a number, "
            f"so their order is ambiguous. {LIST_THEM}"
        )
    runs = ([*map(len, re.findall(r"\d+", name))] for name in names)
    if len(names) > 1 and any(len(digits) > 1 + (4 in digits) for digits in runs):
        raise InputError(
            f"The order of column {column!r} is ambiguous: its labels have several numbers, and "
            f"are no dates with a year. {LIST_THEM}"
        )
    lone = sorted(each[0] for each in map(numbers, names) if len(each) == 1)
    if lone and 45 <= lone[-1] <= 53 and lone[0] <= 8 and np.diff(lone).max() > 12:
        raise InputError(
            f"The order of column {column!r} is ambiguous, as its weeks may run over a new year. "
            f"Add the year to them. {LIST_THEM}"
        )
    return numbers


def _ordered(raw: Labels, names: Sequence[str], key: Callable[[str], object]) -> Labels:
    """Names with one key are one period."""
    keys = [key(name) for name in names]
    order = sorted({repr(each): each for each in keys}.values())  # type: ignore[type-var]
    place = {repr(each): at for at, each in enumerate(order)}
    codes = np.array([place[repr(each)] for each in keys], np.int32)
    spelled = {code: name for name, code in sorted(zip(names, codes.tolist(), strict=True))}
    return Labels(codes[raw.codes], tuple(spelled[at] for at in range(len(order))))


def _listed(name: str, listed: Sequence[str], column: str) -> int:
    if fold(name) not in (known := [*map(fold, listed)]):
        raise InputError(f"Column {column!r} has a label that is not among the config's periods.")
    return known.index(fold(name))


def periods(
    raw: Labels,
    origin: Origin,
    column: str,
    every: Every,
    order: DateOrder | None,
    listed: Sequence[str],
) -> Labels:
    """With codes in the order of time. `raw` has no times of day."""
    if len(raw.names) > MOST_SPELLINGS:
        raise InputError(f"Column {column!r} has too many different values to be dates or periods.")
    names = [WEEKDAY.sub("", tidy(name)) for name in raw.names]
    if blank := [at for at, name in enumerate(names) if name.casefold() in EMPTY]:
        rows = origin.describe(np.isin(raw.codes, blank))
        raise InputError(f"Column {column!r} has no period in {rows}.")
    if listed:
        return _ordered(raw, names, partial(_listed, listed=listed, column=column))
    order = order or _order(names, column)
    if any(dates := [_date(name, order, column) for name in names]):
        if not all(dates):
            rows = origin.describe(np.array([not date for date in dates])[raw.codes])
            raise InputError(f"Column {column!r} has dates, but none in {rows}.")
        unit: Every = every if all(date and date[1] for date in dates) else "month"
        found = _ordered(raw, [_period(date[0], unit) for date in dates if date], str)
    else:
        found = _ordered(raw, names, _numbered(names, column))
    within("periods", len(found.names), f"Column {column!r}", "Group dates by week or by month.")
    return found
