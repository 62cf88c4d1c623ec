"""A summary for a pull request, or for `$GITHUB_STEP_SUMMARY`."""

import re
from collections.abc import Iterator, Sequence

from evenhand.results import Document

from .headline import Headline
from .notes import notes, sensitivities
from .shifts import shifts, widest
from .words import ALL_ITEMS, interval, label, number, true_shift

MOST_REASONS, MOST_ROWS = 10, 50


def text(words: str) -> str:
    """Users' text stays text: no markup, link, mention or table cell can come of it."""
    special = r"[\\`*_\[\]<>|&~#@!$]|:(?=\S)|(?<=www)\."
    return re.sub(special, lambda found: f"&#{ord(found.group())};", " ".join(words.split()))


def _table(title: str, columns: str, rows: Sequence[Sequence[str]]) -> Iterator[str]:
    if rows:
        lines = [columns.split("|"), ["---"] * len(rows[0]), *rows[:MOST_ROWS]]
        yield f"### {title}"
        yield "\n".join(f"| {' | '.join(map(text, cells))} |" for cells in lines)
    if len(rows) > MOST_ROWS:
        yield f"The report has {len(rows) - MOST_ROWS:,} more rows."


def _tables(headline: Headline) -> Iterator[str]:
    report = headline.report
    groups = [
        (label(case), group, true_shift(found), interval(found.interval), shift.state)
        for case in widest(report)
        for shift in shifts(case)
        for _, group, found in [shift]
    ]
    columns = "case|group|true shift, SD|95% interval, SD|state"
    yield from _table("Each group against other students with the same true score", columns, groups)
    items = [
        (
            *(item.name or ALL_ITEMS, item.scorer, f"{item.verdict}: {item.status}"),
            *(f"{item.responses:,}", number(item.qwk)),
            f"{item.worst.group}: {true_shift(item.worst.found)}" if item.worst else "–",
            f"{item.why}. {item.step}" if item.why else "",
        )
        for item in headline.items
    ]
    columns = "item|scorer|verdict|responses|QWK|worst true shift, SD|why, and what next"
    yield from _table("Items, worst first", columns, items)
    differences = [
        (
            f"{row.scorer} less {row.against}" + f", on {row.item}" * bool(row.item),
            f"true shift of {row.group} by {row.by}, SD" if row.group else "QWK",
            interval(row.ends, 3),
            interval(row.interval, 3),
        )
        for row in sorted(report.differences, key=lambda row: row.measure)
    ]
    columns = "scorers|in|difference|paired 95% interval"
    yield from _table("Scorers side by side", columns, differences)


def summary(report: Document) -> str:
    """The headline, the groups, the items with the worst first, and the caveats."""
    headline = Headline(report)
    reasons = (
        f"- **{text(r.label)}.** {text(r.text)}" + f" **Next:** {text(r.step)}" * bool(r.step)
        for r in headline.reasons[:MOST_REASONS]
    )
    caveats = (*sensitivities(report)[:MOST_REASONS], *notes(report), headline.rows)
    blocks = [
        f"## evenhand: {text(headline.title)}",
        text(headline.about),
        *(f"> **{text(notice)}**" for notice in headline.notices),
        text(" ".join(headline.covers)),
        "\n".join(reasons),
        *map(text, (*headline.doubts, headline.tally)),
        *_tables(headline),
        "### How far the verdict reaches",
        "\n".join(f"- {text(each)}" for each in caveats),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"
