"""How often `--compare-with` fails synthetic scorers, with 86 males and 120 females."""

from dataclasses import replace

import numpy as np
import verdicts
from common import row

import evenhand
from evenhand.config.settings import Settings
from evenhand.data_contracts.arrays import from_arrays
from evenhand.engine.plan import InMemory, Plan
from evenhand.engine.run import Run


def regresses(data: verdicts.Data, old: np.ndarray, through_report: bool = False) -> bool:
    """Whether any regression audit fails. The contracts, which take longest, are left out."""
    responses = from_arrays(data, "gender", None)
    responses = replace(responses, machine={**responses.machine, "old": old * 1.0})
    earlier = evenhand.audit(**data | {"machine": old}) if through_report else None
    plan = Plan(Settings(compare_with="scores:old"), InMemory(responses=responses, earlier=earlier))
    (case,) = Run(plan).complete().report().cases
    return any(f.verdict == "fail" for f in case.audits if f.policy == "compare")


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
