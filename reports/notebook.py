"""A report inside a notebook, whose styles it must neither change nor need."""

from evenhand.results import Document
from evenhand.results.cases import STANDINGS

from . import figures, html
from .headline import Headline

MOST_CASES = 30  # past this, the whole page would bloat the notebook's file


def fragment(report: Document) -> str:
    """The headline and the worst cases, and for a small report the whole page in a frame."""
    headline, page = Headline(report), None
    if len(report.cases) <= MOST_CASES:
        page = html.page(report, figures.study_figures(report))
    cases = sorted(headline.gated, key=lambda case: STANDINGS.index(case.outcome))
    template = html.templates().get_template("notebook.html")
    return template.render(headline=headline, cases=cases, most=MOST_CASES, page=page)
