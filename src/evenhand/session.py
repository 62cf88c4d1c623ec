"""What the plugin keeps for one pytest session. It loads nothing heavy until there is an audit."""

import json
import os
import shutil
import sys
import tempfile
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import pytest

from . import outputs
from .config import read_config
from .errors import InputError, safe_message
from .options import given_options

if TYPE_CHECKING:
    from .run import Run

SESSION = pytest.StashKey["Session"]()
DEMO_BY_DEFAULT = pytest.StashKey[bool]()


class Session:
    """Under xdist, each worker has one, and results reach the controller's on the test reports."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.worker: dict[str, Any] | None = getattr(config, "workerinput", None)
        self.results: dict[str, dict[str, Any]] = defaultdict(dict)  # by kind, then by name
        self.failures: dict[str, str] = {}
        self._outbox: list[tuple[str, str, Any]] = []
        self._sent: set[tuple[str, str]] = set()

    @property
    def started(self) -> bool:
        """Whether this session audits anything."""
        return "run" in vars(self)

    @property
    def writes(self) -> bool:
        """Whether this process writes the reports."""
        option = self.config.option
        return self.worker is None and not (
            option.collectonly or getattr(option, "setupplan", False)
        )

    def aimed_at_audits(self) -> bool:
        """Whether the command line says, before collection, that there will be audits."""
        paths = [Path(argument.split("::")[0]).resolve() for argument in self.config.args]
        folders = [folder for path in paths for folder in (path / "audits", path, path.parent)]
        is_ours = (f.name == "audits" and (f / "test_contracts.py").exists() for f in folders)
        return bool(given_options(self.config.option)) or any(is_ours)

    @cached_property
    def shared(self) -> Path | None:
        """A private folder that lasts for this run, through which workers share predictions."""
        if self.worker is not None:
            return Path(self.worker["evenhand_shared"])
        if not getattr(self.config.option, "tx", None):
            return None
        folder = tempfile.mkdtemp(prefix="evenhand-")
        self.config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
        return Path(folder)

    @cached_property
    def stream(self) -> TextIO:
        """The real stderr, which progress reaches while pytest captures the tests' output."""
        capture: Any = self.config.pluginmanager.getplugin("capturemanager")
        if capture is None:
            return sys.stderr
        with capture.global_and_fixture_disabled():
            stream = os.fdopen(os.dup(2), "w", errors="replace")
        self.config.add_cleanup(stream.close)
        return stream

    @cached_property
    def run(self) -> "Run":
        """Clear the last verdict, read the data and plan the cases."""
        try:
            options = given_options(self.config.option)
            if self.writes:
                outputs.prepare(options)
            config = read_config(options)
            if self.config.stash.get(DEMO_BY_DEFAULT, False) and not (config | options).get("data"):
                options["demo"] = True
            from .plan import Plan
            from .run import Run
            from .settings import settle

            return Run(Plan(settle(config, options)), self.shared)
        except InputError as error:
            raise pytest.UsageError(str(error)) from None
        except Exception as error:
            message = safe_message(error)
        pytest.exit(message, pytest.ExitCode.INTERNAL_ERROR)

    def has_recorded(self, kind: str, name: str) -> bool:
        """Whether a test of this process has sent this result."""
        return (kind, name) in self._sent

    def record(self, kind: str, name: str, build: Any) -> None:
        """Send a result to the report, on the running test's own report, once."""
        if not self.has_recorded(kind, name):
            self._outbox.append((kind, name, build()))
            self._sent.add((kind, name))

    def post(self) -> str:
        """Take what has been recorded since the last call."""
        letter, self._outbox = json.dumps(self._outbox, allow_nan=False), []
        return letter

    def receive(self, letter: str) -> None:
        """Keep what a test reported."""
        for kind, name, result in json.loads(letter):
            self.results[kind][name] = result
