"""The files of a report folder."""

import os
from contextlib import suppress
from pathlib import Path

VERDICT_FILES = (
    "report.json",
    "report.html",
    "summary.md",
    "verdicts.csv",
    "tables.xlsx",
    "groups.csv",
    "periods.csv",
)
OTHER_FILES = ("predictions.csv", "power.json", "power.csv", "power.svg", "study", "figures")
FIGURES = ("groups", "items", "scorers-*", "msg-[0-9]*", "dose-[0-9]*", "trend-[0-9]*")
PREDICTIONS = b"scorer,row,item,fold,seed,training,score"


def clear(folder: Path) -> None:
    """Remove the files that state or draw a verdict, and any scores of single students."""
    paths = [folder / name for name in VERDICT_FILES]
    patterns = (f"figures/{name}.{kind}" for name in FIGURES for kind in ("pdf", "svg", "png"))
    paths += [path for pattern in patterns for path in folder.glob(pattern)]
    with suppress(OSError), (own := folder / "predictions.csv").open("rb") as file:
        paths += [own] * (PREDICTIONS in file.read(200))  # a user's file may have that name too
    try:
        for path in paths:
            path.unlink(missing_ok=True)
    except PermissionError:
        for path in paths:
            with suppress(OSError):  # in a read-only folder, a file can still be emptied
                os.truncate(path, 0)
        raise
