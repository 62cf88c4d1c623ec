"""The summary at the end of a run."""

from evenhand.results import Document

from .headline import Headline

MOST_REASONS = 5


def summary(report: Document) -> list[str]:
    """The verdict and its main reasons."""
    headline = Headline(report)
    reasons = [f"  {reason.label}: {reason.text}" for reason in headline.reasons]
    more = len(reasons) - MOST_REASONS
    answers = [
        f"Study of {study.scorer}, {name}: {answer.answer}. {answer.control}"
        for study in report.studies
        for name, answer in study.answers.items()
    ]
    lines = [
        headline.title,
        *headline.notices,
        *reasons[:MOST_REASONS],
        f"  ... and {more:,} more" * (more > 0),
        headline.tally,
        headline.sensitivity,
        *headline.notes,
        *answers,
        headline.rows,
        *(note.message for note in report.notes if not note.headline),
    ]
    return [line for line in lines if line]
