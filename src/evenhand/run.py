"""One run: it scores what its plan needs, once, and builds the cases."""

import pickle
import sys
import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, TextIO, TypeVar

import numpy as np

from . import parts
from .arrays import Floats, Ints
from .bounds import SHOWN
from .errors import EvenhandError
from .files import write_atomically
from .gate import paper
from .gate.case import Case, Key
from .gate.counterfactual import Counterfactual
from .gate.findings import Finding
from .gate.regression import AgainstReport, AgainstScorer
from .gate.routing import Routing
from .gate.waivers import Waivers
from .plan import Plan
from .predictions import Predictions, place, predict
from .scoring import Candidate, Corpus, Task, digest
from .splits import MIXED, pool
from .study.held_out import HeldOut
from .study.study import Study

T = TypeVar("T")
LATENCY_SAMPLE = 32


class Run:
    """`shared` is a folder through which xdist's workers hand each other their work."""

    def __init__(self, plan: Plan, shared: Path | None = None, stream: TextIO = sys.stderr) -> None:
        self.plan, self.settings, self.shared, self.stream = plan, plan.settings, shared, stream
        self.needed: Collection[str | None] = plan.items  # the items that the selected tests need
        self._memo: dict[object, Any] = {}

    def _once(self, key: object, work: Callable[[], T], share: bool = False) -> T:
        """Do the work once. If it failed, every test that needs it gets that same error."""

        def attempt() -> Any:
            try:
                return work()
            except EvenhandError as error:
                return type(error)(str(error))

        if key not in self._memo and share and self.shared:
            from filelock import FileLock

            path = self.shared / digest(key)
            with FileLock(path.with_suffix(".lock")):
                if not path.exists():
                    write_atomically(path, pickle.dumps(attempt()))
                self._memo[key] = pickle.loads(path.read_bytes())
        elif key not in self._memo:
            self._memo[key] = attempt()
        if isinstance(self._memo[key], EvenhandError):
            raise self._memo[key].with_traceback(None)
        result: T = self._memo[key]
        return result

    def predictions(self, scorer: Candidate) -> Predictions:
        """A scorer's scores. The first call trains or loads it."""
        data = self.plan.responses
        if scorer.column:
            return Predictions({(None, 0): data.machine[scorer.column]})

        def work() -> Predictions:
            splits = [
                s for s in self.plan.splits(scorer) if s.item is None or s.item in self.needed
            ]
            return predict(data, scorer, splits, self.settings, run_tasks)

        def run_tasks(tasks: Any) -> Any:
            return parts.run_tasks(scorer, tasks, self.settings, self.stream)

        return self._once(("predictions", scorer.name), work, share=True)

    def scores(
        self, scorer: Candidate, training: str | None, repeat: int = 0
    ) -> tuple[Floats, Floats]:
        """One training set's scores for all responses: on the scale, and unrounded."""
        data = self.plan.responses
        raw = self.predictions(scorer).raw.get((training, repeat))
        raw = np.full(len(data.human), np.nan) if raw is None else raw
        key = ("placed", scorer.name, training, repeat)
        return self._once(key, lambda: place(data, raw, scorer.name)), raw

    def judged(self, key: Key) -> Case:
        """A case, which all its audits share."""
        return self._once(key, lambda: self.case(key))

    def case(self, key: Key, without: list[int] | None = None) -> Case:
        """Build a case, leaving out the items with these codes."""
        plan, data, settings = self.plan, self.plan.responses, self.settings
        scorer, audits = plan.candidates[key.scorer], plan.audits(key)
        given = self.predictions(scorer)
        keep = ~np.isin(data.item.codes, without) if without else True
        rows = data.rows(key.item, key.by, data.audited & keep if without else None)
        side: list[Any] = []
        if "counterfactual" in audits and given.origin is not None and given.swapped is not None:
            item = data.item.codes[rows]
            swapped = [data.scales.place(scores, item)[0] for scores in given.swapped[rows].T]
            side.append(Counterfactual(given.origin[rows], np.column_stack(swapped)))
        if "routing" in audits and (routed := plan.routed):
            among = data.rows(key.item, key.by, routed.among & keep)
            side.append(Routing.of(data.sample(among, key.by, routed.rows * 1.0, data.human)))
        comparison: Any = None
        if plan.baseline and "agreement_regression" in audits:
            old = self.scores(plan.baseline, MIXED if plan.baseline.learns else None)[0]
            comparison = AgainstScorer(old[rows])
        elif plan.earlier and "agreement_regression" in audits:
            comparison = AgainstReport(plan.earlier.case(key), plan.earlier.items(key))
        own_qwk = settings.of_item(key.item).human_qwk
        return Case(
            key,
            data.sample(rows, key.by, *self.scores(scorer, key.training)),
            data.scale(key.item),
            settings.policy,
            settings.limits_of(key.item),
            plan.alpha(key),
            gated=plan.gated(key),
            human_qwk=self._declared_qwk(key) if own_qwk is None else own_qwk,
            side_audits=side,
            comparison=comparison,
            waive=None if without else Waivers(settings.waivers, data.items, self.case),
            columns={name: values[rows] for name, values in data.columns.items()},
            notes=self._notes(key, rows, given),
        )

    def _declared_qwk(self, key: Key) -> float | None:
        """The config's human-human QWK; for the pooled case, the mean of the items' own."""
        each = [self.settings.of_item(item).human_qwk for item in self.plan.items]
        known = [qwk for qwk in each if qwk is not None]
        if self.settings.human_qwk is None and key.item is None and len(known) == len(each):
            return float(np.mean(known))
        return self.settings.human_qwk

    def _notes(self, key: Key, rows: Ints, given: Predictions) -> dict[str, Any]:
        """By group: answers cut at the length limit, and scores that a second request repeated."""
        data, notes = self.plan.responses, dict[str, Any]()
        labels = data.groups[key.by]
        if given.cut is not None:
            cut = np.bincount(labels.codes[rows], given.cut[rows], len(labels.names))
            notes["cut"] = {name: int(n) for name, n in zip(labels.names, cut, strict=True) if n}
        if (
            given.again is not None
            and given.asked_again is not None
            and key.training in (None, MIXED)
        ):
            twice = rows[given.asked_again[rows]]
            same = given.again[twice] == given.raw.get((key.training, 0), given.again)[twice]
            shown = np.bincount(labels.codes[rows], minlength=len(labels.names)) >= SHOWN
            for code in np.unique(labels.codes[twice]):
                if shown[code]:
                    own = same[labels.codes[twice] == code]
                    repeats = notes.setdefault("repeats", {})
                    repeats[labels.names[code]] = {"asked": len(own), "same": int(own.sum())}
        return notes

    def prediction_rows(self, name: str) -> list[list[Any]]:
        """Row number, item, fold, seed, training set and score, for each prediction."""
        scorer, data, found = self.plan.candidates[name], self.plan.responses, []
        for split in self.plan.splits(scorer):
            training = split.training if scorer.learns else None
            rows = np.sort(split.test)
            for at, score in zip(
                rows, self.scores(scorer, training, split.repeat)[0][rows], strict=True
            ):
                where = [data.origin.name(at), data.item.names[data.item.codes[at]]]
                model = [split.fold + 1, split.repeat, training] if scorer.learns else [None] * 3
                found.append([*where, *model, None if np.isnan(score) else float(score)])
        return found

    def study(self, name: str) -> Study:
        """A scorer's training-data study."""
        scorer = self.plan.candidates[name]
        sets = self.predictions(scorer).raw

        def work() -> Study:
            scores = {key: self.scores(scorer, *key)[0] for key in sets}
            return Study(scorer, HeldOut(self.plan, scorer, scores))

        return self._once(("study", name), work)

    def accuracy_across_items(self, name: str) -> Finding:
        """The paper's paired t-test of the two groups' accuracy."""
        plan, scorer = self.plan, self.plan.candidates[name]
        if plan.pair is None:
            return paper.across_items(
                "accuracy_across_items", "accuracy", None, self.settings.limits_of(None)
            )
        scores = self.scores(scorer, MIXED if scorer.learns else None)
        data = plan.responses
        samples = [
            data.sample(data.rows(item, plan.by), plan.by, *scores).scored for item in plan.items
        ]
        return paper.accuracy_across_items(samples, plan.pair, self.settings.limits_of(None))

    def still_audited(self, name: str) -> Finding:
        """What `--item` leaves out is still there, so this goes by the whole file."""
        assert self.plan.earlier is not None
        items = self.plan.responses.items
        pooled = [None] * (len(items) > 1)
        return self.plan.earlier.still_audited(name, [*items, *pooled], self.settings.by)

    def responses_per_second(
        self, scorer: Candidate, benchmark: Callable[..., Any]
    ) -> float | None:
        """Time a loaded scorer on a sample of the answers, which `benchmark` runs."""
        data, rates = self.plan.responses, list[float]()
        given = self.predictions(scorer)
        if scorer.service:  # further requests would cost money, so the run's own are timed
            rate: Any = given.details["responses_per_second"]
            return None if rate is None else float(rate)
        item = max(self.plan.items, key=lambda item: data.kept[data.by_item[item]].sum())
        if not len(rows := pool(data, item)) or data.text is None:
            return None
        rows = rows[np.linspace(0, len(rows) - 1, min(LATENCY_SAMPLE, len(rows))).astype(int)]
        texts = [data.text.names[code] for code in data.text.codes[rows]]

        def score() -> None:
            assert scorer.scorer is not None
            # The corpus is new each time, so that nothing about it is served from memory.
            corpus, started = Corpus((*texts, str(len(rates))), len(texts)), time.perf_counter()
            scorer.scorer.score(Task(corpus, item, data.scale(item), 0, (np.arange(len(texts)),)))
            rates.append(len(texts) / (time.perf_counter() - started))

        score()  # this loads the model
        benchmark(score)
        return float(np.median(rates[1:]))

    def finish(self, stopped: Collection[str] = ()) -> None:
        """The report is written, so a hosted scorer starts afresh unless an error stopped it."""
        for scorer in self.plan.scorers:
            if scorer.service and scorer.name not in stopped:
                scorer.service.finish()
