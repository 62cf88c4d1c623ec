"""Run every benchmark, or the named ones, and print the rows of docs/benchmarks.md."""

import subprocess
import sys
from pathlib import Path

BENCHMARKS = {
    "verdicts": [["verdicts.py"], ["regressions.py"]],
    "guarantees": [["guarantees.py"]],
    "monitoring": [["monitoring.py"]],
    "fair": [["fair.py"]],
    "claims": [["claims.py"]],
    "gate": [["gate.py"]],
    "scale": [["scale.py"]],
    "study": [["study.py"]],
    "serving": [["serving.py"]],
    "training": [["training.py", "demo"]],
    "scorers": [["scorers_table.py"]],
}

if __name__ == "__main__":
    for name in sys.argv[1:] or BENCHMARKS:
        print(f"\n## {name}\n", flush=True)
        for script, *arguments in BENCHMARKS[name]:
            subprocess.run(
                [sys.executable, Path(__file__).with_name(script), *arguments], check=True
            )
