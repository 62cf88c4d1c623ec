"""How often `--compare-with` fails synthetic scorers, with 86 males and 120 females."""

from dataclasses import replace

import numpy as np
import verdicts
from common import row

import evenhand
from evenhand.gate.regression import AgainstReport, AgainstScorer


def regresses(data: verdicts.Data, old: np.ndarray, through_report: bool = False) -> bool:
    """Whether any regression audit fails."""
    (case,) = evenhand.audit(**data).cases
    comparison = AgainstScorer(old * 1.0)
    if through_report:
        comparison = AgainstReport(evenhand.audit(**data | {"machine": old}).to_dict()["cases"][0])
    findings = replace(case, comparison=comparison).findings
    return any(f.verdict == "fail" for f in findings if f.policy == "compare")


def rates(runs: int) -> np.ndarray:
    """False alarms paired, false alarms through a report, and catches of 10% docked."""
    rng, found = np.random.default_rng(0), np.zeros(3)
    for _ in range(runs):
        data = verdicts.fair(rng)
        other = verdicts.one_off(rng, data["human"], rng.random(206) > 0.85)
        hit = (data["group"] == "female") & (rng.random(206) < 0.1)
        docked = data | {"machine": np.maximum(data["machine"] - hit, 0)}
        found += (
            regresses(data, other),
            regresses(data, other, True),
            regresses(docked, data["machine"]),
        )
    return found / runs


if __name__ == "__main__":
    names = ("two fair scorers", "the same, through a report", "10% of females docked")
    for name, rate in zip(names, rates(2000), strict=True):
        row(name, f"{rate:.1%}")
