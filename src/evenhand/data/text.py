"""Numbers and lists, in words."""

from collections.abc import Sequence

from .arrays import Ints


def count(number: int, noun: str) -> str:
    """Such as `1 row` and `1,200 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(things: Sequence[object] | Ints, most: int = 10) -> str:
    """The first few things, and how many more there are."""
    shown = ", ".join(str(thing) for thing in things[:most])
    return shown if len(things) <= most else f"{shown} and {len(things) - most:,} more"


def p_text(p: float) -> str:
    """A p-value, with its relation."""
    return "p < 0.0001" if p < 0.0001 else f"p = {p:.2g}"


def confidence_text(confidence: float) -> str:
    """A confidence level, with as many digits as keep it short of 100%."""
    return f"{100 - float(f'{100 - 100 * confidence:.2g}'):.10g}%"


def sentence(text: str) -> str:
    """With a capital, and the rest as it is."""
    return text[:1].upper() + text[1:]


def decimal(value: float, digits: int = 2) -> str:
    """With no sign on a zero."""
    return f"{round(value, digits) + 0:,.{digits}f}"
