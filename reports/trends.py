"""`--period`: each group over time, with its bands."""

from collections import Counter
from collections.abc import Callable, Iterator

from evenhand.results import Document
from evenhand.results.model import Interval
from evenhand.results.periods import Monitoring, PeriodRow
from evenhand.stats.gaps import Z95

from .charts import STYLES, Lines, Panel

MOST_TICKS = 6
Point = Callable[[PeriodRow], tuple[float | None, Interval | None]]


def _true_shift(row: PeriodRow) -> tuple[float | None, Interval | None]:
    ends = row.true_shift_range
    middle = sum(end or 0 for end in ends) / 2 if ends else None
    return middle if row.true_shift is None else row.true_shift, row.true_shift_interval


def _rate(name: str) -> Point:
    def point(row: PeriodRow) -> tuple[float | None, Interval | None]:
        if (share := getattr(row, name)) is None:
            return None, None
        half = Z95 * (share * (1 - share) / row.responses) ** 0.5
        return 100 * share, (100 * max(share - half, 0), 100 * min(share + half, 1))

    return point


PANELS: dict[tuple[str, str], Point] = {
    ("All responses", "Change in machine scores (SDs)"): lambda r: (r.drift, r.drift_interval),
    ("Those that humans rated", "True shift (SDs)"): _true_shift,
    ("Unscored", "Responses (%)"): _rate("unscored"),
    ("Routed to humans", "Responses (%)"): _rate("routed"),
}


def _panels(watched: Monitoring, by: str) -> Iterator[Panel]:
    rows, sizes = {(r.group, r.period): r for r in watched.rows if r.by == by}, Counter[str]()
    for row in rows.values():
        sizes[row.group] += row.responses
    x = [float(at) for at in range(len(watched.periods))]
    names = (period.removeprefix("week of ") for period in watched.periods)
    ticks = [*zip(x, names, strict=True)][:: -(-len(x) // MOST_TICKS)]
    for (title, unit), point in PANELS.items():
        lines, bands = {}, {}
        for group, _ in sizes.most_common(len(STYLES)):
            own = (rows.get((group, period)) for period in watched.periods)
            values, ends = zip(*(point(row) if row else (None, None) for row in own), strict=True)
            low, high = zip(*(each or (None, None) for each in ends), strict=True)
            lines[group], bands[group] = values, (low, high)
        if any(value for values in lines.values() for value in values):
            yield Panel(title, unit, x, ticks, lines, bands)


def trends(report: Document) -> dict[str, Lines]:
    """A figure for each scorer and attribute, by name."""
    found: dict[str, Lines] = {}
    for watched in report.monitoring:
        first = dict.fromkeys(watched.periods[at] for at in (0, watched.baseline - 1))
        note = (
            f"Machine scores are compared with those of {' to '.join(first)}, or with a later "
            "item's own first periods. "
            "Shaded: each period's own 95% interval."
        )
        for by in dict.fromkeys(row.by for row in watched.rows):
            title = f"{watched.scorer} over time, by {by}" + " (synthetic data)" * report.synthetic
            if panels := [*_panels(watched, by)]:
                found[f"trend-{len(found) + 1}"] = Lines(title, note, "Period", panels, False)
    return found
