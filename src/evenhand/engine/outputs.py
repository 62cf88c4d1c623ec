"""The report folder: no run leaves a verdict in it that is not its own."""

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from evenhand.config.file import legible_config
from evenhand.config.options import DEFAULT_REPORT_DIR, legible_options
from evenhand.data.errors import InputError
from evenhand.reports.folder import OTHER_FILES, VERDICT_FILES, clear


def protect_inputs(folder: Path, given: Mapping[str, Any]) -> None:
    """Refuse a report folder in which the run would overwrite its own input."""
    written = {(folder / name).resolve() for name in ("", *VERDICT_FILES, *OTHER_FILES)}
    for key in ("data", "scores", "compare_with"):
        paths = given.get(key) or []
        for path in paths if isinstance(paths, list | tuple) else [paths]:
            if Path(str(path)).resolve() in written:
                raise InputError(
                    f"The reports would overwrite {path}, which is an input. Copy it elsewhere, "
                    "or give another --report-dir."
                )


def prepare(options: dict[str, Any]) -> None:
    """Clear the last run's verdict before anything can go wrong, and check that we can write."""
    given = legible_config(options) | options  # a fault in it is reported later
    prepare_folder(Path(str(given.get("report_dir", DEFAULT_REPORT_DIR))), given)


def after_a_typo(arguments: Sequence[str]) -> None:
    """Clear it for a command line that could not be read, unless that names one of its files."""
    given = legible_options(arguments)
    given = legible_config(given) | given
    named = [path for each in arguments if (path := Path(each.rpartition("=")[2])).suffix]
    with suppress(InputError, OSError, ValueError):
        protect_inputs(folder := Path(str(given.get("report_dir", DEFAULT_REPORT_DIR))), given)
        protect_inputs(folder, {"data": named})
        clear(folder)


def prepare_folder(folder: Path, given: Mapping[str, Any]) -> None:
    """The same for a folder that is known. `given` has the settings that name inputs."""
    protect_inputs(folder, given)
    try:
        clear(folder)
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"Cannot write reports to {folder}: {error.strerror}.") from None
