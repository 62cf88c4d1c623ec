"""The verdict of a whole run, and the document that `report.json` holds."""

from collections.abc import Mapping, Sequence
from importlib import metadata
from typing import Any

from .findings import Verdict

FORMAT = 1


def run_verdict(cases: Sequence[Mapping[str, Any]], failed: bool) -> Verdict:
    """Fails if a gated case or anything else `failed`, and passes if a case of each scorer did."""
    gated = [case for case in cases if case["gated"]]
    if failed or any(case["verdict"] == "fail" for case in gated):
        return "fail"
    passed = {case["scorer"] for case in gated if case["verdict"] == "pass"}
    return "pass" if gated and passed == {case["scorer"] for case in gated} else "inconclusive"


def document(
    verdict: Verdict,
    policies: Sequence[str],
    rows: Mapping[str, Any],
    cases: Sequence[Mapping[str, Any]],
    checks: Sequence[Mapping[str, Any]],
    seed: int,
) -> dict[str, Any]:
    """What every report has, whether it comes from pytest or from `evenhand.audit`."""
    return {
        "format": FORMAT,
        "verdict": verdict,
        "policies": list(policies),
        "seed": seed,
        "version": metadata.version("evenhand"),
        "rows": rows,
        "cases": list(cases),
        "checks": list(checks),
    }
