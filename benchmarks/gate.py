"""The gate against RSMTool and Fairlearn, which get an environment of their own."""

import json
import os
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

import pandas as pd
from common import EVENHAND, corpus, measure, resampled, row

import evenhand

PEERS = Path(os.environ.get("EVENHAND_PEERS", ".venv-peers")).resolve()
FAIRLEARN = """
import sys, time, warnings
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
started = time.perf_counter()
MetricFrame(
    metrics=ten, y_true=(2 * data.human).astype(int), y_pred=(2 * data.machine).astype(int),
    sensitive_features=data.gender, n_boot=1000, ci_quantiles=[0.025, 0.975], random_state=0,
).difference_ci()
print(time.perf_counter() - started)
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
    ours = min((measure(*EVENHAND, "audit", data) for _ in range(3)), key=lambda m: m.seconds)
    # RSMTool starts a Jupyter kernel, which it finds on the path.
    theirs = measure(
        "env", f"PATH={PEERS / 'bin'}:{os.environ['PATH']}", "rsmeval", path, "out", codes=(0,)
    )
    row(name, ours, theirs, f"{theirs.seconds / ours.seconds:.1f}×")


def against_fairlearn(data: Path) -> None:
    """Both inside a running process, with intervals."""
    frame, times = pd.read_csv(data).head(230), []
    for _ in range(101):
        started = time.perf_counter()
        evenhand.audit(frame.human, frame.machine, frame.gender).to_dict()
        times.append(time.perf_counter() - started)
    ours = sorted(times)[50]
    theirs = float(subprocess.check_output([PEERS / "bin/python", "-c", FAIRLEARN, data]))
    row("230 rows in Python", f"{ours * 1000:.1f} ms", f"{theirs:.1f} s", f"{theirs / ours:,.0f}×")


if __name__ == "__main__":
    if not (PEERS / "bin/rsmeval").exists():
        venv.create(PEERS, with_pip=True)
        install = [PEERS / "bin/pip", "install", "--quiet", "rsmtool==12.*", "fairlearn"]
        subprocess.run(install, check=True, stdout=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        against_rsmtool("2,571 rows", corpus("ellipse_scores.csv"), Path(scratch))
        against_rsmtool("1,000,000 rows", resampled(10**6, Path(scratch)), Path(scratch))
    against_fairlearn(corpus("ellipse_scores.csv"))
