"""Each scorer at its defaults on the real corpora: out-of-fold QWK, and the whole audit's time.

python benchmarks/scorers_table.py [CORPUS:SCORER ...]
"""

import json
import sys
import tempfile
from pathlib import Path

from common import EVENHAND, corpus, measure, row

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

if __name__ == "__main__":
    for job in sys.argv[1:] or JOBS:
        name, scorer = job.split(":", 1)
        file, *options = CORPORA[name]
        with tempfile.TemporaryDirectory() as scratch:
            command = [*EVENHAND, "audit", corpus(file), *options, f"--scorer={scorer}"]
            first, again = (measure(*command, cwd=Path(scratch), codes=(0, 1, 5)) for _ in range(2))
            (case,) = json.loads(Path(scratch, "reports/out/report.json").read_text())["cases"]
        row(
            name,
            scorer,
            f"QWK {case['metrics']['qwk']:.3f}",
            first,
            f"again: {again.seconds:.1f} s",
        )
