"""The gate against RSMTool and Fairlearn, which get an environment of their own."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import timeit
import venv
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import EVENHAND, RUNS, corpus, in_turns, measure, resampled, row
from scipy import stats

import evenhand
from evenhand.stats.fisher import fisher_exact

PEERS = Path(os.environ.get("EVENHAND_PEERS", ".venv-peers")).resolve()
FAIRLEARN = """
import statistics, sys, timeit, warnings
from functools import partial
import pandas as pd
from fairlearn.metrics import MetricFrame
from sklearn import metrics

warnings.simplefilter("ignore")
data = pd.read_csv(sys.argv[1]).head(230)
ten = {
    "accuracy": metrics.accuracy_score,
    "mae": metrics.mean_absolute_error,
    "precision": partial(metrics.precision_score, average="macro", zero_division=0),
    "qwk": partial(metrics.cohen_kappa_score, weights="quadratic"),
    "human": lambda human, machine: human.mean(),
    "machine": lambda human, machine: machine.mean(),
    **{f"tpr {n}": partial(metrics.recall_score, labels=[n], average="macro") for n in range(5, 9)},
}
resamples = int(sys.argv[3])
intervals = {"n_boot": resamples, "ci_quantiles": [0.025, 0.975]} if resamples else {}

def audit():
    frame = MetricFrame(
        metrics=ten, y_true=(2 * data.human).astype(int), y_pred=(2 * data.machine).astype(int),
        sensitive_features=data.gender, random_state=0, **intervals,
    )
    return frame.difference_ci() if resamples else frame.difference()

print(statistics.median(timeit.repeat(audit, number=1, repeat=int(sys.argv[2]) + 1)[1:]))
"""


def against_rsmtool(name: str, data: Path, folder: Path) -> None:
    """Both as whole processes, from the file to an HTML report."""
    config = {
        "experiment_id": "peer",
        "predictions_file": str(data),
        "system_score_column": "machine",
        "human_score_column": "human",
        "id_column": "id",
        "trim_min": 1,
        "trim_max": 5,
        "subgroups": ["gender"],
    }
    (path := folder / "rsmeval.json").write_text(json.dumps(config))
    # RSMTool starts a Jupyter kernel, which it finds on the path.
    rsmeval = ("env", f"PATH={PEERS / 'bin'}:{os.environ['PATH']}", "rsmeval", path, "out")
    ours, theirs = in_turns(
        RUNS, partial(measure, *EVENHAND, "audit", data), partial(measure, *rsmeval, codes=(0,))
    )
    row(name, ours, theirs, f"{theirs.seconds / ours.seconds:.1f}×")


def milliseconds(call: Callable[[], object], runs: int) -> float:
    """The median time of a call, after one that is not counted."""
    return 1000 * statistics.median(timeit.repeat(call, number=1, repeat=runs + 1)[1:])


def against_fairlearn(data: Path) -> None:
    """Both inside a running process. Its intervals are resampled, and ours come from a formula."""
    frame = pd.read_csv(data).head(230)

    def audit() -> object:
        return evenhand.audit(frame.human, frame.machine, frame.gender).to_dict()

    ours = milliseconds(audit, RUNS)
    for resamples in (1000, 0):
        command = [PEERS / "bin/python", "-c", FAIRLEARN, data, str(RUNS), str(resamples)]
        theirs = 1000 * float(subprocess.check_output(command))
        name = f"230 rows in Python, {resamples:,} resamples"
        row(name, f"{ours:.1f} ms", f"{theirs:,.0f} ms", f"{theirs / ours:,.1f}×")
    row("the same, median of 201", f"{milliseconds(audit, 201):.1f} ms")
    right, total = np.array([40.0, 55.0]), np.array([100.0, 130.0])
    tests = partial(fisher_exact, right, total), partial(stats.fisher_exact, [right, total - right])
    row("Fisher's test, ours and scipy's", *(f"{milliseconds(t, 201):.2f} ms" for t in tests))


if __name__ == "__main__":
    if not (PEERS / "bin/rsmeval").exists():
        venv.create(PEERS, with_pip=True)
        install = [PEERS / "bin/pip", "install", "--quiet", "rsmtool==12.*", "fairlearn"]
        subprocess.run(install, check=True, stdout=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        against_rsmtool("2,571 rows", corpus("ellipse_scores.csv"), Path(scratch))
        against_rsmtool("1,000,000 rows", resampled(10**6, Path(scratch)), Path(scratch))
    against_fairlearn(corpus("ellipse_scores.csv"))
