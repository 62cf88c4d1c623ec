"""One pytest session's run of the engine: its plan, its report and its exit code."""

import os
import sys
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TextIO

import pytest

from evenhand.config.file import read_config
from evenhand.config.options import DEFAULT_CONFIG, given_options
from evenhand.config.settings import settle
from evenhand.data.errors import InputError, in_full, safe_message
from evenhand.data.stray_errors import censor
from evenhand.engine import outputs
from evenhand.engine.plan import Plan
from evenhand.engine.run import OwnFailure, Run
from evenhand.gate import Audit
from evenhand.gate.audits.gaps import GapAudit
from evenhand.reports import terminal
from evenhand.reports.advice import next_step
from evenhand.reports.writing import write_private, write_reports
from evenhand.results import Contract

from .folders import UPGRADE, has_outdated_audits
from .marks import INCONCLUSIVE, Failed, printable
from .state import CENSORED, CRASHES, DEMO_BY_DEFAULT, SHARED, TAKEN
from .targets import OfCase, OfRun, case_of, pieces

NAME = "evenhand-session"
Code = pytest.ExitCode


class AuditSession:
    """A pytest plugin. Under xdist each process has one, and the controller's writes the report."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.worker: dict[str, Any] | None = getattr(config, "workerinput", None)
        self.folder: Path | None = None  # of the audits
        self.asked = False  # whether the command line names them
        self.audits = False  # whether any is run
        self.selected = False  # whether any of evenhand's own was left out, as by -k
        self._declared: dict[Audit, None] = {}
        self._targets: Sequence[object] = ()
        self._begun = False
        self._lines: list[str] = []

    @classmethod
    def of(cls, config: pytest.Config) -> "AuditSession":
        """This session's, which the first call registers."""
        if not isinstance(found := config.pluginmanager.get_plugin(NAME), cls):
            config.pluginmanager.register(found := cls(config), NAME)
        return found

    @cached_property
    def options(self) -> dict[str, Any]:
        """Those that were typed. The config is the one here, or else the one beside the audits."""
        options, here = given_options(self.config.option), Path(DEFAULT_CONFIG)
        beside = self.folder.parent / here if self.folder else here
        if not (here.exists() or options.get("demo")) and beside.exists():
            options.setdefault("audit_config", str(beside))
        return options

    @property
    def shows_errors(self) -> bool:
        """Whether the terminal may quote an answer. The report never does."""
        return bool(self.options.get("show_errors"))

    @cached_property
    def has_data(self) -> bool:
        """False only for a project that has not set its audits up, and did not ask for them."""
        try:
            given = read_config(self.options) | self.options
        except InputError:
            return True
        named = self.asked or given.get("data") or given.get("demo")
        return bool(named or self.config.stash.get(DEMO_BY_DEFAULT, False))

    @cached_property
    def plan(self) -> Plan | InputError:
        """Read the data and plan the cases."""
        try:
            config, options = read_config(self.options), self.options
            if self.config.stash.get(DEMO_BY_DEFAULT, False) and not (config | options).get("data"):
                options = options | {"demo": True}
            return Plan(settle(config, options))
        except InputError as error:
            return error
        except Exception as error:
            message = in_full(error) if self.shows_errors else safe_message(error)
        self.clear_last_verdict()
        pytest.exit(message, Code.INTERNAL_ERROR)

    @cached_property
    def run(self) -> Run:
        """The run, once the tests have been collected."""
        assert isinstance(self.plan, Plan)
        shared = self.config.stash.get(SHARED, None)
        shared = Path(self.worker["evenhand_shared"]) if self.worker else shared
        wanted = set(pieces(self._targets))
        return Run(self.plan, list(self._declared), wanted, shared, self._stderr())

    def running(self) -> Run:
        """The run, with the terminal at the start of a line if progress may be written."""
        reporter = self.config.pluginmanager.getplugin("terminalreporter")
        if not self._begun and any(each.scorer for each in self.run.plan.scorers):
            if reporter:
                reporter.ensure_newline()
                reporter.flush()
            if not self.shows_errors:
                self.config.stash[CENSORED] = True
                censor()
        self._begun = True
        return self.run

    def _stderr(self) -> TextIO:
        """The real one, which progress reaches while pytest captures the tests' output."""
        capture: Any = self.config.pluginmanager.getplugin("capturemanager")
        if capture is None:
            return sys.stderr
        with capture.global_and_fixture_disabled():
            stream = os.fdopen(os.dup(2), "w", errors="replace")
        self.config.add_cleanup(stream.close)
        return stream

    @property
    def _dry(self) -> bool:
        return bool(
            self.config.option.collectonly or getattr(self.config.option, "setupplan", False)
        )

    def clear_last_verdict(self) -> None:
        """Before anything can go wrong."""
        try:
            if not self._dry:
                outputs.prepare(self.options)
        except InputError as error:
            raise pytest.UsageError(str(error)) from None

    def start(self, folder: Path) -> None:
        """The command line names these audits."""
        self.folder, self.asked = folder, True
        if self.worker is None:
            self.clear_last_verdict()
            if has_outdated_audits(folder):
                raise pytest.UsageError(UPGRADE.format(folder))
            if isinstance(self.plan, InputError):
                raise pytest.UsageError(str(self.plan))

    def declare(self, audits: Iterable[Audit]) -> None:
        """Tests name these audits, with their limits."""
        self._declared |= dict.fromkeys(audits)

    def select(self, targets: Sequence[object], audits: bool, selected: bool) -> None:
        """The tests that will run have these parameters."""
        self._targets, self.selected = targets, selected
        self.audits = audits and self.folder is not None and self.has_data
        if self.audits and not self.asked:
            self.clear_last_verdict()

    def hear(self, folder: str, selected: bool) -> None:
        """A worker has run audits."""
        self.folder, self.audits, self.selected = Path(folder), True, selected

    def failure(self, test: pytest.Item, error: BaseException, targets: Sequence[object]) -> str:
        """What a failed test prints. If the report lacks its failure, that is added."""
        judged = any(isinstance(each, OfCase | OfRun | Contract) for each in targets)
        if isinstance(error, Failed) and judged:
            return "\n".join([str(error), *filter(None, map(self._details, targets))])
        message = printable(error)
        if self.audits and isinstance(self.plan, Plan) and not self.run.has_error(error):
            name = getattr(test, "originalname", test.name).removeprefix("test_")
            case = next(filter(None, map(case_of, targets)), None)
            self.run.add_failure(test.nodeid, OwnFailure(name, message or "It failed.", case))
        return in_full(error) if self.shows_errors else message

    def _details(self, target: object) -> str | None:
        if not isinstance(target, OfCase | OfRun):
            return None
        page = self.run.plan.settings.report_dir / "report.html"
        if isinstance(target, OfRun):
            return f"Details: {page}#checks"
        case, where = self.run.case(target.key), ""
        if case.explanation and isinstance(target.audit, GapAudit):
            where = case.explanation.summary
        settings = self.run.plan.candidates[case.scorer].details.get("settings")
        step = next_step(case, self.run.finding(*target), settings)
        return f"{where}\nNext: {step}\nDetails: {page}#{case.id}".strip()

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: Any) -> tuple[str, str, tuple[str, Any]] | None:
        """An inconclusive audit goes by that name, though it is a skip to JUnit and to -rs."""
        reporter = self.config.pluginmanager.getplugin("terminalreporter")
        if (
            report.skipped
            and INCONCLUSIVE in str(report.longrepr)
            and not hasattr(report, "wasxfail")
        ):
            kind = "skipped" if reporter and reporter.hasopt("s") else "inconclusive"
            return kind, "?", ("INCONCLUSIVE", {"yellow": True})
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if self.worker is not None:
            if self.audits:
                told = {"folder": str(self.folder), "selected": self.selected}
                vars(self.config)["workeroutput"]["evenhand"] = told
            return
        most = self.config.option.maxfail
        stopped = bool(most and session.testsfailed >= most and (self.audits or self.asked))
        status = Code.TESTS_FAILED if stopped and exitstatus == Code.INTERRUPTED else exitstatus
        finished = status in (Code.OK, Code.TESTS_FAILED) and not self._dry
        if finished and (self.audits or self.asked) and isinstance(self.plan, Plan):
            session.exitstatus = self._conclude(status, stopped)

    def _conclude(self, status: int, stopped: bool) -> int:
        """Write the report, and give the exit code."""
        folder, private = self.run.plan.settings.report_dir, self.run.plan.settings.private_rows
        try:
            for check in self.run.checks:
                if check.always_runs and not (self.selected or self.run.has_checked(check)):
                    self.run.check(check)
            report = self.run.report(self.selected or stopped, self.config.stash.get(CRASHES, []))
            if private:
                write_private(report, private)
            write_reports(report, folder)
        except InputError as error:
            self._lines = [f"ERROR: {error}"]
            return Code.USAGE_ERROR
        except OSError as error:
            where = f"{folder} and {private}" if private else folder
            self._lines = [f"ERROR: cannot write the reports to {where}: {error.strerror}."]
            return Code.INTERNAL_ERROR
        self.run.finish()
        taken = [
            f"--{name} is this project's own option, and was not read. Use --evenhand-{name}."
            for name in self.config.stash.get(TAKEN, [])
        ]
        self._lines = [*terminal.summary(report), *taken, f"Report: {folder / 'report.html'}"]
        self._lines += [f"Private rows, which name students: {private}"] if report.private else []
        if status != Code.OK or report.verdict == "pass":
            return status
        if report.verdict == "inconclusive":
            return Code.NO_TESTS_COLLECTED
        self._lines.append("The audits that failed were not among those selected.")
        # -k chooses what decides the exit code. Without it, no failure goes unpunished.
        return Code.OK if self.selected and self.run.plan.data else Code.TESTS_FAILED

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._lines:
            terminalreporter.section("evenhand")
            for line in self._lines:
                terminalreporter.line(line)
