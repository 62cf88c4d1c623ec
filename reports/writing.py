"""Writing a run's files."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from evenhand.data.files import write_atomically
from evenhand.results import Document
from evenhand.results.document import Prediction

from . import figures, html, markdown
from .folder import clear
from .tables import ITEM_COLUMNS, STUDY_TABLES, TABLES, rows_to_csv, to_csv


def _files(report: Document) -> Iterator[tuple[str, bytes]]:
    drawn, synthetic = figures.study_figures(report), report.synthetic
    for name in STUDY_TABLES:
        if rows := list(TABLES[name](report)):
            yield f"study/{name}.csv", rows_to_csv(rows, synthetic)
    yield from ((f"study/{name}.svg", svg.encode()) for name, svg in drawn.items())
    if report.predictions:
        yield "predictions.csv", to_csv(Prediction._fields, report.predictions, synthetic)
    items = (row.values() for row in TABLES["items"](report))
    yield "verdicts.csv", to_csv(ITEM_COLUMNS, items, synthetic)
    yield "summary.md", markdown.summary(report).encode()
    yield "report.html", html.page(report, drawn).encode()
    yield "report.json", report.to_json().encode()


def write_reports(report: Document, folder: Path) -> None:
    """Write all of them, or leave no verdict. `report.json` comes last."""
    files = dict(_files(report))
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):  # so that two runs at once do not mix their files
        try:
            clear(folder)
            for name, content in files.items():
                write_atomically(folder / name, content)
        except BaseException:
            with suppress(OSError):
                clear(folder)
            raise
