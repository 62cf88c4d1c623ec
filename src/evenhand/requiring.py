"""From findings to a test's outcome."""

from dataclasses import dataclass

import pytest

from .gate.case import GROUP_AUDITS, Audit
from .gate.findings import Finding, plain
from .responses import Contract
from .session import Session


@dataclass(frozen=True, repr=False)
class Require:
    """The `require` fixture."""

    session: Session
    test: pytest.Item

    def __call__(self, result: Audit | Finding | Contract) -> None:
        """Fail a failure, xfail one that is let through, and skip what is inconclusive."""
        if isinstance(result, Contract):
            if not result.passed:
                pytest.fail(result.message, pytrace=False)
        elif isinstance(result, Finding):
            given = getattr(self.test, "callspec").params  # noqa: B009
            about = {"scorer": given.get("scorer") or given.get("study"), "gated": result.gates}
            self.session.record("checks", self.test.name, lambda: plain(result.to_dict() | about))
            self._decide([result], "checks", result.gates, "")
        else:
            case = result.case
            about_groups = any(
                f.name in GROUP_AUDITS and f.verdict == "fail" for f in result.findings
            )
            where = case.explanation["summary"] if about_groups and case.explanation else ""
            self._decide(result.findings, case.key.id, case.gated, where)

    def _decide(self, findings: list[Finding], anchor: str, gated: bool, where: str) -> None:
        several = len({finding.policy for finding in findings}) > 1

        def lines(chosen: list[Finding]) -> str:
            return "\n".join(f"[{f.policy}] " * several + f.message for f in chosen)

        failed = [finding for finding in findings if finding.verdict == "fail"]
        if unwaived := [finding for finding in failed if not finding.waiver]:
            if not gated:
                pytest.xfail(f"An experiment, which fails no build. {lines(unwaived)}")
            page = self.session.run.settings.report_dir / "report.html"
            parts = (lines(unwaived), where, f"Details: {page}#{anchor}")
            pytest.fail("\n".join(filter(None, parts)), pytrace=False)
        if failed and (waiver := failed[0].waiver):
            pytest.xfail(f"Waived until {waiver['expires']}: {waiver['reason']}. {lines(failed)}")
        undecided = [finding for finding in findings if finding.verdict == "inconclusive"]
        if undecided or not findings:
            pytest.skip(f"Inconclusive. {lines(undecided) or 'This audit does not apply.'}")
