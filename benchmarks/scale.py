"""Small and large inputs, through the command line, pytest and Python."""

import os
import shutil
import sys
import tempfile
import timeit
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import verdicts
from common import EVENHAND, RUNS, corpus, in_turns, measure, resampled, row

import evenhand
from evenhand.data import demo

AUDIT = [*EVENHAND, "audit"]


def many_items(rows: int, items: int) -> pd.DataFrame:
    """Synthetic: students who each answer five items, with three attributes and two scorers."""
    rng, student = np.random.default_rng(0), np.arange(rows) // 5
    human = rng.choice(4, rows, p=verdicts.SHARES["male"])
    scores = {n: verdicts.one_off(rng, human, rng.random(rows) > 0.85) for n in ("machine", "old")}
    groups = {"gender": ["male", "female"], "race": list("ABCDEG"), "SES": ["low", "high"]}
    groups = {name: rng.choice(labels, rows)[student] for name, labels in groups.items()}
    return pd.DataFrame(
        {"id": student, "item": np.arange(rows) % items, "human": human} | scores | groups
    )


def short_answers(rows: int) -> pd.DataFrame:
    """Synthetic: one item of the demo, generated again and again."""
    parts = (
        pd.DataFrame(demo.generate(seed)).query("item == 'gelatin'") for seed in range(rows // 1000)
    )
    return pd.concat(parts).query("gender != ''").head(rows).drop(columns="id")


def jobs(folder: Path) -> Iterator[tuple[str, list[object]]]:
    """Each job's name and command. Its data is written when its turn comes."""

    def saved(frame: pd.DataFrame, name: str = "data.csv") -> Path:
        write = {".csv": frame.to_csv, ".parquet": frame.to_parquet}[Path(name).suffix]
        write(folder / name, index=False)
        return folder / name

    yield "`--help`", [*EVENHAND, "--help"]
    yield "an unknown option", [*AUDIT, "--nonsense"]
    ellipse, by = corpus("ellipse_scores.csv"), ["--by=gender", "--by=race_ethnicity", "--by=SES"]
    yield (
        "ELLIPSE scores, 44 items, three attributes",
        [*AUDIT, ellipse, "--column=item=prompt", *by],
    )
    audits = Path(__file__).parents[1] / "audits"
    yield (
        "ELLIPSE scores, through pytest",
        [sys.executable, "-m", "pytest", audits, f"--data={ellipse}"],
    )
    yield "the demo: `ngram` on six items, three training sets", [*EVENHAND, "demo"]
    yield "`power`, six items", [*EVENHAND, "power", saved(many_items(6000, 6))]
    for rows in (10**6, 10**7):
        yield f"{rows:,} rows, CSV", [*AUDIT, resampled(rows, folder)]
    by, large = ["--by=gender", "--by=race", "--by=SES"], many_items(10**6, 200)
    yield (
        "1,000,000 rows, 200 items, three attributes",
        [*AUDIT, saved(large), *by, f"--report-dir={folder}/out"],
    )
    yield (
        "the same from Parquet, against an old scorer",
        [*AUDIT, saved(large, "data.parquet"), *by, "--compare-with=scores:old"],
    )
    data = verdicts.ability(np.random.default_rng(0), 50_000, levels=101)
    long = pd.DataFrame(
        {"human": data["human"], "machine": data["machine"], "gender": data["group"]}
    )
    yield "a 0–100 scale, 100,000 rows", [*AUDIT, saved(long)]
    for rows in (25_000, 100_000):
        yield (
            f"`ngram` on {rows:,} short answers",
            [*AUDIT, saved(short_answers(rows)), "--scorer=ngram"],
        )


def in_python() -> None:
    """`evenhand.audit` and `evenhand.evaluate`, once their libraries are loaded."""
    frame, small = many_items(10**6, 200), pd.read_csv(corpus("ellipse_scores.csv"))
    arrays = frame.human, frame.machine, frame.race, frame["item"]
    calls = {
        "`evaluate`: ELLIPSE scores": lambda: evenhand.evaluate(small),
        "`evaluate`: 1,000,000 rows, 200 items, three attributes": lambda: evenhand.evaluate(
            frame, by=["gender", "race", "SES"]
        ),
        "`audit`: the same, one attribute": lambda: evenhand.audit(*arrays, student=frame.id),
    }
    evenhand.evaluate(small)
    for name, call in calls.items():
        row(name, f"{np.median(timeit.repeat(call, number=1, repeat=RUNS)):.2f} s")


def in_a_browser(page: Path) -> None:
    """Start Chromium, load the page, draw it and quit."""
    if chromium := shutil.which("chromium"):
        quiet = ["--disable-background-networking", "--disable-component-update", "--no-first-run"]
        options = ["--headless", "--user-data-dir=profile", "--screenshot", *quiet]
        options += ["--no-sandbox"] * (os.geteuid() == 0)
        seconds = measure(chromium, *options, page.as_uri()).seconds
        row(
            f"opening the report of 200 items ({page.stat().st_size / 1e6:.1f} MB)",
            f"{seconds:.1f} s",
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name, command in jobs(Path(scratch)):
            codes = (4,) if "--nonsense" in command else (0, 1)
            row(name, *in_turns(RUNS, partial(measure, *command, codes=codes)))
        in_a_browser(Path(scratch) / "out/report.html")
    in_python()
