"""The default policy's two guarantees, on synthetic programmes whose settings are drawn at random.

    python benchmarks/guarantees.py [RUNS]

Every run has settings of its own. The rates leave `agreement` aside, as some of these scorers are
fair and too poor to ship.
"""

import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
from common import row
from scipy import optimize, stats

import evenhand

Rng = np.random.Generator
GRID = np.linspace(-7, 7, 561)  # of ability


@dataclass(frozen=True)
class Programme:
    """Students, raters and a scorer. Reliabilities are those before scores are cut into levels."""

    levels: int
    rows: int
    shares: tuple[float, ...]  # of each group
    means: tuple[float, ...]
    variances: tuple[float, ...]
    skew: float
    centre: float  # of the scale, in SDs: far above 0 makes a floor, and far below a ceiling
    width: float  # of the scale, in SDs
    humans: float
    machine: float
    twice: float  # the share of responses with a second rating
    copies: bool = False  # whether the scorer is the first rating with noise added
    biased: int = 0  # the group whose ability the scorer misreads
    bias: float = 0.0  # by so many SDs

    @classmethod
    def draw(cls, rng: Rng, most_rows: int = 100_000) -> "Programme":
        """Any that the guarantees are claimed for."""
        groups = rng.choice([2, 2, 2, 3, 4, 5])
        means = rng.permutation([0, 1, *rng.random(groups - 2)]) * rng.uniform(0, 1.2)
        shares = 0.05 + rng.dirichlet([2] * groups) * (1 - 0.05 * groups)
        return cls(
            levels=int(rng.choice([2, 3, 4, 5, 6, 101])),
            rows=round(40 * (most_rows / 40) ** rng.random()),
            shares=tuple(shares),
            means=tuple(means - shares @ means),
            variances=tuple((0.65 * (1.5 / 0.65) ** rng.random()) ** np.linspace(0, 1, groups)),
            skew=rng.choice([0, rng.uniform(-1, 1)]),
            centre=rng.choice([0, rng.uniform(-1.2, 1.2)]),
            width=rng.uniform(3.5, 6),
            humans=rng.uniform(0.65, 0.95),
            machine=rng.uniform(0.7, 0.97),
            twice=rng.choice([0, 0.2, 1]),
        )

    @cached_property
    def cuts(self) -> np.ndarray:
        """The abilities at which one level gives way to the next."""
        return self.centre + self.width * (np.arange(1, self.levels) / self.levels - 0.5)

    @cached_property
    def abilities(self) -> np.ndarray:
        """Each group's distribution on the grid."""
        each = zip(self.means, self.variances, strict=True)
        density = np.array([stats.pearson3.pdf(GRID, self.skew, m, v**0.5) for m, v in each])
        return density / density.sum(1, keepdims=True)

    @cached_property
    def errors(self) -> stats.rv_continuous:
        """Of a rating and of the machine, with a variance of 1."""
        return stats.norm()

    def read(self, ability: np.ndarray) -> np.ndarray:
        """What the machine makes of an ability, before its error."""
        return ability

    def _above(self, ability: np.ndarray, reliability: float) -> np.ndarray:
        """The chance of scoring above each cut, ability × cut."""
        signal = reliability**0.5 * ability[:, None]
        return self.errors.cdf((signal - self.cuts) / (1 - reliability) ** 0.5)

    def true_shift(self, bias: float) -> float:
        """What that bias makes of its group's mean score, in human SDs."""
        above = self.shares @ self.abilities @ self._above(GRID, self.humans)
        variance = above @ (2 * np.arange(1, self.levels) - 1) - above.sum() ** 2
        biased, fair = (self._above(self.read(GRID + by), self.machine) for by in (bias, 0))
        return self.abilities[self.biased] @ (biased - fair).sum(1) / variance**0.5

    def shifted(self, group: int, shift: float) -> "Programme | None":
        """With this true shift in that group; None if the scale leaves no room for it."""
        biased, most = replace(self, biased=group), np.sign(shift) * 2
        if abs(biased.true_shift(most)) < abs(shift):
            return None
        bias = optimize.brentq(lambda b: biased.true_shift(b) - shift, 0, most, xtol=1e-4)
        return replace(biased, bias=bias)

    def responses(self, rng: Rng) -> dict[str, np.ndarray]:
        """The arguments of `evenhand.audit`."""
        sizes = np.round(np.multiply(self.shares, self.rows)).astype(int)
        group = np.repeat(np.arange(len(sizes)), sizes)
        each = zip(sizes, self.abilities, strict=True)
        ability = np.concatenate([rng.choice(GRID, size, p=chances) for size, chances in each])

        def score(of: np.ndarray, reliability: float) -> np.ndarray:
            noise = (1 - reliability) ** 0.5 * self.errors.rvs(len(of), random_state=rng)
            return np.digitize(reliability**0.5 * of + noise, self.cuts)

        human = score(ability, self.humans)
        machine = score(self.read(ability + self.bias * (group == self.biased)), self.machine)
        if self.copies:
            noise = rng.normal(size=len(human)) * human.std() * (1 / self.machine - 1) ** 0.5
            machine = np.clip(np.round(human + noise), 0, self.levels - 1)
        data = {"human": human, "machine": machine, "group": np.array(list("abcde"))[group]}
        if self.twice:
            rated = rng.random(len(human)) < self.twice
            data["human2"] = np.where(rated, score(ability, self.humans), np.nan)
        return data | {"scale": np.arange(self.levels), "by": "cohort"}

    @property
    def regions(self) -> dict[str, str]:
        """Where it lies along each setting."""

        def among(value: float, *edges: float) -> str:
            at = int(np.clip(np.searchsorted(edges, value), 1, len(edges) - 1))
            return f"{edges[at - 1]:,} to {edges[at]:,}"

        return {
            "levels": str(self.levels),
            "rows": among(self.rows, 40, 200, 1000, 5000, 20_000, 100_000),
            "groups": str(len(self.shares)),
            "SDs apart": among(np.ptp(self.means), 0, 0.4, 0.8, 1.2),
            "variance ratio": among(self.variances[-1], 0.65, 0.85, 1.15, 1.5),
            "skew": among(abs(self.skew), 0, 0.4, 1),
            "SDs off centre": among(abs(self.centre), 0, 0.5, 1.2),
            "humans' reliability": among(self.humans, 0.65, 0.8, 0.95, 0.985, 1),
            "machine's reliability": among(self.machine, 0.7, 0.85, 0.97),
            "share rated twice": f"{self.twice:g}",
        }


@dataclass(frozen=True)
class Unruly(Programme):
    """One that breaks the null model's assumptions: abilities have two peaks, errors have heavy
    tails, and the machine is lenient or harsh and pulls high and low scores inward."""

    split: float = 0  # how far each peak is from its group's mean, in the group's SDs
    freedom: float = 30  # of the errors' t distribution
    lenient: float = 0
    reach: float = 100  # the most SDs from the mean that the machine ever reads

    @classmethod
    def draw(cls, rng: Rng, most_rows: int = 100_000) -> "Unruly":
        own = {"split": (0, 0.8), "freedom": (4, 12), "lenient": (-0.3, 0.3), "reach": (2, 6)}
        drawn = {name: rng.uniform(*ends) for name, ends in own.items()}
        return replace(super().draw(rng, most_rows), **drawn)

    @cached_property
    def abilities(self) -> np.ndarray:
        z = (GRID - np.array(self.means)[:, None]) / np.sqrt(self.variances)[:, None]
        peak = stats.pearson3(self.skew, scale=(1 - self.split**2) ** 0.5)
        density = peak.pdf(z - self.split) + peak.pdf(z + self.split)
        return density / density.sum(1, keepdims=True)

    @cached_property
    def errors(self) -> stats.rv_continuous:
        return stats.t(self.freedom, scale=(1 - 2 / self.freedom) ** 0.5)

    def read(self, ability: np.ndarray) -> np.ndarray:
        return self.reach * np.tanh(ability / self.reach) + self.lenient


def verdict(data: dict[str, np.ndarray]) -> str:
    """The case's, leaving `agreement` aside."""
    (case,) = evenhand.audit(**data).cases
    found = {audit.verdict for audit in case.audits if audit.name != "agreement"}
    return next(each for each in ("fail", "inconclusive", "pass") if each in found)


def copy(rng: Rng, most_rows: int) -> Programme:
    """A scorer that is the human score, with noise."""
    return replace(Programme.draw(rng, most_rows), copies=True)


def shifted(
    rng: Rng, most_rows: int, sizes: tuple[float, float] = (0.25, 0.25), kind: type = Programme
) -> Programme:
    """A true shift, either way, in a group that has to be cleared."""
    while True:
        programme = kind.draw(rng, most_rows)
        shares = np.array(programme.shares)
        large = (shares >= np.sort(shares)[-2]) | (shares * programme.rows >= 200)
        shift = rng.choice([-1, 1]) * rng.uniform(*sizes)
        if found := programme.shifted(rng.choice(np.flatnonzero(large)), shift):
            return found


@dataclass(frozen=True)
class Consistent(Programme):
    """Short answers on 2 to 4 levels, whose raters agree far better than the machine does."""

    @classmethod
    def draw(cls, rng: Rng, most_rows: int = 100_000) -> "Consistent":
        return replace(
            super().draw(rng, most_rows),
            levels=int(rng.integers(2, 5)),
            humans=1 - 0.05 * 0.1 ** rng.random(),
            machine=rng.uniform(0.75, 0.95),
            twice=rng.choice([0.2, 1]),
        )


def far_apart(rng: Rng, most_rows: int, shift: float = 0) -> Programme:
    """Two groups 0.6 to 1 SD apart, 5 or 6 levels, and 2,500 rows with a fifth rated twice."""
    share, apart, drawn = rng.uniform(0.2, 0.8), rng.uniform(0.6, 1), Programme.draw(rng)
    programme = replace(
        drawn,
        levels=int(rng.choice([5, 6])),
        rows=2500,
        shares=(share, 1 - share),
        means=(apart * (share - 1), apart * share),
        variances=(1, drawn.variances[-1]),
        twice=0.2,
    )
    found = programme.shifted(rng.integers(2), rng.choice([-1, 1]) * shift) if shift else programme
    return found or far_apart(rng, most_rows, shift)


@dataclass(frozen=True)
class Claim:
    """Of these scorers, the share that gets this verdict is at most, or at least, the bound."""

    name: str
    draw: Callable[[Rng, int], Programme]
    verdict: str
    bound: float
    at_most: bool = True

    def run(self, seed: int, most_rows: int = 100_000) -> dict[str, object]:
        """One programme's regions, and whether it got the verdict."""
        programme = self.draw(rng := np.random.default_rng([seed, len(self.name)]), most_rows)
        return programme.regions | {"hit": verdict(programme.responses(rng)) == self.verdict}


CLAIMS = [
    Claim("fair", Programme.draw, "fail", 0.05),
    Claim("a noisy copy of the human score", copy, "fail", 0.05),
    Claim("a true shift of 0.25 SD", shifted, "pass", 0.05),
    Claim("a true shift of 0.25 to 0.4 SD", partial(shifted, sizes=(0.25, 0.4)), "pass", 0.05),
    Claim("far apart, a shift of 0.2 SD", partial(far_apart, shift=0.2), "fail", 0.9, False),
    Claim("far apart, fair", far_apart, "pass", 0.93, False),
    Claim("unruly, fair", Unruly.draw, "fail", 0.05),
    Claim("unruly, a true shift of 0.25 SD", partial(shifted, kind=Unruly), "pass", 0.05),
    Claim("consistent raters, fair", Consistent.draw, "fail", 0.05),
    Claim("consistent raters, a shift of 0.25 SD", partial(shifted, kind=Consistent), "pass", 0.05),
]


def worst_region(runs: pd.DataFrame, at_most: bool, fewest: int) -> tuple[str, float, int]:
    """Among all regions that one or two settings mark out, and that have so many runs."""
    settings, found = runs.columns.drop("hit"), []
    for first, second in ((a, b) for a in settings for b in settings if a < b):
        for (a, b), hits in runs.groupby([first, second]).hit:
            if len(hits) >= fewest:
                found.append((f"{first} {a}; {second} {b}", hits.mean(), len(hits)))
    return (max if at_most else min)(found, key=lambda region: region[1])


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 20_000
    with ProcessPoolExecutor() as pool:
        for claim in CLAIMS:
            seeds = range(count if claim.at_most else count // 4)
            runs = pd.DataFrame(pool.map(claim.run, seeds, chunksize=50))
            region, rate, size = worst_region(runs, claim.at_most, count // 50)
            target = f"{claim.verdict}{'e' * (claim.verdict == 'pass')}s"
            target += f" {'≤' if claim.at_most else '≥'} {claim.bound:.0%}"
            overall = f"{runs.hit.mean():.1%} of {len(runs):,}"
            row(claim.name, target, overall, f"{rate:.1%} of {size:,}", region)
