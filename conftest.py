"""Switches the plugin on. In this repository alone, a run that names no data gets the demo's."""

import pytest

from evenhand.session import DEMO_BY_DEFAULT

pytest_plugins = ["evenhand.plugin"]


def pytest_configure(config: pytest.Config) -> None:
    config.stash[DEMO_BY_DEFAULT] = True
