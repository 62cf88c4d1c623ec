"""A report inside a notebook, whose styles it must neither change nor need."""

from evenhand.results import Document

from . import html
from .headline import Headline

MOST_CASES = 30  # past this, the whole page would bloat the notebook's file


def fragment(report: Document) -> str:
    """The headline and the worst items, and for a small report the whole page in a frame."""
    page = html.page(report) if len(report.cases) <= MOST_CASES else None
    template = html.templates().get_template("notebook.html")
    return template.render(report=report, headline=Headline(report), most=MOST_CASES, page=page)
