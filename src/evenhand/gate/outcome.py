"""The verdict of a whole run, and the document that `report.json` holds."""

from collections.abc import Mapping, Sequence
from importlib import metadata
from typing import Any

from .findings import Verdict

FORMAT = 1


def run_verdict(cases: Sequence[Mapping[str, Any]], others: Sequence[Verdict] = ()) -> Verdict:
    """A run fails if any gated case or other check does, and passes only if a gated case did."""
    verdicts = [case["verdict"] for case in cases if case["gated"]]
    if "fail" in (*verdicts, *others):
        return "fail"
    return "pass" if "pass" in verdicts and "inconclusive" not in others else "inconclusive"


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
