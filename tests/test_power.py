"""`evenhand power`, against a direct simulation."""

import json

import numpy as np
import pandas as pd
import pytest
from harness import scored

import evenhand


def directly(frame, kind, size, runs, multiple=1, policy="default"):
    """Resample the students, give each the score of anyone who earned the same, and bias."""
    rng, caught = np.random.default_rng(1), 0
    for _ in range(runs):
        drawn = frame.groupby(["item", "gender"]).sample(
            frac=multiple, replace=True, random_state=rng
        )
        human, item, machine = (
            drawn.human.to_numpy(),
            drawn["item"].to_numpy(),
            np.zeros(len(drawn)),
        )
        for (name, level), scores in frame.groupby(["item", "human"]).machine:
            at = (item == name) & (human == level)
            machine[at] = rng.choice(scores.to_numpy(), at.sum())
        moved = {
            "docked": machine - 1,
            "top": machine - (human == 3),
            "inward": machine.clip(1, 2),
            "noisy": machine + rng.choice([-1, 1], len(drawn)),
        }[kind]
        hit = (drawn.gender == "female") & (rng.random(len(drawn)) < size)
        machine = np.where(hit, moved, machine).clip(0, 3)
        report = evenhand.audit(human, machine, drawn.gender, item, policy=policy)
        audits = [audit for case in report.cases for audit in case.audits]
        caught += any(a.verdict == "fail" and "agreement" not in a.name for a in audits)
    return caught / runs


@pytest.mark.parametrize(
    ("items", "kind", "size"),
    [(1, "docked", 0.2), (1, "inward", 0.5), (1, "noisy", 0.2), (3, "top", 0.3)],
)
def test_predicted_rates_agree_with_a_direct_simulation(project, items, kind, size):
    frame = pd.concat(
        [scored(0, 86, 120, seed=n, item=n) for n in range(items)], ignore_index=True
    ).drop(columns="id")
    outcome = project.run("power", project.write("data.csv", frame), f"--size={size}")
    power = json.loads((project.path / "reports/out/power.json").read_text())
    (row,) = (row for row in power["biases"] if row["kind"] == kind)
    assert outcome.code == 0
    assert f"{row['caught']:.0%}" in outcome.output
    assert power["false_alarms"] <= 0.05
    assert row["caught"] == pytest.approx(directly(frame, kind, size, 600), abs=0.05)
    if items == 1:
        at_that_size = directly(frame, kind, size, 150, row["responses_needed"] / len(frame))
        assert at_that_size == pytest.approx(0.8, abs=0.12)
    assert "Runs that fail (%)" in (project.path / "reports/out/power.svg").read_text()


@pytest.mark.parametrize(
    ("policy", "each"), [("williamson", 150), ("naep", 150), ("paper", 1500), ("strict", 30_000)]
)
def test_it_describes_the_policy_that_gates(project, policy, each):
    frame, size = scored(0, each, each, item=0).drop(columns="id"), 0.04
    options = (f"--size={size}", f"--policy={policy}")
    outcome = project.run("power", project.write("data.csv", frame), *options)
    power = json.loads((project.path / "reports/out/power.json").read_text())
    assert all(words in outcome.output for words in (policy, "gender", "scores"))
    expected = directly(frame, "docked", size, 150, policy=policy)
    assert power["biases"][0]["caught"] == pytest.approx(expected, abs=0.1)
    assert all((row["responses_needed"] or 1000) >= 1000 for row in power["biases"])
