"""The files of a report folder."""

import os
from contextlib import suppress
from pathlib import Path

VERDICT_FILES = ("report.json", "report.html", "summary.md", "verdicts.csv")
OTHER_FILES = ("predictions.csv", "power.json", "power.csv", "power.svg", "study")
PREDICTIONS = b"scorer,row,item,fold,seed,training,score"


def clear(folder: Path) -> None:
    """Remove the files that state a verdict, and the last run's scores of single students."""
    paths = [folder / name for name in VERDICT_FILES]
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
