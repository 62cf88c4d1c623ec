"""The pytest plugin. Switch it on with `pytest_plugins = ["evenhand.plugin"]`."""

from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest

from .errors import InputError, safe_message
from .options import add_options
from .session import SESSION, Session

if TYPE_CHECKING:
    from .gate.case import Case
    from .run import Run
    from .study.study import Study

pytest_plugins = ["evenhand.scorers.fixtures", "evenhand.reports.plugin"]
INDIRECT = ("case", "study", "contract", "scorer")
NOTHING = object()


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser.getgroup("evenhand", "audits of an automatic scorer").addoption)


def pytest_configure(config: pytest.Config) -> None:
    config.stash[SESSION] = Session(config)


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    state = session.config.stash[SESSION]
    if state.worker is None and state.aimed_at_audits():
        state.run  # noqa: B018


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput["evenhand_shared"] = str(node.config.stash[SESSION].shared)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """A test runs once for each value of the evenhand fixtures that it asks for."""
    if "audit_run" not in metafunc.fixturenames:
        return
    from .selection import parameters

    run = metafunc.config.stash[SESSION].run
    for name, values in parameters(run.plan, metafunc.function.__name__, metafunc.fixturenames):
        given = values or [("none", NOTHING)]
        ids = [label for label, _ in given]
        metafunc.parametrize(
            name, [value for _, value in given], indirect=name in INDIRECT, ids=ids
        )


@pytest.hookimpl(wrapper=True)
def pytest_pycollect_makeitem() -> Generator[None, Any, Any]:
    """An audit that applies to nothing, such as one of another policy, is no test at all."""
    made = yield
    if not isinstance(made, list):
        return made
    return [item for item in made if not any(v is NOTHING for v in _parameters(item).values())]


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """The contracts come before any training."""
    items.sort(key=lambda item: not (_ours(item) and "contract" in _parameters(item)))


def pytest_collection_finish(session: pytest.Session) -> None:
    """Only the items that the selected tests need are scored."""
    state = session.config.stash[SESSION]
    if state.started:
        from .selection import needed_items

        chosen = [_parameters(item) for item in session.items if _ours(item)]
        state.run.needed = needed_items(state.run.plan, chosen)


def _ours(item: pytest.Item) -> bool:
    return "audit_run" in getattr(item, "fixturenames", ())


def _parameters(item: pytest.Item) -> dict[str, Any]:
    return dict(item.callspec.params) if hasattr(item, "callspec") else {}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Attach the results, and remove whatever could show an answer: locals, output, messages."""
    report = yield
    if _ours(item):
        state, report.sections = item.config.stash[SESSION], []
        if report.failed and call.excinfo is not None:
            error, on_purpose = (
                call.excinfo.value,
                call.excinfo.errisinstance(pytest.fail.Exception),
            )
            report.longrepr = str(error) if on_purpose else safe_message(error)
            if call.excinfo.errisinstance(InputError):
                state.record("usage", "error", lambda: report.longrepr)
        report.__dict__["evenhand"] = state.post()
    return report


@pytest.fixture(scope="session")
def audit_run(request: pytest.FixtureRequest) -> "Run":
    """The run: its settings, its data and its plan."""
    state = request.config.stash[SESSION]
    state.run.stream = state.stream
    return state.run


@pytest.fixture
def contract(request: pytest.FixtureRequest, audit_run: "Run") -> Any:
    """One expectation about the data, already checked."""
    return request.param


@pytest.fixture
def case(request: pytest.FixtureRequest, audit_run: "Run", scored: Any) -> "Case":
    """One item, scorer, training set and attribute."""
    scored(request.param.scorer)
    found = audit_run.judged(request.param)
    request.config.stash[SESSION].record("cases", repr(request.param), found.to_dict)
    return found


@pytest.fixture
def study(request: pytest.FixtureRequest, audit_run: "Run", scored: Any) -> "Study":
    """One scorer's training-data study."""
    scored(request.param)
    found = audit_run.study(request.param)
    request.config.stash[SESSION].record("studies", request.param, lambda: found.report)
    return found


@pytest.fixture
def require(request: pytest.FixtureRequest, audit_run: "Run") -> Any:
    """Pass, fail, skip or xfail a test, as an audit's findings say."""
    from .requiring import Require

    return Require(request.config.stash[SESSION], request.node)
