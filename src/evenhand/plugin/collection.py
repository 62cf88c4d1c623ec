"""Collecting the audits: what each test runs on, in which order, and with which limits."""

import logging
from collections.abc import Generator
from functools import cache
from pathlib import Path
from typing import Any

import pytest

from evenhand.data.errors import InputError
from evenhand.gate import Audit
from evenhand.results import Contract

from . import targets
from .folders import audits_around
from .marks import MARK, audits_of, printable
from .session import AuditSession

FIXTURES = ("contract", "case", "finding")
NOT_IN_THIS_RUN = object()  # the parameter of an audit that this run's policies do not have


def _skipped(reason: str) -> list[Any]:
    return [pytest.param(None, id="none", marks=pytest.mark.skip(reason=reason))]


def parameters(item: pytest.Item) -> list[object]:
    """What a test of the audits is run on."""
    if "evenhand_session" not in getattr(item, "fixturenames", ()) or not hasattr(item, "callspec"):
        return []
    return [item.callspec.params[name] for name in FIXTURES if name in item.callspec.params]


def _names_an_audit(item: pytest.Item) -> bool:
    return any(isinstance(each, targets.OfCase | targets.OfRun) for each in parameters(item))


class Collection:
    """A pytest plugin, which the conftest of a folder of audits registers."""

    def __init__(self, session: AuditSession) -> None:
        self.session = session
        self.folder_of = cache(audits_around)
        self._seen: set[Path] = set()

    def is_audit(self, item: pytest.Item) -> bool:
        """Any test in a folder of audits is one."""
        return bool(self.folder_of(item.path) or parameters(item))

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        """A test runs once for each value of the evenhand fixtures that it asks for."""
        named = [mark.args[0] for mark in metafunc.definition.iter_markers(MARK)]
        ours = "evenhand_session" in metafunc.fixturenames
        if bool(named) != (ours and "finding" in metafunc.fixturenames):
            problem = "takes the `finding` fixture if, and only if, @audit names an audit"
            pytest.fail(f"{metafunc.definition.name}: a test {problem}.", pytrace=False)
        if ours:
            folder = self.folder_of(metafunc.definition.path)
            self.session.folder = self.session.folder or folder
            if folder != self.session.folder and self.session.has_data:
                both = f"{self.session.folder} and {folder}"
                pytest.fail(f"A run takes one folder of audits, and not {both}.", pytrace=False)
            self.session.declare(named)
            for name in FIXTURES:
                if name in metafunc.fixturenames:
                    metafunc.parametrize(name, self._values(name, named), indirect=True)

    def _values(self, fixture: str, named: list[Audit]) -> list[Any]:
        nothing = [pytest.param(NOT_IN_THIS_RUN, id="none")]
        if not self.session.has_data:
            reason = "There is no data to audit. Name a file in evenhand.toml."
            return nothing if fixture == "finding" else _skipped(reason)
        found: list[tuple[str, object]] = []
        if isinstance(plan := self.session.plan, InputError):
            # The audits were not asked for by name, so the project's other tests still run.
            if fixture == "contract":
                unread = {"name": "settings", "passed": False, "message": str(plan)}
                found = [("settings", Contract.model_construct(None, **unread))]
        elif fixture == "contract":
            found = [(each.name.replace(" ", "_"), each) for each in plan.contracts]
        elif fixture == "case":
            found = [(name, key) for key, name in plan.ids.items()]
        else:
            found = [target for audit in named for target in targets.findings(plan, audit)]
        if not found:
            return nothing if fixture == "finding" else _skipped("The data could not be audited.")
        return [pytest.param(value, id=name) for name, value in found]

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        self._seen.add(collector.path)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        """A typo in an audit must not leave the last run's pass."""
        path = self.session.config.rootpath / report.nodeid.split("::")[0]
        if report.failed and (folder := self.folder_of(path)):
            self.session.folder = self.session.folder or folder
            self.session.clear_last_verdict()

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None]:
        """The contracts come before any training."""
        self._declare_neighbours(session)
        unused = {item for item in items if any(p is NOT_IN_THIS_RUN for p in parameters(item))}
        items[:] = [item for item in items if item not in unused]
        session.config.hook.pytest_deselected(items=list(unused))
        items.sort(key=lambda item: not any(isinstance(p, Contract) for p in parameters(item)))
        collected = sum(map(_names_an_audit, items))
        yield
        chosen = [item for item in items if self.is_audit(item)]
        given = [each for item in chosen for each in parameters(item)]
        self.session.select(given, bool(chosen), sum(map(_names_an_audit, chosen)) < collected)

    def _declare_neighbours(self, session: pytest.Session) -> None:
        """A limit holds even when only another file of its folder is run."""
        files = self.session.folder.glob("test_*.py") if self.session.folder else ()
        for path in sorted(set(files) - self._seen):
            try:
                module = pytest.Module.from_parent(session, path=path).obj
            except Exception as error:
                raise pytest.UsageError(
                    f"{path} may set limits, and has an error: {error}"
                ) from None
            self.session.declare(each for test in vars(module).values() for each in audits_of(test))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """Remove whatever could show an answer: locals, output and other people's messages."""
        report = yield
        if (report.sections or not report.passed) and self.is_audit(item):
            report.sections *= self.session.shows_errors
            error = (
                call.excinfo.value if call.excinfo else pytest.fail.Exception(str(report.longrepr))
            )
            if report.failed:
                report.longrepr = self.session.failure(item, error, parameters(item))
            elif call.excinfo and hasattr(report, "wasxfail"):
                report.longrepr = printable(error)
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        """A scorer's log could quote an answer, and pytest may be set to show or keep logs."""
        before = logging.root.manager.disable
        logging.disable(logging.CRITICAL if self.is_audit(item) else before)
        try:
            return (yield)
        finally:
            logging.disable(before)
