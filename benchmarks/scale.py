"""Every feature, on a small input and a large one, through the command line, pytest and Python.

python benchmarks/scale.py [WORDS OF A JOB'S NAME ...]
"""

import os
import shutil
import sys
import tempfile
import timeit
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import monitoring
import numpy as np
import pandas as pd
import verdicts
from common import EVENHAND, RUNS, corpus, in_turns, measure, resampled, row

import evenhand
from evenhand.data import demo

PYTEST = [sys.executable, "-m", "pytest", Path(__file__).parents[1] / "audits"]
THREE = ["gender", "race", "SES"]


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


def saved(frame: pd.DataFrame, path: Path) -> Path:
    """In the format of its extension."""
    {".csv": frame.to_csv, ".parquet": frame.to_parquet}[path.suffix](path, index=False)
    return path


def audits(folder: Path) -> Iterator[tuple[str, Path, dict[str, object]]]:
    """Each audit's name, data and settings. The data is written when its turn comes."""
    ellipse, file, rng = corpus("ellipse_scores.csv"), folder / "data.csv", np.random.default_rng(0)
    yield "ELLIPSE's 2,571 scores", ellipse, {}
    by_item = {"column": {"item": "prompt"}, "by": ["gender", "race_ethnicity", "SES"]}
    yield "The same by 44 items and three attributes", ellipse, by_item
    yield "The same with `--figures`", ellipse, by_item | {"figures": True}
    models = [f"scores:{name}" for name in ("xlnet", "roberta", "longformer")]
    given = {"scorer": models}
    yield "Three scorers on PERSUADE's 15 items", corpus("persuade_scores.csv"), given
    yield "1,000,000 rows", resampled(10**6, folder), {}
    yield "10,000,000 rows", resampled(10**7, folder), {}
    large, by = many_items(10**6, 200), {"by": THREE}
    yield "1,000,000 rows, 200 items, three attributes", saved(large, file), by
    given = by | {"compare_with": "scores:old"}
    yield "The same from Parquet, with `--compare-with`", saved(large, folder / "d.parquet"), given
    drawn = verdicts.ability(rng, 50_000, levels=101)
    data = pd.DataFrame({name: drawn[name] for name in ("human", "machine", "group")})
    yield "100,000 rows on a scale of 0 to 100", saved(data, file), {"by": "group"}
    weeks, period = monitoring.programme(rng, 26, 0.25), {"period": "week"}
    yield "`--period`: 30 weeks of 5,000 rows", saved(weeks, file), period
    large = large.assign(week=large.id % 30, human=large.human.where(large.id // 30 % 10 == 0))
    yield "`--period`: 1,000,000 rows, 200 items, three attributes", saved(large, file), by | period
    ngram = {"scorer": "ngram"}
    yield "`ngram` on the demo's six items", saved(evenhand.demo_data(), file), ngram
    yield "The same with `--study`", file, ngram | {"study": True}
    for rows in (25_000, 100_000):
        yield f"`ngram` on {rows:,} short answers", saved(short_answers(rows), file), ngram


def options(settings: dict[str, object]) -> Iterator[str]:
    """The same settings, as they are typed."""
    for key, value in settings.items():
        value = [f"{k}={v}" for k, v in value.items()] if isinstance(value, dict) else value
        for each in value if isinstance(value, list) else [value]:
            yield f"--{key.replace('_', '-')}" + ("" if each is True else f"={each}")


def in_python(data: Path, settings: dict[str, object]) -> float:
    """From the file to the saved report, once the libraries are loaded, with nothing cached."""

    def run() -> None:
        with tempfile.TemporaryDirectory() as out:
            evenhand.evaluate(data, report_dir=out, cache_dir=Path(out, "cache"), **settings)

    return np.median(timeit.repeat(run, number=1, repeat=RUNS))


def commands(folder: Path) -> Iterator[tuple[str, list[object]]]:
    """What only the command line does."""
    file, model = folder / "data.csv", folder / "model"
    yield "`--help`", ["--help"]
    yield "`power` on six items of 1,000 rows", ["power", saved(many_items(6000, 6), file)]
    yield (
        "`power` on ELLIPSE's scores, by race",
        ["power", corpus("ellipse_scores.csv"), "--by=race_ethnicity"],
    )
    for rows in (5000, 10**6):
        given = [saved(many_items(rows, 200), file), *options({"by": THREE})]
        yield f"`sample` from {rows:,} rows", ["sample", *given, "--size=3000", "--out=s.csv"]
    for rows in (1000, 100_000):
        train = ["train", saved(short_answers(rows), file), "--scorer=ngram"]
        yield f"`train` on {rows:,} short answers", [*train, "--out=model"]
        shutil.rmtree(model, ignore_errors=True)
        measure(*EVENHAND, *train, f"--out={model}")
        yield f"`score` on {rows:,}", ["score", file, f"--scorer=saved:{model}", "--out=s.csv"]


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


def is_wanted(name: str) -> bool:
    """Whether the command line names this job, or none."""
    return any(words in name for words in sys.argv[1:] or [""])


if __name__ == "__main__":
    evenhand.evaluate(corpus("ellipse_scores.csv"))
    with tempfile.TemporaryDirectory() as scratch:
        for name, data, settings in audits(Path(scratch)):
            if is_wanted(name):
                given = [f"--data={data}", *options(settings), f"--report-dir={scratch}/out"]
                each = ([*EVENHAND, "audit", *given], [*PYTEST, *given])
                ours, tests = in_turns(RUNS, *(partial(measure, *c, codes=(0, 1, 5)) for c in each))
                times = ours.seconds, tests.seconds, in_python(data, settings)
                row(name, *(f"{seconds:.2f} s" for seconds in times), f"{ours.megabytes:,.0f} MB")
            if is_wanted(name) and name.startswith("1,000,000 rows, 200 items"):
                in_a_browser(Path(scratch, "out/report.html"))
        for name, command in commands(Path(scratch)):
            if is_wanted(name):
                row(name, *in_turns(RUNS, partial(measure, *EVENHAND, *command, codes=(0,))))
