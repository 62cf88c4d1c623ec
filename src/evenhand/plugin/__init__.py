"""The pytest plugin, which pytest loads wherever evenhand is installed.

So this module is quick to import, and does nothing until a run reaches a folder of audits. It takes
no option name that the project uses, and its fixtures exist only in that folder.
"""

import argparse
import shutil
import tempfile
import uuid
from collections.abc import Generator, Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from evenhand.config.options import declarations, given_options, with_negative_scale
from evenhand.data.stray_errors import censor
from evenhand.data_contracts.validator import started_ahead

from .folders import audits_around, has_outdated_audits
from .state import CENSORED, CRASHES, SHARED, STARTED, TAKEN

GROUP = ("evenhand", "evenhand (write --evenhand-NAME where the project has its own --NAME)")


def _paths(config: pytest.Config, arguments: Iterable[str]) -> list[Path]:
    return [(config.invocation_params.dir / each.split("::")[0]).resolve() for each in arguments]


def _add_short_names(config: pytest.Config, parser: pytest.Parser, typed: set[str] | None) -> None:
    for name, keywords in declarations():
        try:
            if typed is None or f"--{name}" in typed:
                parser.getgroup(*GROUP).addoption(f"--{name}", **keywords)
        except argparse.ArgumentError:
            config.stash.setdefault(TAKEN, []).append(name)


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    for name, keywords in declarations():
        hidden = keywords | {"help": argparse.SUPPRESS}
        parser.getgroup(*GROUP).addoption(f"--evenhand-{name}", **hidden)
    if any(name.endswith("conftest.py") for name, _ in pluginmanager.list_name_plugin()):
        # A conftest is loading this plugin, as pytest did not, so the next hook comes too late.
        config: Any = pluginmanager.get_plugin("pytestconfig")
        _add_short_names(config, parser, None)


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None]:
    """The short names come after the project's own options, and only those that were typed."""
    known, args[:] = early_config.known_args_namespace, with_negative_scale(args)
    # This runs after pytest has put Python's hooks back, and a scorer's threads may outlive it.
    early_config.add_cleanup(lambda: censor() if early_config.stash.get(CENSORED, False) else None)
    paths = _paths(early_config, known.file_or_dir)
    if (aimed := any(map(audits_around, paths))) and not known.help:
        cleanup = ExitStack()
        cleanup.enter_context(started_ahead())
        early_config.add_cleanup(cleanup.close)
    yield
    if aimed or any(audits_around(path / "audits") for path in (*paths, Path.cwd())):
        typed = None if known.help else {each.partition("=")[0] for each in args}
        _add_short_names(early_config, parser, typed)
    if aimed and not known.help:
        early_config.add_cleanup(partial(_after_a_usage_error, early_config, list(args)))


def _after_a_usage_error(config: pytest.Config, arguments: list[str]) -> None:
    """pytest refuses a mistyped option before any hook of a session runs."""
    if not (config.stash.get(STARTED, False) or config.known_args_namespace.version):
        from evenhand.engine.outputs import after_a_typo

        after_a_typo(arguments)


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> None:
    config.stash[STARTED] = True


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    """A run that asks for the audits reads its data at once, and stops at a usage error."""
    config = session.config
    paths = _paths(config, config.args)
    paths += [path / "audits" for path in paths if given_options(config.option)]
    if folder := next(filter(None, map(audits_around, paths)), None):
        from .session import AuditSession

        AuditSession.of(config).start(folder)


@pytest.hookimpl(tryfirst=True)
def pytest_collect_directory(path: Path, parent: pytest.Collector) -> None:
    """Audits that can no longer run get the upgrade step, in place of their import errors."""
    if has_outdated_audits(path):
        from .session import AuditSession

        AuditSession.of(parent.config).start(path)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """Name a private folder for xdist's processes to share. The first audit creates it."""
    stash = node.config.stash
    if SHARED not in stash:
        stash[SHARED] = Path(tempfile.gettempdir(), f"evenhand-{uuid.uuid4().hex}")
        node.config.add_cleanup(lambda: shutil.rmtree(stash[SHARED], ignore_errors=True))
    node.workerinput["evenhand_shared"] = str(stash[SHARED])


@pytest.hookimpl(optionalhook=True)
def pytest_handlecrashitem(crashitem: str, sched: Any) -> None:
    if audits_around(sched.config.rootpath / crashitem.split("::")[0]):
        sched.config.stash.setdefault(CRASHES, []).append(f"A worker crashed in {crashitem}.")


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    """xdist's controller collects nothing, so it hears of the audits from the workers."""
    if told := getattr(node, "workeroutput", {}).get("evenhand"):
        from .session import AuditSession

        AuditSession.of(node.config).hear(**told)
