"""All that the files in `audits/` need, besides the audits in `evenhand.gate`."""

from collections.abc import Callable

import pytest

from evenhand.plugin.collection import Collection
from evenhand.plugin.marks import MARK, audit, require
from evenhand.plugin.session import AuditSession
from evenhand.plugin.targets import OfCase, OfRun
from evenhand.results import Case, Contract, Finding

__all__ = [
    "Case",
    "Contract",
    "Finding",
    "audit",
    "case",
    "contract",
    "evenhand_session",
    "finding",
    "pytest_addoption",
    "pytest_configure",
    "require",
]


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    """Load the plugin, in case pytest was told to load none by itself."""
    pluginmanager.import_plugin("evenhand.plugin")


def pytest_configure(config: pytest.Config) -> None:
    """A folder of audits has been reached."""
    if not config.pluginmanager.has_plugin("evenhand-collection"):
        config.addinivalue_line("markers", f"{MARK}(audit): set by evenhand.testing.audit")
        config.pluginmanager.register(Collection(AuditSession.of(config)), "evenhand-collection")


@pytest.fixture(scope="session")
def evenhand_session(pytestconfig: pytest.Config) -> AuditSession:
    """What the other fixtures rest on. It tells them from a project's own of the same names."""
    return AuditSession.of(pytestconfig)


@pytest.fixture
def contract(request: pytest.FixtureRequest, evenhand_session: AuditSession) -> Contract:
    """Each expectation about the data, already checked."""
    found: Contract = request.param
    return found


@pytest.fixture
def case(request: pytest.FixtureRequest, evenhand_session: AuditSession) -> Case:
    """Each item, scorer, training set and attribute, as the report has it."""
    return evenhand_session.running().case(request.param)


@pytest.fixture
def finding(request: pytest.FixtureRequest, evenhand_session: AuditSession) -> Finding:
    """Each finding of the audit that `@audit` names."""
    target: OfCase | OfRun = request.param
    if isinstance(target, OfCase):
        return evenhand_session.running().finding(*target)

    def benchmark(score: Callable[[], None], rounds: int) -> None:
        # Neither xdist nor --benchmark-skip, which switch pytest-benchmark off, skips this.
        request.getfixturevalue("benchmark").pedantic(score, rounds=rounds)

    return evenhand_session.running().check(*target, benchmark)
