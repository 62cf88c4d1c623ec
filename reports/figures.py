"""The study's figures."""

from collections.abc import Iterator

import numpy as np

from evenhand.results import Document, Study
from evenhand.results.studies import FAIRNESS_OUTCOMES, OUTCOMES

from .charts import Panel, chart

MOST_TICKS = 12


def _msg_panels(study: Study) -> Iterator[Panel]:
    for training in study.trainings:
        rows = [row for row in study.disparity if row.training == training]
        x = np.linspace(0, 1, len(rows)).tolist() if len(rows) > 1 else [0.5] * len(rows)
        ticks = [(at, (row.item or "all")[:16]) for at, row in zip(x, rows, strict=True)]
        human, machine = [row.human_msg for row in rows], [row.machine_msg for row in rows]
        lines = {"humans": human, "machine": machine}
        title = f"{study.learns} on {training}"
        yield Panel(title, x, ticks[:: 1 + len(ticks) // MOST_TICKS], lines, (human, machine))


def _dose_panels(study: Study) -> Iterator[Panel]:
    for metric in FAIRNESS_OUTCOMES:
        rows = [r for r in study.sweep if r.metric == metric and r.share is not None]
        low, high = ([(row.interval or [None, None])[end] for row in rows] for end in (0, 1))
        fair = None
        if metric == "eo" and (floor := study.noise_floor):
            fair = None if floor.low is None or floor.high is None else (floor.low, floor.high)
        yield Panel(
            OUTCOMES[metric].removeprefix("the "),
            [row.share or 0 for row in rows],
            [(share, f"{share:.0%}") for share in (0, 0.25, 0.5, 0.75, 1)],
            {"mean over seeds": [row.mean for row in rows]},
            (low, high),
            fair,
        )


def study_figures(report: Document) -> dict[str, str]:
    """The paper's Figure 3 and the dose-response curve, for each scorer, by file name."""
    figures, synthetic = {}, " (synthetic data)" * report.synthetic
    for number, study in enumerate(report.studies, 1):
        (first, second), scorer = study.groups, study.scorer
        if study.disparity:
            title = f"Mean score gap, {first} − {second}: {scorer}{synthetic}"
            note = "Shaded: ΔMSG, the humans' gap minus the machine's."
            figures[f"msg-{number}"] = chart(title, list(_msg_panels(study)), note, same_scale=True)
        if any(row.share is not None for row in study.sweep):
            title = f"By the {second} share of a training set of fixed size: {scorer}{synthetic}"
            note = f"Shaded: 95% band across {study.paired_by}. Dotted box: a fair scorer's EO."
            figures[f"dose-{number}"] = chart(
                title, list(_dose_panels(study)), note, same_scale=False
            )
    return figures
