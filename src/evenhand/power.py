"""`evenhand power`: how often would the gate catch a bias that was planted in these scores?

Each simulated run draws new students with the data's own human scores by group. Their machine
scores follow the scorer's own errors, pooled over the groups so that it starts out fair, and then
one group gets the bias. The runs are judged by the gate's own rules, many at a time.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .arrays import Bools, Floats, ratio
from .bounds import JUDGED
from .errors import InputError
from .gate.case import Case
from .gate.rules import rules
from .stats.agreement import Agreement
from .stats.evidence import Evidence
from .stats.gaps import BATCH_CELLS
from .stats.measures import MOST_BANDS

SIZES = (0.05, 0.1, 0.2, 0.3, 0.5)
RUNS, SEARCH_RUNS, SEARCH_STEPS = 1000, 150, 6
MOST = 64  # the search goes up to this multiple of the data's size
WANTED = 0.8

# From the human level, the machine's, the top level and a step: where a biased score goes.
Move = Callable[[Any, Any, int, int], Sequence[Any]]
KINDS: dict[str, tuple[str, Move]] = {
    "docked": ("scores docked a level", lambda h, m, top, step: [m - step]),
    "top": ("top answers docked a level", lambda h, m, top, step: [m - step * (h >= 0.75 * top)]),
    "inward": (
        "high and low scores moved inward",
        lambda h, m, top, step: [m + step * (m <= 0.25 * top) - step * (m >= 0.75 * top)],
    ),
    "noisy": ("scores moved a level, either way", lambda h, m, top, step: [m - step, m + step]),
}


def planted(case: Case, group: int, kind: str, size: float) -> Floats:
    """The counts to expect, group × item × human × machine, with this share of one group biased."""
    counts, levels = case.scored.counts, case.scored.levels
    everyone = counts.sum(0)
    expected = counts.sum(-1, keepdims=True) * ratio(everyone, everyone.sum(-1, keepdims=True), 0)
    for item, table in enumerate(expected[group]):
        used = np.flatnonzero(everyone[item].sum(0) + everyone[item].sum(1))
        own, top = table[np.ix_(used, used)], len(used) - 1
        # One level of a long scale is no bias to speak of, so there a step is a tenth of it.
        step = 1 if len(levels) <= MOST_BANDS else max(len(used) // 10, 1)
        human, machine = np.indices(own.shape)
        moves, biased = KINDS[kind][1](human, machine, top, step), (1 - size) * own
        for to in moves:
            np.add.at(biased, (human, np.clip(to, 0, top)), size * own / len(moves))
        table[np.ix_(used, used)] = biased
    return np.asarray(expected)


@dataclass(frozen=True, repr=False)
class Simulation:
    """The gate's cases for one scorer and attribute, and a case that holds all their responses."""

    cases: Sequence[Case]
    whole: Case
    group: int
    rng: np.random.Generator

    def _fails(self, case: Case, drawn: Floats, expected: Floats) -> Bools:
        """Judge a stack of runs, run × group × item × human × machine, on the case's own levels."""
        at = np.searchsorted(self.whole.scored.levels, case.scored.levels)
        drawn, expected = (tables[..., at, :][..., at] for tables in (drawn, expected))
        agreement = Agreement(expected.sum(0), case.scored.levels, case.scored.unit)
        gauge = replace(case.gauge, agreement=agreement, refine=(2.2, 5))
        contrasts, failed = case.judge.contrasts, np.zeros(len(drawn), bool)
        for first, second in zip(contrasts.first, contrasts.second, strict=True):
            a, b = drawn[:, first].sum(1), drawn[:, second].sum(1)
            matched, means = (effect[first | second].max(0) for effect in case.effects)
            evidence = Evidence(gauge.matched(a, b, matched), gauge.means(a, b, means))
            found = rules(evidence, case.limits, case.group_alpha, len(contrasts), gauge.widening)
            failed |= np.any([r.fails.any(1) for each in found.values() for r in each], axis=0)
        return failed

    def rate(self, expected: Floats, multiple: float, runs: int) -> float:
        """The share of runs that fail, with this multiple of the data's responses."""
        flat = expected.reshape(*expected.shape[:2], -1)
        sizes = np.round(flat.sum(-1) * multiple).astype(int)
        chances = ratio(flat, flat.sum(-1, keepdims=True), 1 / flat.shape[-1])
        items, caught = np.unique(self.whole.scored.item), 0
        for batch in np.array_split(np.arange(runs), -(-runs * expected.size // BATCH_CELLS)):
            drawn = self.rng.multinomial(sizes, chances, (len(batch), *sizes.shape))
            left = drawn.reshape(len(batch), *expected.shape).astype(float)
            for case in self.cases:  # a run that one case has failed needs no other
                own = np.isin(items, np.unique(case.scored.item))
                if len(left):
                    left = left[~self._fails(case, left[:, :, own], expected[:, own])]
            caught += len(batch) - len(left)
        return caught / runs

    def needed(self, expected: Floats, now: float) -> int | None:
        """The responses at which 80% of runs fail; None if the search finds no such number."""
        least = min(2 * JUDGED * expected.shape[1] / expected.sum(), 1)  # for any item to be judged
        low, high = np.log([least, 1] if now >= WANTED else [1, MOST])
        for _ in range(SEARCH_STEPS):
            middle = (low + high) / 2
            enough = self.rate(expected, np.exp(middle), SEARCH_RUNS) >= WANTED
            low, high = (low, middle) if enough else (middle, high)
        if high == np.log(MOST):
            return None
        return int(float(f"{expected.sum() * np.exp(high):.2g}"))


def power(
    cases: Sequence[Case], whole: Case, group: int, sizes: Sequence[float], seed: int
) -> dict[str, Any]:
    """For each kind and size of bias: how often it is caught, and the responses that 80% takes."""
    if not (usable := [case for case in cases if case.rules]):
        raise InputError("No item has two groups of 5 or more scored students.")
    simulation = Simulation(usable[::-1], whole, group, np.random.default_rng(seed))
    rows = []
    for kind, (description, _) in KINDS.items():
        for size in sizes:
            expected = planted(whole, group, kind, size)
            caught = simulation.rate(expected, 1, RUNS)
            found = {"caught": caught, "responses_needed": simulation.needed(expected, caught)}
            rows.append({"kind": kind, "description": description, "size": size} | found)
    return {
        "scorer": whole.key.scorer,
        "by": whole.key.by,
        "group": whole.sample.names[group],
        "responses": len(whole.scored.group),
        "runs": RUNS,
        "false_alarms": simulation.rate(planted(whole, group, "docked", 0), 1, RUNS),
        "biases": rows,
    }
