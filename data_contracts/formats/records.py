"""JSON Lines, and a JSON list of objects. A nested key is named by its path: `scores.human`."""

import io
import json
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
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


def _refuse_renamed(request: Request, shapes: set[frozenset[str]]) -> None:
    """A key that some records have in place of a wanted one, such as `human_score` for `human`."""
    for name in map(slug, (*request.scores, *request.attributes)):
        beside = {key for shape in shapes if name in shape for key in shape}
        for key in sorted({key for shape in shapes for key in shape} - beside) if beside else ():
            if key not in request.slugs and (name in key or get_close_matches(key, [name], 1, 0.8)):
                raise InputError(
                    f"In {request.path}, some records have {key!r} where others have {name!r}. "
                    "Give them one name."
                )


def _sheet(request: Request, records: Iterable[Any], unit: str) -> Sheet:
    """Records may spell a key in different ways, but one record has each key once."""
    same, spellings = cache(slug), dict[str, str]()
    columns: dict[str, list[Any]] = {key: [] for key in request.slugs}
    size, shapes = 0, set[frozenset[str]]()
    for size, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise InputError(f"In {request.path}, {unit} {size} is not a JSON object.")
        flat = [*_flat(record)]
        shapes.add(frozenset(same(key) for key, _ in flat))
        for key, value in flat:
            spellings.setdefault(same(key), key)
            if request.whole:
                columns.setdefault(same(key), [])
            if (column := columns.get(same(key))) is not None and value is not None:
                if len(column) == size:
                    raise InputError(f"In {request.path}, {unit} {size} has {key!r} twice.")
                column += [None] * (size - 1 - len(column))
                column.append(value)
    _refuse_renamed(request, shapes)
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
