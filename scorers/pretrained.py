"""`bert`, `gpt`, `embed` and `hf:`, as far as they can go without loading torch."""

import json
import secrets
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evenhand.data.arrays import Bools, Floats
from evenhand.data.digest import digest
from evenhand.data.splits import LONG_ANSWER

from .checkpoints import Checkpoint
from .options import Pretrained, Tuning
from .protocol import Corpus, Scores, Task

RECORD = "evenhand.json"


def _marks(salt: str, texts: Sequence[str], ids: Sequence[str]) -> list[str]:
    """A long answer is known by its text. Many students write one short answer, so add the id."""
    words = (" ".join(text.split()) for text in texts)
    return [
        digest(salt, text, "" if len(text) >= LONG_ANSWER else id_)[:20]
        for text, id_ in zip(words, ids, strict=True)
    ]


@dataclass(frozen=True)
class FineTuned:
    """`bert` and `gpt`."""

    checkpoint: Checkpoint
    causal: bool
    tuning: Tuning

    def score(self, task: Task) -> Scores:
        from .neural import tuned

        return tuned.score(self.checkpoint, self.causal, self.tuning, task)

    def save(self, task: Task, folder: Path, ids: Sequence[str]) -> None:
        """Train on the task and save the model, with salted hashes of the rows that it saw."""
        from .neural import tuned

        salt = secrets.token_hex(8)
        record = {
            "format": 1,
            "base": self.checkpoint.model,
            "settings": self.tuning.model_dump(),
            "salt": salt,
            "trained_on": sorted(set(_marks(salt, task.corpus[task.train], ids))),
        }
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".partial") as scratch:
            partial = Path(scratch) / "model"
            tuned.save(self.checkpoint, self.causal, self.tuning, task, partial)
            (partial / RECORD).write_text(json.dumps(record))
            partial.replace(folder)


@dataclass(frozen=True)
class Embedder:
    """The frozen encoder of `embed`."""

    checkpoint: Checkpoint
    device: str | None = None

    def __call__(self, corpus: Corpus) -> tuple[Floats, Bools]:
        from .neural import loaded

        return loaded.layer_means(self.checkpoint.local, corpus, self.device)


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
        record = self.checkpoint.read(RECORD)
        if not record:
            return np.zeros(len(texts), bool)
        seen = set(record["trained_on"])
        with_ids, without = (_marks(record["salt"], texts, i) for i in (ids, [""] * len(ids)))
        return np.array([a in seen or b in seen for a, b in zip(with_ids, without, strict=True)])
