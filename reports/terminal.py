"""The summary at the end of a run."""

import re
from collections.abc import Iterator

from evenhand.results import Document

from .headline import Headline
from .notes import notes, sensitivities, worst_groups
from .words import interval, number, true_shift

MOST_REASONS, MOST_ITEMS, MOST_LINES = 5, 5, 6


def _reasons(headline: Headline) -> Iterator[str]:
    step = ""
    for reason in headline.reasons[:MOST_REASONS]:
        yield f"  {reason.label}: {reason.text}"
        if step != (step := reason.step) and step:
            yield f"    Next: {step}"
    if (more := len(headline.reasons) - MOST_REASONS) > 0:
        yield f"  ... and {more:,} more"


def _items(headline: Headline) -> Iterator[str]:
    """The worst few of those that did not pass."""
    several, named = len(headline.report.scorers) > 1, [i for i in headline.items if i.name]
    for item in named[: MOST_ITEMS * (len(named) > 1)]:
        if item.verdict != "pass":
            worst, whose = item.worst, f", {item.scorer}" * several
            shift = worst and (
                f"; true shift of {worst.group} {true_shift(worst.found)} SD "
                f"(95% interval {interval(worst.found.interval)})"
            )
            figures = f"QWK {number(item.qwk)}{shift or ''}"
            yield f"  {item.name}{whose}: {item.verdict}; {item.why}; {figures}"


def _differences(report: Document) -> Iterator[str]:
    for row in report.differences:
        if row.measure == "qwk":
            what = f"QWK of {row.scorer} less that of {row.against}"
            facts = f"{number(row.estimate, 3)} (paired 95% interval {interval(row.interval, 3)})"
            yield f"{what}{f' on {row.item}' * bool(row.item)}: {facts}."


def summary(report: Document) -> list[str]:
    """The verdict, its reasons and the next steps; then the items, the groups and the caveats."""
    headline = Headline(report)
    answers = [
        f"Study of {study.scorer}, {name}: {answer.answer}. {answer.control}"
        for study in report.studies
        for name, answer in study.answers.items()
    ]
    blocks = [
        [
            headline.title,
            *headline.notices,
            *headline.covers,
            *_reasons(headline),
            *headline.doubts,
        ],
        [headline.tally, *_items(headline)],
        [*worst_groups(report)][:MOST_LINES] + [*_differences(report)][:MOST_LINES],
        [*sensitivities(report)[:MOST_LINES], *notes(report), *answers, headline.rows],
    ]
    blocks[-1] += [note.message for note in report.notes if not note.headline]
    lines = [line for block in blocks if any(block) for line in (*filter(None, block), "")]
    # Not every terminal has the typographic minus.
    return [re.sub(r"−(?=\d)", "-", line) for line in lines[:-1]]
