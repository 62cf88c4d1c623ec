"""A file of answers that is to be scored, and written out again with every column that it has."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from evenhand.config.settings import Settings
from evenhand.data.errors import InputError
from evenhand.data.files import write_atomically
from evenhand.data.labels import Labels, choose, find, tidy

from .cells import read_answers
from .formats import Request, read
from .table import as_labels, of_prompts, repeat

WRITERS: dict[str, Callable[[Any], bytes]] = {
    ".csv": lambda frame: frame.to_csv(index=False, lineterminator="\r\n").encode(),
    ".tsv": lambda frame: frame.to_csv(index=False, lineterminator="\r\n", sep="\t").encode(),
    ".jsonl": lambda frame: frame.to_json(orient="records", lines=True).encode(),
    ".parquet": lambda frame: frame.to_parquet(index=False),
}


def check_output(target: Path, source: Path) -> None:
    """Before any scoring is done."""
    if target.suffix.lower() not in WRITERS:
        raise InputError(f"Give --out one of these extensions: {', '.join(WRITERS)}.")
    if target.resolve() == source.resolve():
        raise InputError(f"--out would overwrite {source}. Give it another name.")


class Unscored:
    """Every cell is text."""

    def __init__(self, settings: Settings, shown: Sequence[str]) -> None:
        self.path, text = settings.data[0], settings.column.get("text", "text")
        if not self.path.is_file():
            raise InputError(f"There is no file {self.path}.")
        wanted = [text, *(settings.column.get(role, role) for role in ("id", "item")), *shown]
        request = Request(self.path, wanted, (), settings.sheet, (), settings.encoding, whole=True)
        self.columns = (sheet := read(request)).columns
        if not (found := find(text, self.columns)):
            raise InputError(
                f"{self.path} has no column {text!r}. Name it with --column text=NAME."
            )
        if not len(sheet.row):
            raise InputError(f"{self.path} has a header and no rows.")
        self.answers = as_labels(read_answers(self.columns[found[0]], lambda at: sheet.row[at])[0])

    def __len__(self) -> int:
        return len(self.answers.codes)

    def _column(self, name: str) -> Any:
        return self.columns[choose(name, [*self.columns], "column")]

    def labels(self, name: str) -> Labels:
        """A column that has to be there."""
        return as_labels(self._column(name))

    def items(self, settings: Settings) -> Labels:
        """Each row's, once for each of --item-columns. --item names it where no column does."""
        named, traits, size = settings.column, settings.item_columns, len(self)
        if "item" in named or (find("item", self.columns) and not traits):
            items = self._column(named.get("item", "item"))
        elif len(settings.item) == 1 and not (traits or "trait" in named):
            items = repeat(settings.item, np.zeros(size, int))
        else:
            items = None
        if traits:
            items = items and items.take(np.tile(np.arange(size), len(traits)))
            items = of_prompts(items, repeat(traits, np.repeat(np.arange(len(traits)), size)))
        elif "trait" in named:
            items = of_prompts(items, self._column(named["trait"]))
        found = Labels(np.zeros(size, int), ("",)) if items is None else as_labels(items)
        return found.renamed([*map(tidy, found.names)])

    def refuse_existing(self, names: Sequence[str]) -> None:
        """No column is overwritten."""
        if taken := [name for name in names if find(name, self.columns)]:
            raise InputError(
                f"{self.path} has a column {taken[0]!r} already. Name a new one with --column "
                "machine=NAME."
            )

    def write(self, target: Path, more: Mapping[str, Any]) -> None:
        """With these columns added."""
        frame = pa.table(self.columns).to_pandas().assign(**more)
        write_atomically(target, WRITERS[target.suffix.lower()](frame))
