"""How much input evenhand takes, and how few students it will judge or show."""

from .errors import InputError

MOST = {
    "rows": 30_000_000,
    "characters in one answer": 200_000,
    "characters in one line": 5_000_000,
    "cells in a sheet (rows × columns)": 30_000_000,
    "items": 2_000,
    "groups": 100,
    "periods": 750,
    "score levels": 250,
    "table cells (items × groups × levels²)": 50_000_000,
    "cells over time (periods × items × groups)": 10_000_000,
    "compared cells (items × comparisons × levels²)": 200_000_000,
}

TESTED = 5  # a group of this many students is tested, and can fail a case
SHOWN = 10  # no output gives scores for a smaller group
PAIRED = 12  # of more groups than this, the smaller are compared only with all the others
JUDGED = 20  # a case passes only with two groups of this many
MUST_CLEAR = 200  # a case passes only if a large bias against each such group is ruled out


def within(what: str, count: int, where: str = "The data", advice: str = "") -> None:
    """Refuse input that is past a stated limit."""
    if count > MOST[what]:
        message = f"{where} has {count:,} {what}; the limit is {MOST[what]:,}. {advice}"
        raise InputError(message.strip())
