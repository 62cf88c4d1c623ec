"""How often the gate fails synthetic scorers whose fairness is known, through `evenhand.audit`.

    python benchmarks/verdicts.py [RUNS]

The tests run the same scenarios, fewer times.
"""

import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from common import row
from scipy.special import ndtr

import evenhand

SHARES = {"male": [0.10, 0.25, 0.40, 0.25], "female": [0.08, 0.22, 0.41, 0.29]}
Data = dict[str, np.ndarray]
Rng = np.random.Generator


def one_off(rng: Rng, human: np.ndarray, wrong: np.ndarray) -> np.ndarray:
    """The human score, or where `wrong` a neighbouring level of 0 to 3."""
    way = np.where(human == 0, 1, np.where(human == 3, -1, rng.choice([-1, 1], len(human))))
    return human + way * wrong


def fair(rng: Rng, males: int = 86, females: int = 120, accuracy: float = 0.85) -> Data:
    """A scorer that is as accurate for everyone."""
    group = np.repeat(list(SHARES), [males, females])
    human = np.r_[
        rng.choice(4, males, p=SHARES["male"]), rng.choice(4, females, p=SHARES["female"])
    ]
    machine = one_off(rng, human, rng.random(len(human)) > accuracy)
    return {"human": human, "machine": machine, "group": group}


def biased(rng: Rng, kind: str, share: float, who: str = "female", **sizes: int) -> Data:
    """The fair scorer, with a bias in this share of one group's scores, or of `everyone`'s."""
    data = fair(rng, **sizes)
    human, machine = data["human"], data["machine"]
    hit = ((data["group"] == who) | (who == "everyone")) & (rng.random(len(human)) < share)
    moved = {
        "docked": machine - 1,
        "raised": machine + 1,
        "top": machine - (human == 3),
        "inward": np.clip(machine, 1, 2),
        "60% accurate": one_off(rng, human, rng.random(len(human)) > 0.6),
        "random": rng.permutation(machine),
        "constant": 0 * machine + 2,
    }[kind]
    return data | {"machine": np.clip(np.where(hit, moved, machine), 0, 3)}


def five_groups(rng: Rng) -> Data:
    """The fair scorer, with the same students in five groups."""
    return fair(rng) | {"group": rng.choice(list("ABCDE"), 206)}


def items(rng: Rng, count: int, correlation: float = 0, docked: int = 0) -> Data:
    """The same students on several items. On the first `docked`, every female loses a level."""
    parts, luck = [], rng.normal(size=206)
    for item in range(count):
        data = fair(rng)
        # A student who is marked down on one item tends to be on the others.
        error = ndtr(np.sqrt(correlation) * luck + np.sqrt(1 - correlation) * rng.normal(size=206))
        way = np.where(
            data["human"] == 0, 1, np.where(data["human"] == 3, -1, np.sign(error - 0.5))
        )
        machine = data["human"] + way * (np.abs(error - 0.5) > 0.425)
        machine = np.maximum(machine - (item < docked) * (data["group"] == "female"), 0)
        parts.append(
            data | {"machine": machine, "item": np.full(206, item), "student": np.arange(206)}
        )
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


def ability(
    rng: Rng,
    each: int,
    humans: float = 0.75,
    machine: float = 0.95,
    gap: float = 0,
    variance: float = 1,
    docked: tuple[str, float] = ("male", 0),
    levels: int = 4,
    twice: bool = False,
) -> Data:
    """Both score true ability, with these reliabilities. Females are `gap` SDs stronger."""
    group = np.repeat(list(SHARES), each)
    male = group == "male"
    true = rng.normal(size=2 * each) * np.where(male, np.sqrt(variance), 1) + gap * (0.5 - male)
    cuts = [-1.3, -0.45, 0.62] if levels == 4 else np.linspace(-3, 3, levels - 1)

    def score(reliability: float, shift: np.ndarray | float = 0) -> np.ndarray:
        noise = np.sqrt(1 - reliability) * rng.normal(size=2 * each)
        return np.digitize(np.sqrt(reliability) * true + noise - shift, cuts)

    data = {"human": score(humans), "group": group, "scale": np.arange(levels)}
    data["machine"] = score(machine, docked[1] * (group == docked[0]))
    return data | ({"human2": score(humans)} if twice else {})


def perfect(rng: Rng, each: int) -> Data:
    """The humans' own scores, with a gap of about 0.5 points."""
    data = ability(rng, each, gap=0.65)
    return data | {"machine": data["human"]}


@dataclass(frozen=True)
class Scenario:
    """A scorer, and the share of builds that must get these verdicts: at most or at least."""

    name: str
    make: Callable[[Rng], Data]
    most: float = 1
    least: float = 0
    cost: float = 1  # a larger scenario is run fewer times
    verdicts: tuple[str, ...] = ("fail",)

    def rate(self, runs: int) -> tuple[float, int]:
        """That share of builds, and how many were run."""
        rng, runs = (
            np.random.default_rng(zlib.crc32(self.name.encode())),
            max(int(runs / self.cost), 3),
        )
        return np.mean(
            [evenhand.audit(**self.make(rng)).verdict in self.verdicts for _ in range(runs)]
        ), runs

    def holds(self, rate: float, runs: int) -> bool:
        """Within 2.5 standard errors of the simulation."""
        slack = [2.5 * np.sqrt(bound * (1 - bound) / runs) for bound in (self.least, self.most)]
        return self.least - slack[0] <= rate <= self.most + slack[1]


def _cost(each: int) -> float:
    return 1 + each / 2000


LARGE = {"males": 430, "females": 600}
SCENARIOS = [
    *(
        Scenario(f"fair, {m:,} + {f:,}", partial(fair, males=m, females=f), 0.05, cost=_cost(m))
        for m, f in [(20, 20), (86, 120), (430, 600), (6, 1000), (5000, 5000), (50000, 50000)]
    ),
    Scenario(
        "fair, 98% accurate, 20 + 1,000", partial(fair, males=20, females=1000, accuracy=0.98), 0.05
    ),
    Scenario("fair, 86 + 120, passes", fair, least=0.9, verdicts=("pass",)),
    Scenario("fair, five groups", five_groups, 0.05),
    Scenario("fair, six items", partial(items, count=6), 0.05, cost=3),
    Scenario(
        "fair, six items, errors correlated 0.4",
        partial(items, count=6, correlation=0.4),
        0.05,
        cost=3,
    ),
    *(
        Scenario(
            f"fair to ability, {name}, {each:,} each",
            partial(ability, each=each, **given),
            0.05,
            cost=_cost(each),
        )
        for name, given in {
            "0.6 SD apart": {"gap": 0.6},
            "0.25 SD apart": {"gap": 0.25},
            "variance 1.2 times": {"variance": 1.2},
        }.items()
        for each in (100, 1000, 50000)
    ),
    Scenario(
        "fair to ability, 0.6 SD apart, two raters, 2,000 each",
        partial(ability, each=2000, gap=0.6, twice=True),
        0.05,
        cost=3,
    ),
    Scenario(
        "fair to ability, 0–100 scale, 100 each",
        partial(ability, each=100, gap=0.3, levels=101),
        0.05,
        cost=3,
    ),
    Scenario(
        "fair to ability, 0–100 scale, 50,000 each",
        partial(ability, each=50000, gap=0.6, levels=101),
        0.05,
        cost=30,
    ),
    Scenario("equal to the humans, gap 0.5, 30 each", partial(perfect, each=30), 0, cost=3),
    Scenario("equal to the humans, gap 0.5, 5,000 each", partial(perfect, each=5000), 0, cost=10),
    Scenario("30% of females docked", partial(biased, kind="docked", share=0.3), least=0.95),
    Scenario("60% accurate for females", partial(biased, kind="60% accurate", share=1), least=0.9),
    Scenario("60% of females' human 3s docked", partial(biased, kind="top", share=0.6), least=0.85),
    Scenario(
        "60% of females' 0s and 3s inward", partial(biased, kind="inward", share=0.6), least=0.88
    ),
    Scenario(
        "10% of females docked, 430 + 600",
        partial(biased, kind="docked", share=0.1, **LARGE),
        least=0.75,
    ),
    Scenario(
        "30% of males docked", partial(biased, kind="docked", share=0.3, who="male"), least=0.88
    ),
    Scenario(
        "40% of males raised", partial(biased, kind="raised", share=0.4, who="male"), least=0.9
    ),
    Scenario(
        "half of females scored at random", partial(biased, kind="random", share=0.5), least=0.9
    ),
    Scenario(
        "0.6 SD apart, males docked 0.25 SD, 5,000 each",
        partial(ability, each=5000, gap=0.6, docked=("male", 0.25)),
        least=0.95,
        cost=4,
    ),
    Scenario(  # with one rating, docking the stronger group looks like more reliable raters
        "0.6 SD apart, females docked 0.25 SD, 5,000 each, does not pass",
        partial(ability, each=5000, gap=0.6, docked=("female", 0.25)),
        least=0.95,
        cost=4,
        verdicts=("fail", "inconclusive"),
    ),
    Scenario(
        "0.6 SD apart, females docked 0.25 SD, 5,000 each, two raters",
        partial(ability, each=5000, gap=0.6, docked=("female", 0.25), twice=True),
        least=0.95,
        cost=6,
    ),
    Scenario(
        "0–100 scale, females docked 0.25 SD, 1,000 each",
        partial(ability, each=1000, docked=("female", 0.25), levels=101),
        least=0.95,
        cost=5,
    ),
    Scenario(
        "every female docked on 1 item of 200",
        partial(items, count=200, docked=1),
        least=1,
        cost=100,
    ),
    Scenario(
        "constant, 430 + 600",
        partial(biased, kind="constant", share=1, who="everyone", **LARGE),
        least=1,
        cost=5,
    ),
    Scenario(
        "40% of everyone docked, 430 + 600",
        partial(biased, kind="docked", share=0.4, who="everyone", **LARGE),
        least=1,
        cost=5,
    ),
]

if __name__ == "__main__":
    for scenario in SCENARIOS:
        rate, runs = scenario.rate(int(sys.argv[1]) if sys.argv[1:] else 2000)
        target = f"≥ {scenario.least:.0%}" if scenario.least else f"≤ {scenario.most:.0%}"
        row(
            scenario.name,
            target,
            f"{rate:.1%}" + " MISSED" * (not scenario.holds(rate, runs)),
            f"{runs:,}",
        )
