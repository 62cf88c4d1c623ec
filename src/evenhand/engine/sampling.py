"""`evenhand sample`: which responses humans should rate, and which of those twice."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.linalg import block_diag

from evenhand.config.settings import Settings
from evenhand.data.arrays import Bools, Floats, Ints, crossed, ratio, rows_by_code
from evenhand.data.bounds import MUST_CLEAR
from evenhand.data.errors import InputError
from evenhand.data.files import write_atomically
from evenhand.data.labels import Labels, large_groups, reported, students, unprintable
from evenhand.data.text import count
from evenhand.data_contracts.unrated import Unrated, read_unrated
from evenhand.gate import ScoreShift
from evenhand.reports.tables import to_csv
from evenhand.scorers.specs import candidate
from evenhand.stats.allocation import Allocation, Population

USUAL_RELIABILITY = 0.8  # of a human rating, where none is declared
MOST_CELLS = 5000


def _standardised(data: Unrated) -> Floats:
    """Machine scores in their SDs within items. A response with none is at the mean."""
    known = ~np.isnan(data.machine)
    values = np.where(known, data.machine, 0)
    means = ratio(np.bincount(data.item, values), np.bincount(data.item, known), 0)
    away = (values - means[data.item]) * known
    sds = np.sqrt(ratio(np.bincount(data.item, away**2), np.bincount(data.item, known), 0))
    return ratio(away, sds[data.item], 0)


def _population(data: Unrated, cell: Ints, reliability: float | None) -> tuple[Population, Bools]:
    """And which groups have to be cleared for a pass."""
    sizes, first = np.bincount(cell), np.unique(cell, return_index=True)[1]
    each = data.groups.values()
    members = np.concatenate([np.eye(len(g.names), dtype=bool)[:, g.codes[first]] for g in each])
    others = block_diag(*(reported(g.names) & ~np.eye(len(g.names), dtype=bool) for g in each))
    n, totals = members @ sizes, members @ np.bincount(cell, _standardised(data))
    apart = ratio(totals, n, 0) - ratio(others @ totals, others @ n, 0)
    own = (np.bincount(g.codes, minlength=len(g.names)) * reported(g.names) for g in each)
    required = np.concatenate([large_groups(size, MUST_CLEAR) for size in own])
    known = reliability or USUAL_RELIABILITY
    return Population(sizes, members, others > 0, apart, known, bool(reliability)), required


def _drawn(data: Unrated, cell: Ints, sizes: Ints, rng: np.random.Generator) -> Ints:
    """Evenly through each cell's items and machine scores, from a random start."""
    chosen = []
    for rows, size in zip(rows_by_code(cell, len(sizes)), sizes.tolist(), strict=True):
        rows = rows[np.lexsort((rng.random(len(rows)), data.machine[rows], data.item[rows]))]
        chosen.append(rows[((np.arange(size) + rng.random()) * len(rows) / size).astype(int)])
    return np.concatenate(chosen)


def _expectations(
    groups: dict[str, Labels], population: Population, plan: Allocation, ruled_out: float
) -> Iterator[str]:
    """What each group's ratings should be able to rule out."""
    rated, sizes = population.members @ plan.first, population.members @ population.sizes
    figures = zip(rated.tolist(), sizes.tolist(), plan.rules_out.tolist(), strict=True)
    for by, labels in groups.items():
        hidden = unprintable(labels, (), None)
        for name, rare, (n, of, size) in zip(labels.names, hidden, figures, strict=False):
            what = (
                f"a true shift of {size:.2f} SD can be ruled out" if size < 1 else "too few to tell"
            )
            enough = ", which clears them" * (size <= ruled_out)
            if of and not rare:
                yield f"  {students(name, by)}: {n:,} of {of:,}; {what}{enough}."


def sample(settings: Settings, budget: int, target: Path) -> list[str]:
    """Write the ids and their weights, and return the lines for the terminal."""
    if target.suffix.lower() != ".csv" or target.exists():
        raise InputError("Give --out a new .csv file. An earlier sample may have ratings in it.")
    scorers = [candidate(name, settings) for name in settings.scorer or ["scores"]]
    if not settings.data or not (machine := scorers[0].column):
        raise InputError("Name a file that has machine scores. evenhand score can add them.")
    data, rng = read_unrated(settings, machine), np.random.default_rng(settings.seed)
    cell = crossed([labels.codes for labels in data.groups.values()])
    if (cells := int(cell.max(initial=0)) + 1) > min(budget, MOST_CELLS):
        raise InputError(
            f"The groups occur in {cells:,} combinations, and each needs a rating. Raise --size, "
            "or name fewer attributes."
        )
    population, required = _population(data, cell, settings.reliability_of(None, []))
    if required.sum() < 2 or not population.others.any():
        raise InputError("There are not two groups to compare.")
    ruled_out = ScoreShift().under(settings.limits).ruled_out
    plan = population.allocate(budget, ruled_out, required)
    rows = rng.permutation(_drawn(data, cell, plan.first, rng))
    twice = rng.permutation(len(rows)) < plan.second
    columns = {name: [own[row] for row in rows] for name, own in data.keys.items()}
    weights = (population.sizes / plan.first)[cell[rows]].round(6)
    to_fill = [settings.column.get(role, role) for role in ("human", "human2")]
    more = {"sampling_weight": weights.tolist(), "ratings": (1 + twice).tolist()}
    table = columns | more | {name: [""] * len(rows) for name in to_fill}
    write_atomically(target, to_csv([*table], zip(*table.values(), strict=True), False))
    assumed = "as declared" if population.declared else "which is assumed"
    return [
        f"Wrote {count(len(rows), 'response')} to {target}; {plan.second:,} are to be rated twice.",
        f"For a fair scorer and raters of reliability {population.reliability:.2f}, {assumed}, "
        "4 times in 5:",
        *_expectations(data.groups, population, plan, ruled_out),
        f"Fill in the ratings there, and audit with --scores={target}.",
    ]
