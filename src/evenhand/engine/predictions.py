"""From splits to a scorer's tasks, and from their results to a score for each response."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice
from typing import Any, NamedTuple, TextIO

import numpy as np

from evenhand.config.settings import Settings
from evenhand.data.arrays import Bools, Floats, Ints
from evenhand.data.responses import Responses
from evenhand.data.splits import MIXED, Split, balancing_weights, generator
from evenhand.results.document import Traffic
from evenhand.scorers.protocol import Candidate, Corpus, Task
from evenhand.scorers.tasks import run_tasks

from . import constraints
from .answers import Answers, Contexts
from .subjects import find_subjects
from .swaps import FEMALE, MALE, Swapper, Words

MOST_PROBES = 300  # answers of each item whose gendered words are swapped
SEARCHED = 3000  # answers of each item, in which its subjects are looked for


@dataclass(frozen=True, repr=False)
class Predictions:
    """What one scorer gave. Every array has an entry for each response, NaN where it has none."""

    raw: dict[tuple[str | None, int], Floats]  # by training set and repeat
    cut: Bools | None = None
    origin: Floats | None = None  # the gender of an answer's gendered words
    swapped: Floats | None = None  # its scores when they are all female, and all male
    again: Floats | None = None  # its score when asked a second time
    asked_again: Bools | None = None
    traffic: Traffic = field(default_factory=Traffic)
    left_alone: dict[int, list[str]] = field(default_factory=dict)  # by item: whom it is about
    others: Sequence[Floats] = ()  # under `fair = true`, the scores under each further bound
    versions: dict[int, list[str]] = field(default_factory=dict)  # on request: the swapped texts


class People(NamedTuple):
    """Each item's swapper, and the gender of the words that it can swap in each answer."""

    swappers: dict[int, Swapper]
    origin: Floats

    @classmethod
    def of(
        cls, data: Responses, pools: list[Ints], answers: Answers, contexts: Contexts
    ) -> "People":
        """For the items of these rows."""
        found, words = (
            cls({}, np.full(len(data.human), np.nan)),
            Words(contexts.settings.word_lists),
        )
        for pool in pools:
            for item in np.unique(data.item.codes[pool]).tolist():
                rows, about = pool[data.item.codes[pool] == item], contexts.of(data.items[item])
                texts, some = [*map(answers.text, answers.codes[rows])], 1 + len(rows) // SEARCHED
                wording, human = f"{about.question} {about.rubric}", data.human[rows]
                swapper = Swapper(
                    words, find_subjects(words, wording, texts[::some], human[::some])
                )
                found.swappers[item] = swapper
                found.origin[rows] = np.array([*map(cache(swapper.origin), texts)], float)
        return found


@dataclass(frozen=True, repr=False)
class Material:
    """The texts of one pool of rows, and what is asked about them beyond their scores."""

    corpus: Corpus
    texts: Ints  # the text codes of the corpus's answers
    probed: Ints
    probes: Ints  # for each of those rows, its female and its male version in the corpus
    repeated: Ints

    @classmethod
    def of(
        cls, data: Responses, rows: Ints, answers: Answers, people: People, repeats: int, seed: int
    ) -> "Material":
        """Gather the pool's distinct answers, and sample those to swap and to repeat."""
        texts = np.unique(answers.codes[rows])
        shuffled = generator(seed, "probes").permutation(rows[data.audited[rows]])
        probed = shuffled[~np.isnan(people.origin[shuffled])][:MOST_PROBES]
        edits: dict[tuple[int, str], int] = {}
        probes = [
            edits.setdefault(
                (code, swapper.rewrite(answers.text(code), to)), len(texts) + len(edits)
            )
            for code, item in zip(answers.codes[probed], data.item.codes[probed], strict=True)
            for swapper in [people.swappers[item]]
            for to in (FEMALE, MALE)
        ]
        corpus = answers.corpus(texts.tolist(), [*edits])
        # Take the groups in turn, so that a small one is repeated too.
        group = next(iter(data.groups.values())).codes[shuffled]
        turns = [iter(shuffled[group == code]) for code in np.unique(group)]
        repeated = [row for turn in turns for row in islice(turn, -(-repeats // len(turns)))]
        repeated.sort(key=lambda row: int(answers.codes[row]))
        return cls(
            corpus, texts, probed, np.array(probes, int).reshape(-1, 2), np.array(repeated, int)
        )


def predict(
    data: Responses,
    candidate: Candidate,
    splits: Sequence[Split],
    settings: Settings,
    stream: TextIO,
) -> Predictions:
    """Have the scorer score every split's test rows."""
    answers, contexts = Answers(data, candidate.columns), Contexts(data, settings)
    codes, size = answers.codes, len(data.human)
    # Rows come in order of group, which their order must not tell a scorer.
    splits = [replace(s, test=s.test[np.argsort(codes[s.test], kind="stable")]) for s in splits]
    splits = [split for split in splits if len(split.test)]
    pools = {split.item: split.pool for split in splits}
    searched = [*pools.values()] if candidate.counterfactual else []
    people = People.of(data, searched, answers, contexts)
    materials = {
        item: Material.of(data, rows, answers, people, candidate.repeats, settings.seed)
        for item, rows in pools.items()
    }

    memo: dict[object, Any] = {}
    tasks, asked = [], []
    for split in splits:
        material, main = materials[split.item], split.training == MIXED and not split.repeat
        probed = np.isin(material.probed, split.test) & main
        repeated = material.repeated[np.isin(material.repeated, split.test) & main]
        test, again, train = (
            np.searchsorted(material.texts, codes[rows])
            for rows in (split.test, repeated, split.train)
        )
        scores = data.human[split.train]
        weights: Floats = np.ones(len(train))
        if len(train) and (candidate.balanced or split.balanced):
            weights = balancing_weights(data.groups[settings.by[0]].take(split.train), scores)
        seed = int(generator(settings.seed, split.item, split.fold, split.repeat).integers(2**31))
        batches = (test, material.probes[probed].ravel(), again)
        scale = data.scale(split.item)
        bound = None
        if candidate.fair or split.fair:
            within = constraints.bounds(candidate.bound)[: None if main else 1]
            bound = constraints.fairness(data, split.train, split.item, settings, within)
        given = (train, scores, weights, contexts.of(split.item), memo, bound)
        tasks.append(Task(material.corpus, split.item, scale, seed, batches, *given))
        asked.append((material.probed[probed], repeated))

    raw: dict[tuple[str | None, int], Floats] = defaultdict(lambda: np.full(size, np.nan))
    swapped, again_scores = np.full((size, 2), np.nan), np.full(size, np.nan)
    others: dict[int, Floats] = defaultdict(lambda: np.full(size, np.nan))
    cut, asked_again = None, np.zeros(size, bool)
    results = run_tasks(candidate, tasks, settings, stream)
    for split, (probed_rows, repeated), result in zip(splits, asked, results, strict=True):
        ends = np.cumsum([len(split.test), 2 * len(probed_rows)])
        own, probes, again_scores[repeated] = np.split(result.values, ends)
        raw[split.training if candidate.learns else None, split.repeat][split.test] = own
        swapped[probed_rows], asked_again[repeated] = probes.reshape(-1, 2), True
        for at, values in enumerate(result.others):
            others[at][split.test] = values[: len(own)]
        if result.cut is not None:
            cut = np.zeros(size, bool) if cut is None else cut
            cut[split.test] = result.cut[: len(own)]
    traffic = candidate.service.traffic if candidate.service else Traffic()
    left_alone = {item: swapper.left_alone for item, swapper in people.swappers.items()}
    versions = {
        row: material.corpus[probes]
        for material in (materials.values() if settings.private_rows else ())
        for row, probes in zip(material.probed.tolist(), material.probes, strict=True)
    }
    more = (again_scores, asked_again, traffic, left_alone, [*others.values()], versions)
    return Predictions(dict(raw), cut, people.origin, swapped, *more)
