"""From checks to a finding's verdict, from findings to a case's, and from cases to the run's."""

from collections.abc import Iterable, Sequence

from evenhand.data.bounds import JUDGED
from evenhand.results import Case, Finding, Verdict
from evenhand.stats.sample import Sample

from . import wording


def verdict_of(passed: bool | None) -> Verdict:
    """An undefined value never counts as a pass."""
    return "inconclusive" if passed is None else "pass" if passed else "fail"


def settled(finding: Finding, scored: Sample) -> Finding:
    """Nothing passes without two groups that are large enough, and `strict` allows no doubt."""
    students = scored.fewest * scored.reported
    if finding.verdict != "fail" and (students >= JUDGED).sum() < 2:
        reason = wording.too_small(dict(zip(scored.names, students.tolist(), strict=True)))
        reason += f" {wording.NAME_THE_STUDENTS}" * bool((scored.fewest < scored.students).any())
        finding = finding.overruled("inconclusive", reason)
    if finding.policy == "strict" and finding.verdict == "inconclusive" and finding.required:
        finding = finding.overruled("fail", f"{finding.message} {wording.STRICT_FAILS}")
    return finding


def case_verdict(findings: Iterable[Finding]) -> Verdict:
    """It fails if any audit does, and passes only if all that it needs do. Waived ones aside."""
    counted = [finding for finding in findings if not finding.waiver]
    if any(finding.verdict == "fail" for finding in counted):
        return "fail"
    undecided = any(f.required and f.verdict == "inconclusive" for f in counted)
    return "inconclusive" if undecided else "pass"


def run_verdict(cases: Sequence[Case], checks: Sequence[Finding], broken: bool) -> Verdict:
    """It fails if anything that gates did, and passes if each scorer did, by each attribute."""
    gated = [case for case in cases if case.gated]
    deciding = [case.verdict for case in gated] + [check.verdict for check in checks if check.gated]
    if broken or "fail" in deciding:
        return "fail"
    passed = {(case.scorer, case.by) for case in gated if case.verdict == "pass"}
    asked = {(case.scorer, case.by) for case in gated}
    held_back = any(case.holds_back for case in gated) or any(c.holds_back for c in checks)
    return "pass" if gated and passed == asked and not held_back else "inconclusive"
