"""Which figures a report has, and what each shows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evenhand.results import Case, Document, Study
from evenhand.results.studies import FAIRNESS_OUTCOMES, OUTCOME_UNITS, OUTCOMES
from evenhand.stats.gaps import Z95

from .charts import Estimate, Forest, Lines, Panel, Values
from .committee import group_rows
from .items import items
from .shifts import Shift, shifts, widest
from .trends import trends

Chart = Forest | Lines
MOST_TICKS, MOST_ROWS = 12, 60
TRUE_SHIFT = "True shift against other students (SDs of the human scores)"
INTERVALS = "Dot or bar: the estimate, or the range that is known. Line: {}95% interval."


def _forest(title: str, up: str, rows: Sequence[tuple[str, Shift]]) -> Iterator[Forest]:
    known = [
        Estimate(name, found.ends, ends)
        for name, (_, _, found) in rows
        if found.ends and (ends := found.interval)
    ]
    if known:
        limits = {(shift.case.shift_limit, shift.case.ruled_out) for _, shift in rows}
        note = INTERVALS.format("")
        note += " Shaded: within the limit. Dashed: what a pass rules out." * (len(limits) == 1)
        note += f" The first {MOST_ROWS} of {len(known):,} are shown." * (len(known) > MOST_ROWS)
        shared = limits.pop() if len(limits) == 1 else (None, None)
        yield Forest(title, note, TRUE_SHIFT, up, known[:MOST_ROWS], *shared)


def _of_audits(report: Document) -> Iterator[tuple[str, Chart]]:
    def named(*parts: str | None, scorer: str) -> str:
        return ", ".join(filter(None, (*parts, scorer * (len(report.scorers) > 1))))

    each = [shift for case in widest(report) for shift in shifts(case)]
    rows = [(named(s.case.item, f"{s.case.by}: {s.group}", scorer=s.case.scorer), s) for s in each]
    yield from (("groups", f) for f in _forest("Each group's true shift", "Group", rows))
    rows = [
        (named(f"{item.name}: {item.worst.group}", scorer=item.scorer), item.worst)
        for item in items(report)
        if item.name and item.worst
    ]
    title = "The group that is worst off on each item"
    yield from (("items", f) for f in _forest(title, "Item and group", rows * (len(rows) > 1)))
    for measure, across in (("qwk", "QWK"), ("true_shift", "true shift (SDs of the human scores)")):
        if found := [
            Estimate(
                ", ".join(filter(None, (f"{d.scorer} − {d.against}", d.item, d.by, d.group))),
                d.ends,
                d.interval,
            )
            for d in report.differences
            if d.measure == measure
        ][:MOST_ROWS]:
            about = "Scorers side by side", INTERVALS.format("paired "), f"Difference in {across}"
            yield f"scorers-{measure}", Forest(*about, "Scorers", found)


def _cut(name: str) -> str:
    return name if len(name) <= 18 else f"{name[:17]}…"


def _msg_band(cases: Sequence[Case | None], study: Study, side: str) -> tuple[Values, Values]:
    """Each item's 95% interval for the gap in the humans' mean scores, or the machine's."""
    ends: list[tuple[float | None, float | None]] = []
    for case in cases:
        rows = {row["group"]: row for row in group_rows(case)} if case else {}
        if not case or not {*study.groups} <= case.tables.keys():
            ends.append((None, None))
            continue
        first, second = (rows[group] for group in study.groups)
        gap = first[f"{side}_mean"] - second[f"{side}_mean"]
        half = Z95 * sum(row[f"{side}_sd"] ** 2 / row["n"] for row in (first, second)) ** 0.5
        ends.append((gap - half, gap + half))
    return [low for low, _ in ends], [high for _, high in ends]


def _msg_panels(study: Study, report: Document) -> Iterator[Panel]:
    cases = {
        (c.item, c.training): c
        for c in report.cases
        if (c.scorer, c.by) == (study.scorer, study.by)
    }
    for training in study.trainings:
        rows = [row for row in study.disparity if row.training == training]
        ticks = [(float(at), _cut(row.item or "all")) for at, row in enumerate(rows)]
        own = [cases.get((row.item, training)) for row in rows]
        yield Panel(
            f"{study.learns} on {training}",
            "Mean score gap (points)",
            np.arange(len(rows)).tolist(),
            ticks[:: 1 + len(ticks) // MOST_TICKS],
            {"human": [row.human_msg for row in rows], "machine": [r.machine_msg for r in rows]},
            {side: _msg_band(own, study, side) for side in ("human", "machine")},
        )


def _dose_panels(study: Study) -> Iterator[Panel]:
    for metric in FAIRNESS_OUTCOMES:
        rows = [r for r in study.sweep if r.metric == metric and r.share is not None]
        low, high = ([(row.interval or [None, None])[end] for row in rows] for end in (0, 1))
        fair = None
        if metric == "eo" and (floor := study.noise_floor):
            fair = None if floor.low is None or floor.high is None else (floor.low, floor.high)
        name = OUTCOMES[metric].removeprefix("the ")
        yield Panel(
            name,
            f"{name} ({OUTCOME_UNITS[metric]})",
            [row.share or 0 for row in rows],
            [(share, f"{share:.0%}") for share in (0, 0.25, 0.5, 0.75, 1)],
            {"mean": [row.mean for row in rows]},
            {"mean": (low, high)},
            fair,
        )


def study_charts(report: Document) -> dict[str, Lines]:
    """The paper's Figure 3 and the dose-response curve, for each scorer, by name."""
    found, synthetic = {}, " (synthetic data)" * report.synthetic
    for number, study in enumerate(report.studies, 1):
        (first, second), scorer = study.groups, study.scorer
        if study.disparity:
            title = f"Mean score gap, {first} − {second}: {scorer}{synthetic}"
            note = "ΔMSG is the humans' gap less the machine's. Shaded: an item's 95% intervals."
            across = study.paired_by.capitalize()
            found[f"msg-{number}"] = Lines(title, note, across, [*_msg_panels(study, report)])
        if any(row.share is not None for row in study.sweep):
            title = f"By the {second} share of a training set of fixed size: {scorer}{synthetic}"
            note = f"Shaded: 95% interval across {study.paired_by}. Dotted: a fair scorer's EO."
            across = f"Share of {second} training responses"
            found[f"dose-{number}"] = Lines(title, note, across, [*_dose_panels(study)], False)
    return found


def charts(report: Document) -> dict[str, Chart]:
    """All of them, by name."""
    synthetic = " (synthetic data)" * report.synthetic
    found = {name: replace(c, title=c.title + synthetic) for name, c in _of_audits(report)}
    return found | study_charts(report) | trends(report)
