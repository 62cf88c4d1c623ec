"""`evenhand power`: how often would the gate catch a bias that was planted in these scores?

Each simulated run draws new students with the data's own human scores by group. Their machine
scores are those that the null model expects of a fair scorer as good as this one, and then one
group gets the bias. The runs are judged by the audits of the policy that gates, many at a time.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from evenhand.data.arrays import Floats, ratio
from evenhand.data.bounds import JUDGED
from evenhand.data.digest import digest
from evenhand.data.errors import InputError
from evenhand.data.labels import choose
from evenhand.data.splits import MIXED, generator
from evenhand.gate.audits.regression import POLICY
from evenhand.gate.evidence import Evidence
from evenhand.gate.gap_checks import rounded
from evenhand.gate.policies import PolicyAudit
from evenhand.gate.simulated import SimulatedRuns
from evenhand.results.power import PlantedBias, Power
from evenhand.stats.gaps import BATCH_CELLS
from evenhand.stats.measures import MOST_BANDS
from evenhand.stats.sample import Sample

from .evidence import gather
from .lookahead import Lookahead, has_spare_core
from .run import Run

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


def fair_counts(whole: Evidence) -> Floats:
    """The counts to expect of a fair scorer, group × item × human × machine.

    Where the raters' reliability is unknown, it is one whose errors are pooled over the groups.
    """
    counts, null = whole.scored.counts, whole.estimator.null
    everyone = counts.sum(0)
    return np.array([null.tables(own, everyone - own)[int(not null.is_range), 0] for own in counts])


def planted(fair: Floats, group: int, kind: str, size: float) -> Floats:
    """Those counts, with this share of one group's responses biased."""
    expected, everyone = fair.copy(), fair.sum(0)
    for item, table in enumerate(expected[group]):
        used = np.flatnonzero(everyone[item].sum(0) + everyone[item].sum(1))
        own, top = table[np.ix_(used, used)], len(used) - 1
        # One level of a long scale is no bias to speak of, so there a step is a tenth of it.
        step = 1 if len(table) <= MOST_BANDS else max(len(used) // 10, 1)
        human, machine = np.indices(own.shape)
        moves, biased = KINDS[kind][1](human, machine, top, step), (1 - size) * own
        for to in moves:
            np.add.at(biased, (human, np.clip(to, 0, top)), size * own / len(moves))
        table[np.ix_(used, used)] = biased
    return expected


@dataclass(frozen=True, repr=False)
class Simulation:
    """The gate's cases for one scorer and attribute, and all their responses."""

    cases: Sequence[tuple[Evidence, list[PolicyAudit]]]
    whole: Sample
    fair: Floats  # the counts to expect with no bias
    seed: int

    def rate(self, expected: Floats, multiple: float, runs: int) -> float:
        """The share of runs that fail, with this multiple of the data's responses."""
        flat = expected.reshape(*expected.shape[:2], -1)
        sizes = np.round(flat.sum(-1) * multiple).astype(int)
        chances = ratio(flat, flat.sum(-1, keepdims=True), 1 / flat.shape[-1])
        # The draws depend on what is simulated, and not on the order of the work.
        rng = generator(self.seed, digest(expected.round(3)), round(multiple, 6))
        items, caught = np.unique(self.whole.item), 0
        for batch in np.array_split(np.arange(runs), -(-runs * expected.size // BATCH_CELLS)):
            drawn = rng.multinomial(sizes, chances, (len(batch), *sizes.shape))
            left = drawn.reshape(len(batch), *expected.shape).astype(float)
            for case, audits in self.cases:  # a run that one case has failed needs no other
                own = np.isin(items, np.unique(case.scored.item))
                at = np.searchsorted(self.whole.levels, case.scored.levels)
                if len(left):
                    stack, mean = (x[..., own, :, :][..., at, :][..., at] for x in (left, expected))
                    left = left[~SimulatedRuns(case, stack, mean, multiple, rng).fail(audits)]
            caught += len(batch) - len(left)
        return caught / runs

    def _passes_a_fair_scorer(self, multiple: float) -> bool:
        """Other policies than the default fail any scorer on little data, which catches nothing."""
        if all(audit.policy in ("default", POLICY) for audit in self.cases[0][1]):
            return True
        return 1 - self.rate(self.fair, multiple, SEARCH_RUNS) >= WANTED

    def needed(self, expected: Floats, now: float) -> int | None:
        """The responses at which 80% of runs fail; None if the search finds no such number."""
        least = min(2 * JUDGED * expected.shape[1] / expected.sum(), 1)  # for any item to be judged
        enough = now >= WANTED and self._passes_a_fair_scorer(1)
        low, high = np.log([least, 1] if enough else [1, MOST])
        for _ in range(SEARCH_STEPS):
            multiple = np.exp(middle := (low + high) / 2)
            caught = self.rate(expected, multiple, SEARCH_RUNS) >= WANTED
            enough = caught and self._passes_a_fair_scorer(multiple)
            low, high = (low, middle) if enough else (middle, high)
        if high == np.log(MOST):
            return None
        return rounded(expected.sum() * np.exp(high))


def power(run: Run, against: str | None, sizes: Sequence[float] | None) -> Power:
    """Plant each kind and size of bias against one group, in the scores of the plan's scorer."""
    plan = run.plan
    if plan.pair is None:
        raise InputError(f"There are not two groups of {plan.by} with 10 or more students.")
    keys = [key for key in plan.keys if key.by == plan.by and key.training in (None, MIXED)]
    others = [code for code, item in enumerate(plan.responses.items) if item not in plan.items]
    pooled = gather(run.scoring, keys[0]._replace(item=None), others)[0]
    whole = pooled.scored
    group = whole.names.index(choose(against, whole.names, "group")) if against else plan.pair[1]
    if not whole.responses[group]:
        raise InputError(f"The group {whole.names[group]} has no scored responses.")
    cases = [gather(run.scoring, key)[0] for key in keys]
    if not (usable := [(c, run.cases.with_limits(c.key)) for c in cases if c.contrasts]):
        raise InputError("No item has two groups of 5 or more scored students.")
    simulation = Simulation(usable[::-1], whole, fair_counts(pooled), plan.settings.seed)
    false_alarms = simulation.rate(simulation.fair, 1, RUNS)

    def simulate(bias: tuple[str, float]) -> PlantedBias:
        (kind, size), expected = bias, planted(simulation.fair, group, *bias)
        caught = simulation.rate(expected, 1, RUNS)
        needed = simulation.needed(expected, caught)
        return PlantedBias(
            kind=kind, description=KINDS[kind][0], size=size, caught=caught, responses_needed=needed
        )

    each = [*product(KINDS, sorted(sizes or SIZES))]
    with threadpool_limits(1):  # the matrices are small, and the second core has its own work
        biases = [*map(Lookahead(simulate, each) if has_spare_core() else simulate, each)]
    return Power(
        scorer=keys[0].scorer,
        by=plan.by,
        policies=plan.settings.policy,
        group=whole.names[group],
        responses=len(whole.group),
        runs=RUNS,
        false_alarms=false_alarms,
        biases=biases,
        items=plan.items,
        synthetic=plan.settings.demo,
    )
