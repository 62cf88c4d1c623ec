"""One page that needs no network and runs no script."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from evenhand.results import Case, Check, Document, Finding
from evenhand.results.cases import STANDINGS, Standing
from evenhand.results.studies import OUTCOMES
from evenhand.stats.measures import bands

from .headline import Headline, label, spaced
from .sensitivity import reliability, true_shift

MARKS = {"pass": "✓ pass", "fail": "✗ FAIL", "inconclusive": "? open", "waived": "! waived"}
MEASURES = {
    "accuracy": "accuracy",
    "shift": "score, in SDs",
    "true_shift": "true shift, in SDs",
    "tpr": "TPR, worst level",
    "fpr": "FPR, worst level",
    "msg": "machine MSG, points",
    "msg_change": "change in MSG, SDs",
    "qwk": "QWK",
    "smd": "SMD",
    "unscored": "share unscored",
    "unscored_gap": "gap in share scored",
    "routing_at": "routing, worst level",
    "routed": "share routed",
    "counterfactual": "move, in SDs",
}
OPEN_CASES, CHANGES = 8, 12


def number(value: float | None, digits: int = 3) -> str:
    """A figure, or a dash where it is undefined."""
    return "–" if value is None else f"{round(value, digits) + 0:,.{digits}f}".replace("-", "−")


def percent(value: float | None) -> str:
    """A share."""
    return "–" if value is None else f"{value:.0%}"


def p_value(value: float | None) -> str:
    """A p-value."""
    return "–" if value is None else "< 0.0001" if value < 0.0001 else f"{value:.2g}"


def interval(ends: Sequence[float | None] | None) -> str:
    """An interval."""
    return f"{number(ends[0])} to {number(ends[1])}" if ends else "–"


def state(audits: Sequence[Check]) -> Standing:
    """The worst verdict of an audit under several policies."""
    states: list[Standing] = [
        "waived" if isinstance(audit, Finding) and audit.waiver else audit.verdict
        for audit in audits
    ]
    return min(states, key=STANDINGS.index)


def bar_positions(check: Check) -> dict[str, float] | None:
    """Where a check's limits, interval and estimate fall on a bar from 0 to 200."""
    if check.estimate is None or check.limit is None:
        return None
    limit, estimate = check.limit, check.estimate
    ends = [estimate if end is None else end for end in check.interval or (None, None)]
    if check.at_least:
        span = 1.3 * max(*(abs(end - limit) for end in ends), 0.01)
        centre, safe = limit, (limit, limit + span)
    else:
        span = 1.15 * max(*map(abs, ends), 1.5 * limit, 1e-9)
        centre, safe = 0.0, (-limit, limit)
    places = (round(100 + 100 * (x - centre) / span) for x in (*safe, *ends, estimate))
    return dict(zip(("left", "right", "low", "high", "at"), places, strict=True))


def confusion(case: Case, group: str) -> list[list[int]]:
    """A group's table, with a long scale's levels in bands."""
    band = bands(np.array(case.levels))
    human, machine, counts = np.array(case.tables[group].counts).T
    table = np.zeros((band[-1] + 1,) * 2, int)
    np.add.at(table, (band[human], band[machine]), counts)
    return list(table.tolist())


@cache
def templates() -> jinja2.Environment:
    """Everything that is put into a template is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters: Any = (
        number,
        percent,
        p_value,
        interval,
        state,
        bar_positions,
        confusion,
        label,
        spaced,
        true_shift,
        reliability,
    )
    environment.filters |= {function.__name__: function for function in filters}
    environment.globals |= {"MARKS": MARKS, "MEASURES": MEASURES, "METRICS": OUTCOMES}
    return environment


def page(report: Document, figures: Mapping[str, str]) -> str:
    """The report. `figures` are SVGs that were themselves made from a template."""
    cases = sorted(report.cases, key=lambda case: (not case.gated, case.item is not None))
    sections: dict[tuple[str, str | None, str], list[Case]] = {}
    for case in cases:
        sections.setdefault((case.scorer, case.training, case.by), []).append(case)
    changes = [
        (case, check)
        for case in cases
        for audit in case.audits
        for check in audit.checks
        if check.before is not None
    ]
    changes.sort(
        key=lambda pair: (
            pair[1].verdict != "fail",
            -abs((pair[1].estimate or 0) / (pair[1].fails_at or 1)),
        )
    )
    gated = [case for case in cases if case.gated]
    opened = gated if len(gated) <= OPEN_CASES else [c for c in gated if c.verdict == "fail"]
    return (
        templates()
        .get_template("report.html")
        .render(
            report=report,
            headline=Headline(report),
            sections=sections,
            cases=cases,
            changes=[
                pair for at, pair in enumerate(changes) if at < CHANGES or pair[1].verdict == "fail"
            ],
            opened={case.id for case in opened[:OPEN_CASES]},
            figures=figures,
        )
    )
