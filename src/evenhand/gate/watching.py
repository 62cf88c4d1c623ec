"""Early warnings: which moves in the machine's scores count, and whether ratings settle them."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from evenhand.data.arrays import Floats, ratio
from evenhand.data.labels import students
from evenhand.results import Finding
from evenhand.results.cases import TrueShift
from evenhand.results.periods import Selected, Signal, Warned
from evenhand.stats.drift import Series
from evenhand.stats.gaps import Z95, critical
from evenhand.stats.selection import Selection

from .alpha import recent_starts
from .units import amount, span, unit

SAID = {
    "score": "machine scores of {who} have {moved} by {size}",
    "unscored": "share of responses by {who} that get no score has {moved} by {size}",
    "routed": "share of responses by {who} that go to humans has {moved} by {size}",
}
UNLIKE, SURE = 0.05, 0.001  # the distance and the p-value at which rated responses are unlike all
SELECTED: dict[Selected, str] = {
    "representative": "The responses that humans rated show no difference from the rest, in their "
    "groups, items or machine scores.",
    "weighted": "With their sampling weights, the rated responses stand for the rest.",
    "unknown": "The responses that humans rated are unlike the rest in their groups, items or "
    "machine scores, by {:.0%}, and how they were chosen is not known. The figures may not "
    "hold for the rest. {}",
    "not checked": "",
}
GIVE_WEIGHTS = "Give each its sampling_weight, or choose them with evenhand sample."
CHECK_THE_WEIGHTS = "Their sampling weights do not account for that, so check those."


class Move(NamedTuple):
    """Of one group's mean, from a period to the latest. `item` is None for all items together."""

    signal: Signal
    item: int | None
    group: int
    start: int
    estimate: float
    se: float


def _last_greatest(values: Floats) -> int:
    """Periods in which a group has no responses tie with the next one."""
    return len(values) - 1 - int(values[::-1].round(9).argmax())


def moves(
    signal: Signal, series: Series, limit: float, alpha: float, pooled: bool
) -> Iterator[Move]:
    """Those past the limit that chance does not explain. An item's is left to its group's."""
    _, periods, items, groups = series.totals.shape
    if not (later := range(series.baseline, last := periods - 1)):
        return
    starts = {series.baseline, *(s for s in recent_starts(last) if s in later)}
    estimate, se = np.moveaxis(np.array([series.since(start) for start in later]), 1, 0)
    z = np.nan_to_num(np.abs(ratio(estimate, se, 0)))
    tests = len(starts) * groups * (1 if items == 1 else 2)
    needed = np.array([critical(alpha / tests), *[critical(alpha / tests / items)] * items])
    clear = (z > needed[:, None]) & (np.abs(estimate) > limit)
    found = clear[[start - later.start for start in starts]].any(0)
    found[0] &= pooled and items > 1
    found[1:] &= ~found[0]
    since = cache(lambda first, start: series.drift(start, last, (first, start)))
    for row, group in np.argwhere(found).tolist():
        at = _last_greatest(z[:, row, group]), row, group
        move = Move(signal, row - 1 if row else None, group, later[at[0]], estimate[at], se[at])
        # A move that ratings have long settled must not hide a newer one.
        while after := range(move.start + 1, last):
            sizes, errors = np.array([since(move.start, s) for s in after])[..., row, group].T
            best = _last_greatest(strength := np.nan_to_num(np.abs(ratio(sizes, errors, 0))))
            if strength[best] <= needed[row] or abs(sizes[best]) <= limit:
                break
            move = move._replace(start=after[best], estimate=sizes[best], se=errors[best])
        yield move


def _step(who: str, when: str, findings: Sequence[Finding], shift: TrueShift | None) -> str:
    if any(finding.verdict == "fail" for finding in findings):
        return (
            "The human ratings so far point to the scorer. To be sure, have humans rate more "
            f"responses by {who} and by other students, from {when}."
        )
    more = (
        {
            f"{shift.more_responses:,} more responses by {who}": shift.more_responses,
            f"{shift.more_from_others:,} more by other students": shift.more_from_others,
            f"{shift.more_second_ratings:,} a second time": shift.more_second_ratings,
        }
        if shift
        else {}
    )
    what = " and ".join(text for text, n in more.items() if n)
    what = f"about {what}" if what else f"more responses by {who} and by other students"
    return f"To tell a changed scorer from a changed cohort, have humans rate {what}, from {when}."


def warning(
    move: Move,
    about: tuple[str, str, str | None],
    since: str,
    findings: Sequence[Finding],
    shift: TrueShift | None,
) -> Warned:
    """`about` is its attribute, group and item. The rest is what the ratings since then show."""
    (by, group, item), half = about, Z95 * move.se
    who, size = students(group, by), abs(move.estimate)
    measure, moved = "shift" if move.signal == "score" else "routing", move.estimate > 0
    said = SAID[move.signal].format(
        who=who + f" on {item}" * bool(item),
        moved="risen" if moved else "fallen",
        size=f"{amount(measure, size)} {unit(measure)}",
    )
    ends = span(measure, (size - half, min(size + half, np.inf if move.signal == "score" else 1)))
    message = f"Early warning: from {since} on, the {said} (95% interval {ends})."
    settled = bool(shift and shift.cleared) and all(f.verdict == "pass" for f in findings)
    step = "Human ratings since then show that the scorer is still within its limits."
    if not settled:
        step = _step(who, f"{since} onwards", findings, shift)
    if not settled and move.signal != "score":
        step = f"Find out why, and have humans rate a sample of all responses from {since} onwards."
    return Warned(
        by=by,
        group=group,
        item=item,
        signal=move.signal,
        since=since,
        estimate=move.estimate,
        interval=(move.estimate - half, move.estimate + half),
        settled=settled,
        message=message,
        step=step,
    )


def selected(tests: Sequence[Selection], weighted: bool) -> tuple[Selected, str]:
    """What is known of how the rated responses were chosen, from a test for each attribute."""
    distance = max((test.distance for test in tests if test.p_value < SURE), default=0)
    state: Selected = "weighted" if weighted else "representative"
    state = "not checked" if not tests else "unknown" if distance > UNLIKE else state
    remedy = CHECK_THE_WEIGHTS if weighted else GIVE_WEIGHTS
    return state, SELECTED[state].format(distance, remedy)
