"""`--period` and `evenhand sample`, on synthetic programmes. They show nothing about students.

python benchmarks/monitoring.py [RUNS] [rates|sampling|weights|speed ...]
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from common import EVENHAND, in_turns, measure, row

from evenhand.config.settings import Settings
from evenhand.data.labels import Labels
from evenhand.data_contracts.arrays import from_arrays
from evenhand.engine import sampling
from evenhand.engine.plan import InMemory, Plan
from evenhand.engine.run import Run
from evenhand.results import Document

WEEKS, SIZE, READ, RELIABILITY, LEVELS = 30, 5000, 0.1, 0.85, 6


def responses(rng, size, shift=0.0, abler=0.0, share=0.5, reliability=RELIABILITY) -> pd.DataFrame:
    """The boys are docked by `shift` and are `abler`, in human SDs. Each may be an array."""
    boy, rounding = rng.random(size) < share, 1 / 12
    true = rng.normal(2.5 + abler * boy, reliability**0.5)
    noise = rng.normal(0, (1 - reliability - rounding) ** 0.5, (3, size))
    human, second, machine = (true + noise - [[0], [0], [1]] * (shift * boy)[None]).round()
    scores = {"human": human, "human2": second, "machine": machine}
    found = {name: each.clip(0, LEVELS - 1) for name, each in scores.items()}
    return pd.DataFrame({"gender": np.where(boy, "male", "female")} | found)


def programme(rng, start, shift=0.0, abler=0.0, weeks=WEEKS, size=SIZE) -> pd.DataFrame:
    """Something may change in the week `start`. A tenth of the responses is rated once."""
    week = np.repeat(np.arange(1, weeks + 1), size)
    frame = responses(rng, len(week), shift * (week >= start), abler * (week >= start))
    human = frame.human.where(rng.random(len(week)) < READ)
    return frame.drop(columns="human2").assign(week=week, human=human)


def audit(frame: pd.DataFrame, weight=None, **keys) -> Document:
    """As `evenhand.evaluate` would, without reading and validating the cells each time."""
    names = {"human": "human", "machine": "machine", "group": "gender", "human2": "human2"}
    arrays = {role: frame.get(name) for role, name in names.items()}
    data = from_arrays(dict.fromkeys(("human1", "item", "student")) | arrays, "gender", None)
    if "week" in frame:
        weeks = tuple(map(str, range(1, frame.week.max() + 1)))
        data = replace(data, period=Labels(frame.week.to_numpy() - 1, weeks))
        keys |= {"period": "week"}
    data = replace(data, weight=weight)
    return Run(Plan(Settings.of(keys, ""), InMemory(responses=data))).complete().report()


def looks(frame: pd.DataFrame, weeks) -> list[Document]:
    """The reports of those weeks."""
    return [audit(frame.iloc[: (frame.week <= week).sum()]) for week in weeks]


def fails(report: Document) -> bool:
    """Whether it fails the build."""
    return report.verdict == "fail"


def warns(report: Document) -> bool:
    """Whether it has an early warning."""
    return bool(report.monitoring[0].warnings)


def one_run(seed: int) -> list[tuple[str, bool]]:
    """What happened in it. A change begins in a week that is drawn from 4 to 26."""
    rng = np.random.default_rng(seed)
    steady = looks(programme(rng, 1), range(1, WEEKS + 1))
    moved = looks(programme(rng, 16, abler=0.3), range(1, WEEKS + 1))
    found = [
        ("fair: any failure in 30 looks", any(map(fails, steady))),
        ("steady: any warning in 30 looks", any(map(warns, steady))),
        ("ability moves 0.3 SD: any failure in 30 looks", any(map(fails, moved))),
        ("ability moves 0.3 SD: passes again by the last week", moved[-1].verdict == "pass"),
    ]
    for start in rng.integers(4, 27, 3).tolist():
        first, second = looks(programme(rng, start, 0.25, weeks=start + 1), (start, start + 1))
        small = looks(programme(rng, start, 0.15, weeks=start + 3), range(start, start + 4))
        began = [int(audit.began) for audit in second.cases[0].audits if audit.began][-1:]
        found += [
            ("0.25 SD: warns in its first week", warns(first)),
            ("0.25 SD: fails by its second", fails(first) or fails(second)),
            *(("0.25 SD: its start is named to within a week", abs(b - start) < 2) for b in began),
            ("0.15 SD: fails by its fourth week", any(map(fails, small))),
        ]
    return found


def rates(runs: int) -> None:
    """How often each of those things happens."""
    with ProcessPoolExecutor() as pool:
        found = pd.DataFrame(chain.from_iterable(pool.map(one_run, range(runs))))
    for name, each in found.groupby(0, sort=False)[1]:
        row(name, f"{each.mean():.1%} of {len(each):,}")


def sampled(rng, frame: pd.DataFrame, size: int, folder: Path, **keys) -> Document:
    """The audit of what `evenhand sample` chooses."""
    (target := folder / "sample.csv").unlink(missing_ok=True)
    frame[["gender", "machine"]].to_csv(folder / "scored.csv", index_label="id")
    given = keys | {"data": folder / "scored.csv", "seed": int(rng.integers(2**31))}
    sampling.sample(Settings.of(given, ""), size, target)
    chosen = pd.read_csv(target)
    chosen = chosen.set_index("id").reindex(frame.index)
    rated = {"human": frame.human.where(chosen.ratings > 0)}
    rated["human2"] = frame.human2.where(chosen.ratings == 2)
    return audit(frame.assign(**rated), chosen.sampling_weight.fillna(1).to_numpy(), **keys)


def is_wrong(report: Document, wrong: str) -> bool:
    """Whether it has this verdict, leaving aside `agreement`, which a fair scorer may fail."""
    gaps = [audit.verdict for audit in report.cases[0].audits if audit.name != "agreement"]
    return "fail" in gaps if wrong == "fail" else {*gaps} == {"pass"}


def several_groups(rng, size: int, shift: float) -> pd.DataFrame:
    """Two to four. The boys are docked, and are too many to go uncleared."""
    given = rng.uniform(-0.8, 0.8), rng.uniform(0.1, 0.5), rng.uniform(0.7, 0.9)
    frame = responses(rng, size, shift * rng.choice([-1.05, 1.05]), *given)
    shares = rng.dirichlet([2] * int(rng.integers(1, 4)))
    others = rng.choice(["female", "other", "x"][: len(shares)], size, p=shares)
    return frame.assign(gender=frame.gender.where(frame.gender == "male", others))


def sampling_rates(runs: int) -> None:
    """How often a group of 10% is cleared, and both guarantees under sampling."""
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        for size in (300, 400, 800, 1100):
            chosen, at_random = [], []
            for _ in range(runs * 4):
                frame = responses(rng, 10_000, share=0.1)
                chosen.append(sampled(rng, frame, size, Path(scratch)).verdict == "pass")
                at_random.append(audit(frame[:size].drop(columns="human2")).verdict == "pass")
            row(
                f"{size} ratings",
                f"{np.mean(chosen):.0%} pass",
                f"{np.mean(at_random):.0%} at random",
            )
        for shift, wrong in ((0, "fail"), (0.25, "pass")):
            found = []
            for _ in range(runs * 8):
                frame = several_groups(rng, 10_000, shift)
                report = sampled(rng, frame, int(rng.integers(200, 3000)), Path(scratch))
                found.append(is_wrong(report, wrong))
            row(
                f"a shift of {shift} SD: builds that {wrong}",
                f"{np.mean(found):.1%} of {len(found):,}",
            )


def weighted_rates(runs: int) -> None:
    """Both guarantees where each group and machine score has its own chance of being rated."""
    rng = np.random.default_rng(0)
    for shift, wrong in ((0, "fail"), (0.25, "pass")):
        found = []
        for _ in range(runs * 16):
            frame = several_groups(rng, size := int(10 ** rng.uniform(3.4, 4.7)), shift)
            chances = 0.05 * 8 ** rng.random((4, LEVELS))
            chance = chances[frame.gender.factorize()[0], frame.machine.astype(int)]
            frame["human2"] = frame.human2.where(rng.random(size) < rng.choice([0, 0.2]))
            frame["human"] = frame.human.where(rng.random(size) < chance)
            report = audit(frame, 1 / chance)
            found.append(is_wrong(report, wrong))
        row(
            f"a shift of {shift} SD: builds that {wrong}", f"{np.mean(found):.1%} of {len(found):,}"
        )


def speed(_: int) -> None:
    """Five million rows with times of day, over 30 weeks, with a shift in the last five."""
    rng = np.random.default_rng(0)
    frame = programme(rng, 26, 0.25, size=5_000_000 // WEEKS + 1)
    seconds = ((frame.pop("week") - 1 + rng.random(len(frame))) * 7 * 86400).astype(
        "timedelta64[s]"
    )
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "weeks.csv")
        frame.assign(date=pd.Timestamp("2026-01-05") + seconds).to_csv(path, index_label="id")
        row(
            "5,000,000 rows",
            *in_turns(3, lambda: measure(*EVENHAND, "audit", path, "--period=date")),
        )


if __name__ == "__main__":
    jobs = {"rates": rates, "sampling": sampling_rates, "weights": weighted_rates, "speed": speed}
    for job in sys.argv[2:] or jobs:
        jobs[job](int(sys.argv[1]) if sys.argv[1:] else 100)
