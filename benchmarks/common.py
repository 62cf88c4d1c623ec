"""What the benchmarks share."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
import pandas as pd

EVENHAND = [sys.executable, "-m", "evenhand"]
RUNS = int(os.environ.get("EVENHAND_RUNS", 3))  # of each side of a comparison
# A child's peak memory counts its parent's at the fork, so a small process stands between them.
WATCH = """
import resource, subprocess, sys
code = subprocess.call(sys.argv[2:])
open(sys.argv[1], "w").write(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
sys.exit(code)
"""


def corpus(name: str) -> Path:
    """A file of the real corpora."""
    if not (folder := os.environ.get("EVENHAND_CORPORA")):
        sys.exit("Set EVENHAND_CORPORA to the folder of the corpora; see docs/benchmarks.md.")
    return Path(folder).resolve() / name


@dataclass(frozen=True)
class Measured:
    """One whole process."""

    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def measure(*command: object, cwd: Path | None = None, codes: tuple[int, ...] = (0, 1)) -> Measured:
    """Run a command, by default in an empty folder, where nothing is cached."""
    with tempfile.TemporaryDirectory() as empty, tempfile.NamedTemporaryFile("r") as peak:
        started = time.perf_counter()
        arguments = [sys.executable, "-c", WATCH, peak.name, *map(str, command)]
        done = subprocess.run(arguments, cwd=cwd or empty, capture_output=True, text=True)
        seconds = time.perf_counter() - started
        if done.returncode not in codes:
            sys.exit(
                f"{command} exited with {done.returncode}:\n{(done.stdout + done.stderr)[-3000:]}"
            )
        return Measured(seconds, int(peak.read()) / 1024)


def in_turns(runs: int, *jobs: Callable[[], Measured]) -> list[Measured]:
    """Each job's medians. The jobs take turns, so that a slow spell of the machine hits all."""
    found = np.median([[astuple(job()) for job in jobs] for _ in range(runs)], axis=0)
    return [Measured(*each) for each in found]


def resampled(rows: int, folder: Path) -> Path:
    """`ellipse_scores.csv`, drawn with replacement to this many rows, with new ids."""
    data = pd.read_csv(corpus("ellipse_scores.csv"), dtype=str)
    lines = np.array(data.drop(columns="id").to_csv(index=False, header=False).splitlines(), object)
    drawn = np.random.default_rng(0).choice(lines, rows)
    with (path := folder / f"ellipse_{rows}.csv").open("w") as file:
        file.write(",".join(data) + "\n")
        file.writelines(f"{10**10 + n},{line}\n" for n, line in enumerate(drawn))
    return path


def row(*cells: object) -> None:
    """Print a row of a Markdown table."""
    print("|", " | ".join(str(cell) for cell in cells), "|", flush=True)
