import os
import shutil
import sys
from pathlib import Path

import great_expectations  # noqa: F401  (so that no run in this process starts another for it)
import pytest
from harness import Project
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def project(tmp_path, monkeypatch, capfd):
    """An empty working directory in which to run evenhand."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield Project(tmp_path, capfd)
    for name, module in list(sys.modules.items()):  # the test's own scorers
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture(scope="session")
def outside():
    """Skips a test whose outside program or corpus is missing. In CI, that is a failure."""

    def need(found, what):
        if not found:
            (pytest.fail if os.environ.get("EVENHAND_TEST_ALL") else pytest.skip)(f"needs {what}")
        return found

    return need


@pytest.fixture(scope="session")
def corpora(outside):
    return Path(outside(os.environ.get("EVENHAND_CORPORA"), "EVENHAND_CORPORA")).resolve()


@pytest.fixture(scope="session")
def browser(outside):
    from playwright.sync_api import sync_playwright

    program = outside(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
