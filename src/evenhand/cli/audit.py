"""`evenhand audit` and `evenhand demo`, which run the very tests that `pytest audits/` does."""

import os
import tempfile
from collections.abc import Mapping
from typing import Any

import pytest

from .init import AUDITS

# These of pytest's plugins cost time in every test, and do nothing for an audit.
UNUSED = (
    "cacheprovider",
    "faulthandler",
    "logging",
    "tmpdir",
    "unittest",
    "doctest",
    "subtests",
    "unraisableexception",
    "threadexception",
)


class ShortPaths:
    """Has pytest name a test `audits/test_bias.py`, and not by its way to the installed package."""

    def pytest_collection(self, session: Any) -> None:
        config = session.config
        config.cwd_relative_nodeid = lambda nodeid: nodeid
        config.pluginmanager.getplugin("terminalreporter").startpath = config.rootpath


def run_audits(options: Mapping[str, Any], for_pytest: list[str]) -> int:
    """Nothing of the project that this runs in, such as its conftest or pytest.ini, has a say."""
    os.environ.pop("PYTEST_ADDOPTS", None)
    arguments = [str(AUDITS), f"--confcutdir={AUDITS}", f"--rootdir={AUDITS.parent}"]
    arguments += [f"--config-file={os.devnull}", "--import-mode=importlib", "--assert=plain"]
    arguments += ["--no-header", *(f"-pno:{name}" for name in UNUSED)]
    arguments += ["--disable-plugin-autoload", "-pevenhand.plugin", "-ppytest_benchmark.plugin"]
    arguments += [f"--benchmark-storage={tempfile.gettempdir()}"]  # or it makes a folder here
    arguments += ["-pxdist.plugin"] * any(each.startswith("-n") for each in for_pytest)
    for key, value in options.items():
        for each in value if isinstance(value, list) else [value]:
            arguments.append(f"--{key.replace('_', '-')}" + ("" if each is True else f"={each}"))
    return int(pytest.main([*arguments, *for_pytest], [ShortPaths()]))
