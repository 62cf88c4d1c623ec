"""The files of a report folder."""

import os
from contextlib import suppress
from pathlib import Path

VERDICT_FILES = ("report.json", "report.html", "summary.md", "verdicts.csv")
OTHER_FILES = ("predictions.csv", "power.json", "power.csv", "power.svg", "study")


def clear(folder: Path) -> None:
    """Remove the files that state a verdict."""
    paths = [folder / name for name in VERDICT_FILES]
    try:
        for path in paths:
            path.unlink(missing_ok=True)
    except PermissionError:
        for path in paths:
            with suppress(OSError):  # in a read-only folder, a file can still be emptied
                os.truncate(path, 0)
        raise
