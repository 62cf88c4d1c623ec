"""Writing a run's files."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from evenhand import outputs
from evenhand.files import write_atomically

from . import figures, html, markdown, tables
from .headline import Json


def write_reports(report: Json, folder: Path, predictions: Mapping[str, Sequence[Any]]) -> None:
    """Write all of them, or leave no verdict. `report.json` comes last."""
    drawn = figures.study_figures(report)
    study = tables.study_tables(report) | {
        f"{name}.svg": svg.encode() for name, svg in drawn.items()
    }
    files = {f"study/{name}": content for name, content in study.items()}
    if predictions:
        rows = ([name, *row] for name in sorted(predictions) for row in predictions[name])
        files["predictions.csv"] = tables.to_csv(
            tables.PREDICTION_COLUMNS, rows, report["synthetic"]
        )
    files |= {
        "verdicts.csv": tables.verdicts(report),
        "summary.md": markdown.summary(report).encode(),
        "report.html": html.page(report, drawn).encode(),
        "report.json": json.dumps(report, allow_nan=False, separators=(",", ":")).encode(),
    }
    with FileLock(folder / ".lock"):  # so that two runs at once do not mix their files
        try:
            for name, content in files.items():
                write_atomically(folder / name, content)
        except BaseException:
            with suppress(OSError):
                outputs.clear(folder)
            raise
