"""`saved:`: a model that `evenhand train` saved. It gives levels of its own scale.

Each answer's score is computed apart from the others', so the score that ships is the one that was
audited, whatever else is in the file.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from evenhand.config.settings import TRAIT_OF
from evenhand.data.digest import digest, file_digest
from evenhand.data.errors import InputError, ScorerError
from evenhand.data.labels import find
from evenhand.data.scale import Scale
from evenhand.data.text import listing

from . import custom, ridge
from .checkpoints import Checkpoint
from .options import Pretrained, Stored
from .pretrained import Embedder
from .protocol import Corpus, Scores, Task
from .record import Part, Record


class Saved:
    """A folder with a model for each item."""

    def __init__(self, folder: str, options: Stored) -> None:
        self.folder, self.options = Path(folder).expanduser(), options
        self.record = Record.read(self.folder)

    @cached_property
    def sha256(self) -> str:
        """Of all its files but the model card, which its owner may edit."""
        files = (p for p in self.folder.rglob("[!.]*") if p.is_file() and p.suffix != ".md")
        return digest([*map(file_digest, sorted(files))])

    def part(self, item: str | None) -> Part:
        """An item's model. A lone one also serves data that names no item."""
        models = self.record.models
        if len(models) == 1 and (item is None or not models[0].items):
            return models[0]
        if found := [part for part in models if item and find(item, part.items)]:
            return found[0]
        lacks = f"has no model for {item!r}" if item else "needs to be told the item"
        names = listing([name for part in models for name in part.items])
        raise InputError(f"{self.folder} {lacks}. It scores: {names}.")

    @cached_property
    def _embedder(self) -> Embedder | None:
        record = self.record
        if record.kind != "embed" or record.base is None:
            return None
        if (base := Checkpoint.find(record.base)).sha256 != record.base_sha256:
            raise ScorerError(f"{record.base} has changed since {self.folder} was trained on it.")
        return Embedder(base, self.options.device, alone=True)

    @cached_property
    def _checkpoints(self) -> dict[Path, Checkpoint]:
        folders = (self.folder / part.folder for part in self.record.models)
        return {folder: Checkpoint.find(str(folder)) for folder in folders}

    def _raw(self, folder: Path, texts: list[str], scale: Scale) -> Scores:
        if self.record.kind in ("ngram", "embed"):
            return ridge.saved_scores(folder, self._embedder, texts)
        if self.record.kind == "sklearn":
            return custom.saved_scores(folder, self.options.trusted, texts, scale)
        from .neural import shipped

        task = Task(Corpus(tuple(texts), len(texts)), None, scale, 0, (np.arange(len(texts)),))
        options = Pretrained(device=self.options.device)
        return shipped.score(self._checkpoints[folder], options, task, alone=True)

    def levels(self, texts: Sequence[str], item: str | None, scale: Scale | None = None) -> Scores:
        """`scale` is for a model that was saved without one."""
        part = self.part(item)
        if (scale := part.scale or scale) is None:
            raise InputError(f"{self.folder} was saved without its scale. Declare it with --scale.")
        found = self._raw(self.folder / part.folder, list(texts), scale)
        return replace(found, values=scale.nearest(found.values.round(9)))

    def score(self, task: Task) -> Scores:
        # `task.item` may be an alias, for a name that is too rare to print.
        item = TRAIT_OF.join(filter(None, (task.context.item, task.context.trait))) or task.item
        if (own := self.part(item).scale) and own.labels != task.scale.labels:
            raise InputError(f"{self.folder} scores on {', '.join(own.names)}. Declare that scale.")
        return self.levels(task.corpus[task.rows], item, task.scale)
