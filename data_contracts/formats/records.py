"""JSON Lines, and a JSON list of objects. A nested key is named by its path: `scores.human`."""

import io
import json
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from evenhand.data.errors import InputError
from evenhand.data.labels import slug

from .sheet import Request, Sheet, cells
from .unpacking import lines_of, text_of


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _sheet(request: Request, records: Iterable[Any], unit: str) -> Sheet:
    """Records may spell a key in different ways, but one record has each key once."""
    same, spellings = cache(slug), dict[str, str]()
    columns: dict[str, list[Any]] = {key: [] for key in request.slugs}
    size = 0
    for size, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise InputError(f"In {request.path}, {unit} {size} is not a JSON object.")
        for key, value in _flat(record):
            spellings.setdefault(same(key), key)
            if (column := columns.get(same(key))) is not None and value is not None:
                if len(column) == size:
                    raise InputError(f"In {request.path}, {unit} {size} has {key!r} twice.")
                column += [None] * (size - 1 - len(column))
                column.append(value)
    own = [columns.get(key, []) for key in spellings]
    header = list(spellings.values())
    return request.answer(header, lambda at: cells(own[at] + [None] * (size - len(own[at]))), 1)


def _parsed(line: str) -> Any:
    try:
        return json.loads(line.strip() or "{}")
    except ValueError:
        return None


def json_lines(request: Request) -> Sheet:
    """An object on each line."""
    return _sheet(request, map(_parsed, io.StringIO(lines_of(request), newline=None)), "line")


def json_list(request: Request) -> Sheet:
    """A `.json` file may be either."""
    if isinstance(records := _parsed(text_of(request)), list):
        return _sheet(request, records, "record")
    return json_lines(request)
