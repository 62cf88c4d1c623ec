"""Each scorer at its defaults on the real corpora: out-of-fold QWK, and the whole audit's time.

python benchmarks/scorers_table.py [CORPUS:SCORER ...]
"""

import json
import sys
import tempfile
from dataclasses import astuple
from pathlib import Path

import numpy as np
from common import EVENHAND, Measured, corpus, measure, row

CORPORA = {
    "ellipse": (
        "ELLIPSE_Final_github_test.csv",
        "--column=text=full_text",
        "--column=human=Overall",
    ),
    "cefr": (
        "cefr_asag.csv",
        "--column=text=answer",
        "--column=human=majority",
        "--by=sex",
        "--scale=A1,A2,B1,B2,C1,C2",
    ),
}
JOBS = ["ellipse:ngram", "ellipse:embed", "cefr:ngram", "cefr:embed", "cefr:bert", "cefr:gpt"]
SEEDS = {"cefr:bert": 3, "cefr:gpt": 3}


def audit(
    file: str, options: list[str], scorer: str, seed: int
) -> tuple[float, Measured, Measured]:
    """Its QWK, the run, and the same run again from the cache."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [*EVENHAND, "audit", corpus(file), *options, "--scorer", scorer, "--seed", seed]
        first, again = (measure(*command, cwd=Path(scratch), codes=(0, 1, 5)) for _ in range(2))
        (case,) = json.loads(Path(scratch, "reports/out/report.json").read_text())["cases"]
    return case["metrics"]["qwk"], first, again


if __name__ == "__main__":
    for job in sys.argv[1:] or JOBS:
        name, scorer = job.split(":", 1)
        file, *options = CORPORA[name]
        runs = [audit(file, options, scorer, seed) for seed in range(SEEDS.get(job, 1))]
        qwks, *rest = zip(*runs, strict=True)
        first, again = (Measured(*np.median([*map(astuple, each)], axis=0)) for each in rest)
        each = ", ".join(f"{qwk:.3f}" for qwk in qwks)
        row(
            name,
            scorer,
            f"QWK {np.mean(qwks):.3f} ({each})",
            first,
            f"again: {again.seconds:.1f} s",
        )
