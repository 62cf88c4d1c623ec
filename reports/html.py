"""One page that needs no network and runs no script."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from evenhand.results import Case, Check, Document
from evenhand.results.studies import OUTCOME_UNITS, OUTCOMES

from . import bars, committee, figures, glossary, notes, shifts, words
from .advice import Advice, deciding
from .audit_rows import audit_rows
from .headline import Headline
from .tables import TABLES
from .trends import trends

OPEN_CASES, CHANGES = 8, 12
MOST_BYTES, LEAST_DETAIL = 1_800_000, 150_000  # of the page, and of its cases' full tables
# On paper, the summary, the tables and the failures have to fit on 15 pages.
PRINTED = {"shifts": 45, "items": 50, "groups": 380, "distributions": 45, "failures": 8}
CASES = "<!--cases-->"


def within(sizes: Iterable[int], most: int) -> int:
    """How many of the first parts fit, and at least one."""
    return max(sum(total <= most for total in accumulate(sizes)), 1)


def grouped(cases: Iterable[Case], *keys: str) -> dict[tuple[Any, ...], list[Case]]:
    """In the order in which they come."""
    found: dict[tuple[Any, ...], list[Case]] = {}
    for case in cases:
        found.setdefault(tuple(getattr(case, key) for key in keys), []).append(case)
    return found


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
        *(words.number, words.percent, words.p_value, words.interval, words.measured),
        *(words.label, words.spaced, words.true_shift, notes.reliability),
        *(audit_rows, deciding, grouped, within),
    )
    environment.filters |= {function.__name__: function for function in filters}
    modules = (bars, committee, glossary, notes, shifts, words)
    environment.globals |= {module.__name__.rpartition(".")[2]: module for module in modules}
    environment.globals |= {"METRICS": OUTCOMES, "UNITS": OUTCOME_UNITS, "PRINTED": PRINTED}
    return environment


def _changes(cases: Sequence[Case]) -> list[tuple[Case, Check]]:
    """Every regression, and then the changes that came nearest to one."""
    checks = ((case, check) for case in cases for audit in case.audits for check in audit.checks)
    found = [(case, check) for case, check in checks if check.before is not None]
    found.sort(
        key=lambda x: (x[1].verdict != "fail", -abs((x[1].estimate or 0) / (x[1].fails_at or 1)))
    )
    return [pair for at, pair in enumerate(found) if at < CHANGES or pair[1].verdict == "fail"]


def _cases(report: Document, gated: list[Case], room: int) -> Iterator[str]:
    """Each has its opening. The worst have all their tables too, while the page has room."""
    module: Any = templates().get_template("case.html").module
    cases = sorted(gated, key=lambda case: (case.outcome != "fail", case.item is not None))
    cases += [case for case in report.cases if not case.gated]

    advice = {c.id: Advice(c, report) for c in gated if deciding(c)}
    # What fails alike under every attribute is opened, and printed, once.
    failures = (
        case for case in cases[::-1] if case.id in advice and case.outcome != "inconclusive"
    )
    once = {*{(c.item, c.scorer, advice[c.id].audit.message): c.id for c in failures}.values()}
    urgent = [case.id for case in cases if case.id in once][: PRINTED["failures"]]

    def shown(case: Case, in_full: bool) -> str:
        opened = case.id in urgent or (case.gated and len(gated) <= OPEN_CASES)
        return str(module.show_case(case, advice.get(case.id), in_full, opened, case.id in urgent))

    briefs = [shown(case, False) for case in cases]
    room = max(room - sum(len(brief.encode()) for brief in briefs), LEAST_DETAIL)
    for case, brief in zip(cases, briefs, strict=True):
        text = shown(case, True) if room > 0 else brief
        room -= len(text.encode()) - len(brief.encode())
        yield text


def page(report: Document) -> str:
    """The report."""
    headline, charts = Headline(report), figures.study_charts(report) | trends(report)
    frame = (
        templates()
        .get_template("report.html")
        .render(
            report=report,
            headline=headline,
            scorers=[*TABLES["scorers"](report)],
            changes=_changes(headline.gated),
            charts={name: (c, map(Markup, c.for_the_page())) for name, c in charts.items()},
            cases=Markup(CASES),
        )
    )
    room = MOST_BYTES - len(frame.encode())
    return frame.replace(CASES, "".join(_cases(report, headline.gated, room)))
