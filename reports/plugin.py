"""Gathers the tests' results, writes the reports, and sets the exit code."""

from collections.abc import Sequence
from typing import Any

import pytest

from evenhand.session import SESSION


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(Reporter(config), "evenhand-reporter")


class Reporter:
    """Under xdist, only the controller's does anything."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.lines: list[str] = []
        self.deselected = False
        self.audits = 0

    def pytest_deselected(self, items: Sequence[pytest.Item]) -> None:
        self.deselected |= any("audit_run" in getattr(item, "fixturenames", ()) for item in items)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        state = self.config.stash[SESSION]
        if state.worker is not None:
            return
        if letter := getattr(report, "evenhand", None):
            self.audits += 1
            state.receive(letter)
        # A worker that died sends no letter, and its report has no phase.
        if report.failed and (letter or report.when not in ("setup", "call", "teardown")):
            state.failures[report.head_line or report.nodeid] = str(report.longrepr)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        state, code = self.config.stash[SESSION], pytest.ExitCode
        stopped = exitstatus == code.INTERRUPTED and state.failures and self.config.option.maxfail
        finished = stopped or exitstatus in (code.OK, code.TESTS_FAILED)
        if not state.writes or not finished or not (self.audits or state.started):
            return
        if usage := state.results["usage"]:
            self.lines, session.exitstatus = [f"ERROR: {usage['error']}"], code.USAGE_ERROR
            return
        from .assemble import assemble
        from .terminal import summary
        from .writing import write_reports

        partial = self.deselected or bool(
            self.config.option.keyword or (self.config.option.maxfail and state.failures)
        )
        document, folder = assemble(state, partial), state.run.settings.report_dir
        try:
            write_reports(document, folder, state.results["predictions"])
        except OSError as error:
            self.lines = [f"ERROR: cannot write the reports to {folder}: {error.strerror}."]
            session.exitstatus = code.INTERNAL_ERROR
            return
        names = {scorer.name for scorer in state.run.plan.scorers}
        state.run.finish(names - state.results["scorers"].keys() if document["errors"] else ())
        self.lines = summary(document, folder)
        if stopped or state.run.plan.data is None:
            session.exitstatus = code.TESTS_FAILED
        elif exitstatus == code.OK and document["verdict"] == "inconclusive":
            session.exitstatus = code.NO_TESTS_COLLECTED
        elif exitstatus == code.OK and document["verdict"] == "fail":
            # -k chooses what decides the exit code. Without it, no failure goes unpunished.
            if not self.deselected and not self.config.option.keyword:
                session.exitstatus = code.TESTS_FAILED
            self.lines.append("The audits that failed were not among those selected.")

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.lines:
            terminalreporter.section("evenhand")
            for line in self.lines:
                terminalreporter.line(line)
