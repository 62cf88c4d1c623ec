"""The summary at the end of a run."""

from pathlib import Path

from .headline import SYNTHETIC, Headline, Json

MOST_REASONS = 5


def summary(report: Json, folder: Path) -> list[str]:
    """The verdict, its main reasons, and where to read more."""
    headline = Headline(report)
    reasons = [f"  {reason.label}: {reason.text}" for reason in headline.reasons]
    more = len(reasons) - MOST_REASONS
    answers = [
        f"Study of {study['scorer']}, {name}: {answer['answer']}. {answer['control']}"
        for study in report["studies"]
        for name, answer in study["answers"].items()
    ]
    lines = [
        headline.title,
        SYNTHETIC * report["synthetic"],
        *headline.waivers,
        *reasons[:MOST_REASONS],
        f"  ... and {more:,} more" * (more > 0),
        headline.tally,
        headline.sensitivity,
        *headline.notes,
        *answers,
        headline.rows,
        *(contract["message"] for contract in report["contracts"] if contract["passed"]),
        f"Report: {folder / 'report.html'}",
    ]
    return [line for line in lines if line]
