"""A summary for a pull request, or for `$GITHUB_STEP_SUMMARY`."""

import re

from evenhand.results import Document
from evenhand.results.cases import STANDINGS

from .headline import SYNTHETIC, Headline, label, spaced

MOST_REASONS, MOST_ROWS = 10, 50


def text(words: str) -> str:
    """Users' text stays text: no markup, link, mention or table cell can come of it."""
    special = r"[\\`*_\[\]<>|&~#@!$]|:(?=\S)|(?<=www)\."
    return re.sub(special, lambda found: f"&#{ord(found.group())};", " ".join(words.split()))


def summary(report: Document) -> str:
    """The headline, and a table of the cases with the worst first."""
    headline = Headline(report)
    blocks = [f"## evenhand: {text(headline.title)}", SYNTHETIC * report.synthetic]
    blocks += [f"> **{text(waiver)}**" for waiver in headline.waivers]
    blocks.append(
        "\n".join(f"- **{text(r.label)}.** {text(r.text)}" for r in headline.reasons[:MOST_REASONS])
    )
    blocks += map(text, (headline.tally, headline.sensitivity, *headline.notes, headline.rows))
    cases = sorted(headline.gated, key=lambda case: STANDINGS.index(case.outcome))
    rows = [
        "| case | verdict | failed audits | responses | QWK |",
        "| --- | --- | --- | --: | --: |",
    ]
    for case in cases[:MOST_ROWS]:
        failed = {
            spaced(a.name) + " (waived)" * bool(a.waiver)
            for a in case.audits
            if a.verdict == "fail"
        }
        qwk = "" if case.metrics.qwk is None else f"{case.metrics.qwk:.2f}"
        cells = (
            label(case),
            case.outcome,
            ", ".join(sorted(failed)),
            f"{case.responses:,}",
            qwk,
        )
        rows.append(f"| {' | '.join(map(text, cells))} |")
    blocks.append("\n".join(rows) if cases else "")
    blocks.append(
        f"The report has {len(cases) - MOST_ROWS:,} more cases." * (len(cases) > MOST_ROWS)
    )
    return "\n\n".join(filter(None, blocks)) + "\n"
