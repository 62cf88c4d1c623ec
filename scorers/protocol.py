"""The scorer protocol, and the types that cross it. No text is scored with its group in sight."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from evenhand.data.arrays import Bools, Floats, Ints
from evenhand.data.digest import digest
from evenhand.data.labels import find
from evenhand.data.scale import Scale
from evenhand.results.document import Traffic


@dataclass(frozen=True, repr=False, eq=False)
class Corpus:
    """Distinct texts. Tasks point into it, so that folds can share the work on each text."""

    texts: tuple[str, ...]
    answers: int  # the first so many are students'; the rest are edited copies, never trained on
    cells: tuple[tuple[Any, ...], ...] = ()  # each text's, in the columns that the scorer is given

    @cached_property
    def digest(self) -> str:
        """Identifies the texts without revealing them."""
        return digest(self.answers, *self.texts, *self.cells)

    def __hash__(self) -> int:
        return hash(self.digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Corpus) and self.digest == other.digest

    def __getitem__(self, rows: Ints) -> list[str]:
        return [self.texts[row] for row in rows]

    def shown(self, row: int) -> tuple[Any, ...]:
        """One text, and its cells."""
        return self.texts[row], *(self.cells[row] if self.cells else ())


class Trait(NamedTuple):
    """One of the things that an answer is scored on."""

    name: str
    rubric: str
    scale: Scale


class Context(NamedTuple):
    """What a task's answers are answers to."""

    item: str | None = None  # without its trait
    trait: str | None = None
    question: str = ""
    rubric: str = ""
    traits: tuple[Trait, ...] = ()  # all of that item's
    names: tuple[str, ...] = ()  # by which a scorer may know the output that is due
    in_order: bool = False  # whether the traits are in the order of --item-columns

    def pick(self, outputs: Sequence[str], chosen: str | None = None) -> int | None:
        """Which of these outputs is due. The config's choice holds where the data has no traits."""
        names = (chosen,) if chosen and not self.trait else self.names
        found = [each for name in names for each in find(name, outputs)]
        return outputs.index(found[0]) if found else None


class Fairness(NamedTuple):
    """For training under `fair = true`. It says nothing of the texts that are scored."""

    members: Floats  # training row × group, 1 where the row is in it
    factor: float | None  # one over the raters' reliability, if that is known
    bounds: tuple[float, ...]  # on the true shifts: the model's own, and any to compare


@dataclass(frozen=True, repr=False, eq=False)
class Task:
    """Learn from some texts, if the scorer trains, and score others."""

    corpus: Corpus
    item: str | None
    scale: Scale
    seed: int
    batches: tuple[Ints, ...]  # to score: the answers, then edited copies, then repeats
    train: Ints = field(default_factory=lambda: np.zeros(0, int))
    scores: Floats = field(default_factory=lambda: np.zeros(0))
    weights: Floats = field(default_factory=lambda: np.zeros(0))
    context: Context = field(default_factory=Context)
    memo: dict[object, Any] = field(default_factory=dict)  # shared, so that traits can share a call
    fairness: Fairness | None = None

    @property
    def rows(self) -> Ints:
        """All the texts to score."""
        return np.concatenate(self.batches)

    @property
    def digest(self) -> str:
        """Everything here that can affect a score."""
        arrays = (self.train, self.scores, self.weights, *self.batches, *(self.fairness or ()))
        return digest(
            self.corpus.digest, self.scale, self.seed, self.item, self.context.names, *arrays
        )


@dataclass(frozen=True, repr=False)
class Scores:
    """One score for each of a task's rows, unrounded; NaN where the scorer gave none."""

    values: Floats
    cut: Bools | None = None  # whether the text was past the model's length limit
    others: Sequence[Floats] = ()  # the scores under each further bound


class Scorer(Protocol):
    """Anything that scores texts."""

    def score(self, task: Task) -> Scores:
        """Train afresh on the task's training rows, if it has any, and score its batches."""


class Service(Protocol):
    """What a hosted scorer has beyond that."""

    traffic: Traffic

    def begin(self, tasks: Sequence[Task], say: Callable[[str], None]) -> None:
        """Announce the requests that these tasks need, or refuse them."""

    def finish(self) -> None:
        """The run is over, so the next one must not resume it."""


@dataclass(frozen=True, repr=False, eq=False)
class Candidate:
    """A scorer under audit, and what the gate needs to know about it."""

    name: str
    scorer: Scorer | None = None
    column: str | None = None  # in place of a scorer: where its scores stand in the file
    learns: Literal["trained", "fine-tuned", "few-shot"] | None = None
    fingerprint: str | None = None  # of everything that affects its scores; None: never cached
    details: Mapping[str, Any] = field(default_factory=dict)  # for the report
    one_core: bool = False  # a task keeps one core busy, so tasks run side by side
    columns: Sequence[str] = ()  # that it is shown beside each answer
    balanced: bool = False
    fair: bool = False
    bound: float = 0.0  # that it has when it is fair; 0 if it cannot be
    one_model: bool = False
    counterfactual: bool = False
    min_rate: float | None = None  # responses per second
    service: Service | None = None
    repeats: int = 0  # how many answers of each item are scored twice
    has_seen: Callable[[Sequence[str], Sequence[str]], Bools] | None = None  # by texts and ids
    save: Callable[[Task, Path], None] | None = None  # trains, and fills a folder
