"""Writing a run's files."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from evenhand.data.files import write_atomically
from evenhand.results import Document
from evenhand.results.document import Prediction

from . import figures, html, markdown
from .charts import FORMATS, saved
from .folder import clear
from .tables import ITEM_COLUMNS, STUDY_TABLES, TABLES, rows_to_csv, to_csv
from .workbook import workbook

PRIVATE_FILES = {"responses": "PRIVATE-responses.csv", "pairs": "PRIVATE-counterfactual-pairs.csv"}


def _figures(report: Document, wanted: bool) -> Iterator[tuple[str, bytes]]:
    of_the_study = figures.study_charts(report)
    for name, chart in (figures.charts(report) if wanted else of_the_study).items():
        figure = chart.figure()
        if name in of_the_study:
            yield f"study/{name}.svg", saved(figure, "svg")
        for kind in FORMATS if wanted else ():
            yield f"figures/{name}.{kind}", saved(figure, kind)


def _files(report: Document, with_figures: bool) -> Iterator[tuple[str, bytes]]:
    synthetic = report.synthetic
    for name in STUDY_TABLES:
        if rows := list(TABLES[name](report)):
            yield f"study/{name}.csv", rows_to_csv(rows, synthetic)
    yield from _figures(report, with_figures or bool(report.setting("figures")))
    if report.predictions:
        yield "predictions.csv", to_csv(Prediction._fields, report.predictions, synthetic)
    items = (row.values() for row in TABLES["items"](report))
    yield "verdicts.csv", to_csv(ITEM_COLUMNS, items, synthetic)
    yield "groups.csv", rows_to_csv([*TABLES["groups"](report)], synthetic)
    if report.monitoring:
        yield "periods.csv", rows_to_csv([*TABLES["periods"](report)], synthetic)
    yield "tables.xlsx", workbook(report)
    yield "summary.md", markdown.summary(report).encode()
    yield "report.html", html.page(report).encode()
    yield "report.json", report.to_json().encode()


def write_private(report: Document, folder: Path) -> None:
    """A folder that this makes can be read by its owner alone, and git ignores it."""
    if not folder.exists():
        folder.mkdir(0o700, parents=True)
        (folder / ".gitignore").write_text("*\n")
    for table, name in PRIVATE_FILES.items():
        (folder / name).unlink(missing_ok=True)
        if rows := [*TABLES[table](report)]:
            write_atomically(folder / name, rows_to_csv(rows, report.synthetic))


def write_reports(report: Document, folder: Path, with_figures: bool = False) -> None:
    """Write all of them, or leave no verdict. `report.json` comes last."""
    files = dict(_files(report, with_figures))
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
