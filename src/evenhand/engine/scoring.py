"""Each scorer's scores. A scorer is trained or loaded once, when they are first asked for."""

import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TextIO

import numpy as np

from evenhand.data import exposure
from evenhand.data.arrays import Floats
from evenhand.data.errors import ScorerError
from evenhand.data.responses import Responses
from evenhand.data.rounding import rounded
from evenhand.data.splits import MIXED, pool
from evenhand.results.document import Prediction, Traffic
from evenhand.scorers.protocol import Candidate, Task
from evenhand.stats.reliability import Raters

from .answers import Answers, Contexts
from .memo import Memo
from .plan import Plan
from .predictions import Predictions, predict

LATENCY_SAMPLE, LATENCY_ROUNDS = 32, 3
Repeat = Callable[[Callable[[], None], int], object]  # calls a function so many times


def call_repeatedly(function: Callable[[], None], rounds: int) -> None:
    """The plain way to repeat. Under pytest, pytest-benchmark does it."""
    for _ in range(rounds):
        function()


class Scoring:
    """Only the `needed` items are scored. Progress goes to `stream`."""

    def __init__(
        self, plan: Plan, needed: Collection[str | None], shared: Path | None, stream: TextIO
    ) -> None:
        self.plan, self.needed, self.stream = plan, needed, stream
        self._predictions = Memo[str, Predictions]("predictions", shared)
        self._placed = Memo[tuple[str, str | None, int], Floats]("placed", None)
        self._responses = Memo[str, Responses]("responses", None)
        self.raters = Memo[tuple[str | None, str], Raters]("raters", None)  # of all items together
        self.traffic = Memo[str, Traffic]("traffic", shared)  # of each scorer that has finished

    def predictions(self, scorer: Candidate) -> Predictions:
        """All that it gave, unrounded."""
        found = self._predictions.get(scorer.name, lambda: self._predict(scorer))
        self.traffic.get(scorer.name, lambda: found.traffic)
        return found

    def _predict(self, scorer: Candidate) -> Predictions:
        data = self.plan.responses
        if scorer.column:
            return Predictions({(None, 0): data.machine[scorer.column]})
        splits = [s for s in self.plan.splits(scorer) if s.item is None or s.item in self.needed]
        return predict(data, scorer, splits, self.plan.settings, self.stream)

    def scores(
        self, scorer: Candidate, training: str | None = MIXED, repeat: int = 0
    ) -> tuple[Floats, Floats]:
        """One training set's scores for all responses: on the scale, and unrounded."""
        training = training if scorer.learns else None
        raw = self.predictions(scorer).raw.get((training, repeat))
        raw = np.full(len(self.plan.responses.human), np.nan) if raw is None else raw
        key = (scorer.name, training, repeat)
        return self._placed.get(key, lambda: self._place(scorer, raw)), raw

    def _place(self, scorer: Candidate, raw: Floats) -> Floats:
        """A code such as 99 or -1 is never taken for a score."""
        data = self.plan.responses
        raw = np.where(data.audited, raw, np.nan)
        if (wrong := data.scales.out_of_bounds(raw, data.item.codes)).any():
            raise ScorerError(
                f"The scorer {scorer.name} gave {wrong.sum():,} scores that are off the scale, in "
                f"{data.origin.describe(wrong)}. Return None for no score, or declare the scale."
            )
        return rounded(data, raw, self.plan.settings.ties)

    def responses(self, scorer: Candidate) -> Responses:
        """The data, with more of it withheld if the answers that this scorer left call for that."""
        data = self.plan.responses

        def again() -> Responses:
            asked = np.array([item in self.needed for item in data.items])[data.item.codes]
            if not (left := np.isnan(self.scores(scorer)[1]) & asked & data.audited).any():
                return data
            others = zip(self.plan.scorers, self.plan.scored, strict=True)
            scored = [~left if each is scorer else rows for each, rows in others]
            return replace(data, withheld=exposure.withheld(data, scored))

        return data if scorer.column else self._responses.get(scorer.name, again)

    def rows(self, scorer: Candidate) -> Iterator[Prediction]:
        """Every prediction, with the row that it is for and the model that made it."""
        data = self.plan.responses
        for split in self.plan.splits(scorer):
            rows = np.sort(split.test)
            scores = self.scores(scorer, split.training, split.repeat)[0][rows]
            model = (split.fold + 1, split.repeat, split.training) if scorer.learns else (None,) * 3
            for at, score in zip(rows.tolist(), scores.tolist(), strict=True):
                where = data.origin.name(at), data.item.names[data.item.codes[at]]
                yield Prediction._make(
                    (scorer.name, *where, *model, None if np.isnan(score) else score)
                )

    def responses_per_second(self, scorer: Candidate, repeat: Repeat) -> float | None:
        """Time a loaded scorer on a sample of the answers."""
        data, given, rates = self.plan.responses, self.predictions(scorer), list[float]()
        if scorer.service:  # further requests would cost money, so the run's own are timed
            return given.traffic.responses_per_second
        item = max(self.plan.items, key=lambda item: data.kept[data.by_item[item]].sum())
        if not len(rows := pool(data, item)) or data.text is None:
            return None
        rows = rows[np.linspace(0, len(rows) - 1, min(LATENCY_SAMPLE, len(rows))).astype(int)]
        answers, context = (
            Answers(data, scorer.columns),
            Contexts(data, self.plan.settings).of(item),
        )
        codes = answers.codes[rows].tolist()

        def score() -> None:
            assert scorer.scorer is not None
            # The corpus is new each time, so that nothing about it is served from memory.
            corpus, batch = (
                answers.corpus(codes, [(codes[0], str(len(rates)))]),
                np.arange(len(codes)),
            )
            started = time.perf_counter()
            scorer.scorer.score(Task(corpus, item, data.scale(item), 0, (batch,), context=context))
            rates.append(len(codes) / (time.perf_counter() - started))

        score()  # this loads the model
        repeat(score, LATENCY_ROUNDS)
        return float(np.median(rates[1:]))
