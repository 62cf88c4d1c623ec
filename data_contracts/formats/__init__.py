"""Reading one file, in any format, into columns of text."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from evenhand.data.errors import EvenhandError, InputError

from . import labelled
from .delimited import delimited
from .margins import trimmed
from .records import json_lines, json_list
from .sheet import Request, Sheet
from .typed import data_frame, parquet
from .workbook import workbook

__all__ = ["KINDS", "Request", "Sheet", "read", "read_frame", "reader_of"]

Reader = Callable[[Request], Sheet]
TEXT: dict[str, Reader] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], delimited),
    **dict.fromkeys([".jsonl", ".jsonlines", ".ndjson"], json_lines),
    ".json": json_list,
}
READERS: dict[str, Reader] = {
    **TEXT,
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], workbook),
    **dict.fromkeys([".parquet", ".pq"], parquet),
    **dict.fromkeys(labelled.READERS, labelled.labelled),
}
KINDS = f"{', '.join(READERS)}, or a text file with .gz"


def reader_of(path: Path) -> Reader | None:
    """By its extension. A file with none is taken for a CSV."""
    if path.suffix.lower() == ".gz":
        return TEXT.get(Path(path.stem).suffix.lower() or ".csv")
    return READERS.get(path.suffix.lower() or ".csv")


def read(request: Request) -> Sheet:
    """A file's responses."""
    if (reader := reader_of(request.path)) is None:
        raise InputError(f"Cannot read {request.path}: use one of {KINDS}.")
    try:
        return reader(request) if request.whole else trimmed(request, reader(request))
    except EvenhandError:
        raise
    except Exception as error:  # a parser's own message may quote a row
        cause = getattr(error, "strerror", None) or f"it is damaged ({type(error).__name__})"
        cause = "there is too little memory" if isinstance(error, MemoryError) else cause
        raise InputError(f"Cannot read {request.path}: {cause}.") from None


def read_frame(request: Request, frame: Any) -> Sheet:
    """A DataFrame's."""
    return trimmed(request, data_frame(request, frame))
