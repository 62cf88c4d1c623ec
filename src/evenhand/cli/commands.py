"""`evenhand train`, `score`, `sample` and `power`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evenhand.config.file import read_config
from evenhand.config.settings import settle
from evenhand.data.errors import EvenhandError, InputError
from evenhand.engine import power as simulation
from evenhand.engine import sampling, training
from evenhand.engine.outputs import protect_inputs
from evenhand.engine.plan import Plan
from evenhand.engine.production import score_file
from evenhand.engine.run import Run
from evenhand.reports import power as power_report
from evenhand.reports.words import SYNTHETIC


def _plan(options: dict[str, Any]) -> Plan:
    plan = Plan(settle(read_config(options), options))
    if failed := [contract.message for contract in plan.contracts if not contract.passed]:
        raise EvenhandError("\n".join(failed))
    if len(plan.candidates) > 1:
        raise InputError("Name one scorer with --scorer.")
    if plan.settings.demo:
        print(SYNTHETIC)
    return plan


def train(options: dict[str, Any], target: Path) -> None:
    """Train a model for each item, and save it."""
    if target.exists() and (target.is_file() or any(target.iterdir())):
        raise InputError(f"{target} already exists. Give --out a new folder.")
    rows = training.train(_plan(options), target, sys.stderr)
    print(f"Trained on {rows:,} responses. Audit it on others with --scorer=saved:{target}")


def score(options: dict[str, Any], target: Path) -> None:
    """Write a file again, with its scores."""
    scores, blank = score_file(settle(read_config(options), options), target, sys.stderr)
    print(f"Wrote {scores - blank:,} scores to {target}." + f" {blank:,} are blank." * bool(blank))


def sample(options: dict[str, Any], size: int, target: Path) -> None:
    """Choose the responses that humans should rate."""
    print(*sampling.sample(settle(read_config(options), options), size, target), sep="\n")


def power(options: dict[str, Any], against: str | None, sizes: Sequence[float] | None) -> None:
    """Plant biases in the scorer's own scores, and say how often the gate catches them."""
    if not all(0 < size <= 1 for size in sizes or ()):
        raise InputError("--size is a share of the group's responses, such as 0.1.")
    run = Run(_plan(options | {"study": False, "period": None}))
    settings = run.plan.settings
    protect_inputs(settings.report_dir, vars(settings))
    print(*power_report.write(simulation.power(run, against, sizes), settings.report_dir), sep="\n")
    run.finish()
