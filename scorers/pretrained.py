"""`bert`, `gpt`, `embed` and `hf:`, as far as they can go without loading torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evenhand.data.arrays import Bools, Floats

from .checkpoints import Checkpoint
from .options import Pretrained, Tuning
from .protocol import Corpus, Scores, Task
from .record import RECORD, Record


@dataclass(frozen=True)
class FineTuned:
    """`bert` and `gpt`."""

    checkpoint: Checkpoint
    causal: bool
    tuning: Tuning

    def score(self, task: Task) -> Scores:
        from .neural import tuned

        return tuned.score(self.checkpoint, self.causal, self.tuning, task)

    def save(self, task: Task, folder: Path) -> None:
        """Train on the task, and save a model that plain transformers can load."""
        from .neural import tuned

        tuned.save(self.checkpoint, self.causal, self.tuning, task, folder)


@dataclass(frozen=True)
class Embedder:
    """The frozen encoder of `embed`."""

    checkpoint: Checkpoint
    device: str | None = None
    alone: bool = False  # one text at a time and in float32, so that no other text affects it

    def __call__(self, corpus: Corpus) -> tuple[Floats, Bools]:
        from .neural import loaded

        return loaded.layer_means(self.checkpoint.local, corpus, self.device, self.alone)


@dataclass(frozen=True)
class Shipped:
    """`hf:`."""

    checkpoint: Checkpoint
    options: Pretrained

    def score(self, task: Task) -> Scores:
        from .neural import shipped

        return shipped.score(self.checkpoint, self.options, task)

    def has_seen(self, texts: Sequence[str], ids: Sequence[str]) -> Bools:
        """Which responses `evenhand train` trained this model on."""
        if not self.checkpoint.read(RECORD):
            return np.zeros(len(texts), bool)
        return Record.read(Path(self.checkpoint.local)).has_seen(texts, ids)
