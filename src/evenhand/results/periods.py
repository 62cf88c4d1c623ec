"""What `--period` adds to a report."""

from typing import Literal

from .model import Figure, Interval, Model

Signal = Literal["score", "unscored", "routed"]
Selected = Literal["representative", "weighted", "unknown", "not checked"]


class PeriodRow(Model):
    """One group in one period, over all items. With too few students it has only its sizes."""

    by: str
    group: str
    period: str
    responses: int
    rated: int
    drift: Figure  # of its machine scores since the first periods, in their SDs
    drift_interval: Interval | None
    unscored: Figure
    routed: Figure
    true_shift: Figure
    true_shift_range: Interval | None
    true_shift_interval: Interval | None
    warned: bool


class Warned(Model):
    """A move in one group's machine scores or rates, from some period to the latest."""

    by: str
    group: str
    item: str | None
    signal: Signal
    since: str
    estimate: float
    interval: Interval
    settled: bool  # whether human ratings have shown that the scorer is still within its limits
    message: str
    step: str


class Monitoring(Model):
    """One scorer over time."""

    scorer: str
    periods: list[str]
    baseline: int  # how many of the first periods the machine scores are compared with
    rows: list[PeriodRow]
    warnings: list[Warned]
    unwatched: list[str]  # groups and items with too few responses in those to be compared
    selection: Selected
    selection_message: str
