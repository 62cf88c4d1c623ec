"""`evenhand.json`: what a saved model is, and which responses it learned from."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ValidationError

from evenhand.data.arrays import Bools
from evenhand.data.digest import digest
from evenhand.data.errors import InputError
from evenhand.data.scale import Scale
from evenhand.data.splits import LONG_ANSWER

RECORD, FORMAT = "evenhand.json", 2


def marks(salt: str, texts: Sequence[str], ids: Sequence[str]) -> list[str]:
    """A long answer is known by its text. Many students write one short answer, so add the id."""
    words = (" ".join(text.split()) for text in texts)
    return [
        digest(salt, text, "" if len(text) >= LONG_ANSWER else id_)[:20]
        for text, id_ in zip(words, ids, strict=True)
    ]


class Part(BaseModel):
    """One of its models."""

    items: list[str] = []  # none, if the data had no items
    folder: str = "."
    scale: Scale | None = None
    responses: int | None = None


class Record(BaseModel):
    """Format 1 was one fine-tuned model in the folder itself, which is what the defaults say."""

    format: int
    kind: str = "bert"
    base: str | None = None
    base_sha256: str | None = None
    settings: dict[str, Any]
    models: list[Part] = [Part()]
    salt: str
    trained_on: list[str]

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Of any released format."""
        try:
            stored = json.loads((folder / RECORD).read_bytes())
            if stored["format"] > FORMAT:
                raise InputError(f"{folder} was saved by a later evenhand. Upgrade this one.")
            return cls.model_validate(stored)
        except (OSError, LookupError, TypeError, json.JSONDecodeError, ValidationError):
            raise InputError(
                f"{folder} has no readable {RECORD}, so evenhand train did not save it."
            ) from None

    def has_seen(self, texts: Sequence[str], ids: Sequence[str]) -> Bools:
        """Which of these responses it was trained on."""
        seen = set(self.trained_on)
        with_ids, without = (marks(self.salt, texts, i) for i in (ids, [""] * len(ids)))
        return np.array([a in seen or b in seen for a, b in zip(with_ids, without, strict=True)])
