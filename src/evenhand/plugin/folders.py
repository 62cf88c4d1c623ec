"""Which folders hold audits. That is read from their files, so it is known before collection."""

from contextlib import suppress
from pathlib import Path

UPGRADE = (
    "The audits in {} were written by an earlier evenhand init, and cannot run. Delete the "
    "test_*.py files that it wrote, keep your own, and run evenhand init again."
)


def _mentions(file: Path, words: bytes) -> bool:
    with suppress(OSError):
        return words in file.read_bytes()
    return False


def has_audits(folder: Path) -> bool:
    """Whether its conftest takes evenhand's fixtures."""
    return _mentions(folder / "conftest.py", b"evenhand.testing")


def has_outdated_audits(folder: Path) -> bool:
    """Whether its tests import a module that evenhand no longer has."""
    return _mentions(folder / "test_contracts.py", b"evenhand.requiring")


def audits_around(path: Path) -> Path | None:
    """The folder of audits that this file or folder is, or is in."""
    folders = (path, *path.parents)
    return next((each for each in folders if has_audits(each) or has_outdated_audits(each)), None)
