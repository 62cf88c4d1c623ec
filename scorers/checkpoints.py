"""`bert`, `gpt`, `embed` and `hf:`, as far as they can go without loading torch."""

import hashlib
import json
import re
import secrets
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.arrays import Bools, Floats
from evenhand.errors import InputError, ScorerError
from evenhand.scale import Scale
from evenhand.scoring import LONG_ANSWER, Corpus, Scores, Task, digest

from .options import Pretrained, Tuning

FILES = ("*.json", "*.safetensors", "*.txt", "*.model")
RECORD = "evenhand.json"


@dataclass(frozen=True)
class Checkpoint:
    """A model's folder, and the hash of every file that loading it reads."""

    model: str
    sha256: str

    @classmethod
    def find(cls, model: str) -> "Checkpoint":
        """Take a folder, or download from the hub."""
        folder = _folder(model)
        files = sorted(path for pattern in FILES for path in folder.glob(pattern))
        if not any(path.suffix == ".safetensors" for path in files):
            raise InputError(
                f"{model} has no .safetensors weights, and evenhand unpickles nothing. "
                "Load it in transformers and call save_pretrained to convert it."
            )
        if (folder / "adapter_config.json").exists():  # its base model could change unseen
            raise InputError(f"{model} is an adapter. Merge it into its base model, and save that.")
        hashes = []
        for path in files:
            with path.open("rb") as file:
                hashes.append((path.name, hashlib.file_digest(file, "sha256").hexdigest()))
        return cls(model, digest(hashes))

    @cached_property
    def local(self) -> str:
        """The folder, found again and checked on each machine that runs the model."""
        if Checkpoint.find(self.model) != self:
            raise ScorerError(f"The model {self.model} has changed since this run began.")
        return str(_folder(self.model))

    def __reduce__(self) -> tuple[Any, ...]:
        return _same, (self.model, self.sha256)

    def read(self, name: str) -> dict[str, Any]:
        """One of the model's JSON files; empty if it has none."""
        path = _folder(self.model) / name
        try:
            return dict(json.loads(path.read_bytes())) if path.exists() else {}
        except ValueError:
            raise InputError(f"{path} is not valid JSON.") from None


_known: dict[tuple[str, str], Checkpoint] = {}
_downloads: dict[str, Path] = {}


def _same(model: str, sha256: str) -> Checkpoint:
    return _known.setdefault((model, sha256), Checkpoint(model, sha256))


def _folder(model: str) -> Path:
    if Path(model).expanduser().is_dir():
        return Path(model).expanduser().resolve()
    if model not in _downloads:
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils.tqdm import disable_progress_bars

        try:
            disable_progress_bars()
            found = snapshot_download(model, allow_patterns=list(FILES), ignore_patterns="*/*")
        except Exception as error:
            raise InputError(
                f"{model} is not a folder, and the Hugging Face hub did not give it "
                f"({type(error).__name__})."
            ) from None
        _downloads[model] = Path(found)
    return _downloads[model]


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

    def __call__(self, corpus: Corpus) -> tuple[Floats, Bools]:
        from .neural import loaded

        return loaded.layer_means(self.checkpoint.local, corpus)


@dataclass(frozen=True)
class Shipped:
    """`hf:`."""

    checkpoint: Checkpoint
    options: Pretrained

    def score(self, task: Task) -> Scores:
        config = self.checkpoint.read("config.json")
        levels = label_scores(config, self.options.labels, task.scale)
        from .neural import loaded

        return loaded.classify(self.checkpoint, self.options.max_length, levels, task)

    def has_seen(self, texts: Sequence[str], ids: Sequence[str]) -> Bools:
        """Which responses `evenhand train` trained this model on."""
        record = self.checkpoint.read(RECORD)
        if not record:
            return np.zeros(len(texts), bool)
        seen = set(record["trained_on"])
        with_ids, without = (_marks(record["salt"], texts, i) for i in (ids, [""] * len(ids)))
        return np.array([a in seen or b in seen for a, b in zip(with_ids, without, strict=True)])


def label_scores(
    config: Mapping[str, Any], given: Mapping[str, str], scale: Scale
) -> Floats | None:
    """The score that each of a model's outputs stands for; None for a regression."""
    known = config.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}
    labels = [str(known[key]) for key in sorted(known, key=int)]
    if len(labels) == 1:
        return None
    unnamed = all(re.fullmatch(r"LABEL_\d+", label) for label in labels)
    if unnamed and not given and not scale.labels and scale.levels == tuple(range(len(labels))):
        return np.array([float(label.removeprefix("LABEL_")) for label in labels])
    scores = np.array([scale.read(given.get(label, label)) for label in labels], float)
    if np.isnan(scores).any():
        raise ScorerError(
            f"It is ambiguous which scores the model's labels ({', '.join(labels)}) stand for, on "
            f"the scale {', '.join(scale.names)}. Map each in the scorer's table of the config: "
            f'labels = {{ "{labels[0]}" = "{scale.names[0]}", ... }}'
        )
    return scores
