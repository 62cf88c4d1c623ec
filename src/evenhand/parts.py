"""The core's way into the top-level folders, which import it. Each is loaded on first use."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    from .responses import Contract, Loaded, Responses
    from .scoring import Candidate, Scores, Task
    from .settings import Settings
    from .splits import Split


def candidate(name: str, settings: "Settings") -> "Candidate":
    """The scorer that a spec or a name stands for."""
    found: Candidate = resolve_name("evenhand.scorers.specs:candidate")(name, settings)
    return found


def run_tasks(
    scorer: "Candidate", tasks: Sequence["Task"], settings: "Settings", stream: TextIO
) -> list["Scores"]:
    """Train and score."""
    return list(resolve_name("evenhand.scorers.tasks:run_tasks")(scorer, tasks, settings, stream))


def load(settings: "Settings", scorers: Sequence["Candidate"]) -> "Loaded":
    """Read the data, and check the file's contracts."""
    found: Loaded = resolve_name("evenhand.data_contracts.responses:load")(settings, scorers)
    return found


def check_splits(
    data: "Responses", splits: Sequence["Split"], by: str, trains: bool
) -> list["Contract"]:
    """Check the splits' contracts."""
    return list(
        resolve_name("evenhand.data_contracts.splits:check_splits")(data, splits, by, trains)
    )


def power_files(power: Mapping[str, Any], folder: Path) -> list[str]:
    """Write what `evenhand power` found, and return it as lines for the terminal."""
    return list(resolve_name("evenhand.reports.power:write")(power, folder))
