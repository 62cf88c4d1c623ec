"""The names and number formats that every kind of report shares."""

from collections.abc import Sequence

from evenhand.data.text import decimal
from evenhand.results import Case
from evenhand.results.cases import TrueShift
from evenhand.results.findings import RATES

SYNTHETIC = "The demo data is synthetic, and shows nothing about real students."
ALL_ITEMS = "all items"
MARKS = {
    "pass": "✓ pass",
    "fail": "✗ FAIL",
    "inconclusive": "? inconclusive",
    "waived": "! waived",
}
MEASURES = {
    "accuracy": "accuracy",
    "shift": "score at equal human score",
    "true_shift": "true shift",
    "tpr": "TPR at the worst level",
    "fpr": "FPR at the worst level",
    "msg": "the machine's MSG",
    "msg_change": "change in MSG",
    "qwk": "QWK",
    "smd": "SMD",
    "degradation": "unrounded QWK, against the raters'",
    "group_smd": "group SMD",
    "unscored": "share unscored",
    "unscored_gap": "gap in the share scored",
    "routing_at": "routing at the worst level",
    "routed": "share routed",
    "counterfactual": "move in score",
}
IN_SDS = ("shift", "true_shift", "msg_change", "smd", "group_smd", "counterfactual")
Ends = Sequence[float | None]


def number(value: float | None, digits: int = 2) -> str:
    """A figure, or a dash where it is undefined."""
    return "–" if value is None else decimal(value, digits).replace("-", "−")


def percent(value: float | None) -> str:
    """A share."""
    return "–" if value is None else f"{value:.0%}"


def p_value(value: float | None) -> str:
    """A p-value."""
    return "–" if value is None else "< 0.0001" if value < 0.0001 else f"{value:.2g}"


def interval(ends: Ends | None, digits: int = 2) -> str:
    """An interval, or one figure if its ends look the same."""
    return " to ".join(dict.fromkeys(number(end, digits) for end in ends)) if ends else "–"


def measured(ends: Ends | None, measure: str) -> str:
    """The same in a measure's unit."""
    if not ends or None in ends:
        return "–"
    if measure in (*RATES, "unscored", "routed"):
        unit = " percentage points" if measure in RATES else "%"
        return interval([100 * (end or 0) for end in ends], 1) + unit
    return interval(ends) + (" SD" if measure in IN_SDS else " points" * (measure == "msg"))


def true_shift(found: TrueShift | None) -> str:
    """The estimate, or the range where there is none."""
    return interval(found.ends if found else None)


def label(case: Case, several_scorers: bool = True, by: bool = True) -> str:
    """A case's name, in words."""
    trained = case.training not in (None, "mixed") and f"{case.training} training set"
    parts = case.item or ALL_ITEMS, several_scorers and case.scorer, trained, by and f"by {case.by}"
    return ", ".join(part for part in parts if part)


def spaced(name: str) -> str:
    """An audit's name, in words."""
    return name.replace("_", " ")


def and_list(things: Sequence[str], most: int = 6) -> str:
    """Such as `a, b and c`."""
    *first, last = things if len(things) <= most else [*things[:most], f"{len(things) - most} more"]
    return f"{', '.join(first)} and {last}" if first else last
