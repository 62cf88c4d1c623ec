"""In this repository alone, a run of the audits that names no data gets the demo's."""

import pytest

from evenhand.plugin.state import DEMO_BY_DEFAULT


def pytest_configure(config: pytest.Config) -> None:
    config.stash[DEMO_BY_DEFAULT] = True
