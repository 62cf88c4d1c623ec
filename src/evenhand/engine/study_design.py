"""The study's controls: training sets that differ from each other in one way only."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evenhand.config.settings import Settings
from evenhand.data.responses import Responses
from evenhand.data.splits import FEWEST_ALONE, Split, generator

BALANCED = "mixed, reweighted"
FAIR = "mixed, under a bound"


def matched(share: float) -> str:
    """The name of the size-matched training set with this share of the second group."""
    return f"matched {share:.0%}"


def shares(settings: Settings) -> list[float]:
    """The sweep, which always has the three sets of the paper."""
    return sorted({0.0, 0.5, 1.0, *(round(share, 2) for share in settings.experiment.shares)})


def controls(
    data: Responses, by: str, pair: tuple[int, int], folds: Sequence[Split], settings: Settings
) -> Iterator[Split]:
    """For each mixed model: its reweighted twin, and sets of equal size and score distribution."""
    for split in folds:
        yield replace(split, training=BALANCED, balanced=True)
        rng = generator(settings.seed, "matched", split.item, split.fold, split.repeat)
        rows = rng.permutation(split.train)
        group = data.groups[by].codes[rows]
        stratum = data.item.codes[rows] * 1e7 + data.human[rows]
        sides: tuple[list[int], list[int]] = ([], [])
        for level in np.unique(stratum):
            own = [rows[(stratum == level) & (group == code)] for code in pair]
            for side, each in zip(sides, own, strict=True):
                side.extend(each[: min(map(len, own))])
        if len(sides[0]) < FEWEST_ALONE:
            continue
        for share in shares(settings):
            # The rows are in order of score, so every level gets its share of each group.
            taken = np.diff(np.floor(np.arange(len(sides[0]) + 1) * share + rng.random())) > 0
            train = split.train[np.isin(split.train, np.where(taken, sides[1], sides[0]))]
            yield replace(split, training=matched(share), train=train)
