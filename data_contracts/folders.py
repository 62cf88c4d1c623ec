"""Which files a path stands for. A file in a folder is read or refused, and never passed over."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from evenhand.data.errors import InputError
from evenhand.data.text import listing

from .formats import KINDS, reader_of

NO_DATA = re.compile(
    r"(?i)[.~].*|_(success|started_.*|committed_.*|(common_)?metadata)|__macosx|thumbs\.db"
    r"|desktop\.ini|evenhand\.toml|(readme|licen[cs]e)(\.(md|txt|rst))?"
)
PART = re.compile(r"part[-.](r-|m-)?\d+|[0-9a-f]{32}-\d+\.")  # as Spark, Dask and Arrow name them
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Source(NamedTuple):
    """A file, the name of the table that it is or is part of, and what its folders say of it."""

    path: Path
    table: str
    partitions: dict[str, str]  # from folders such as `gender=female`


def _stem(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def _inside(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.iterdir()) if not NO_DATA.fullmatch(path.name)]


def _is_one_table(folder: Path) -> bool:
    inside = _inside(folder)
    return bool(inside) and all("=" in p.name if p.is_dir() else PART.match(p.name) for p in inside)


def _parts(folder: Path, table: str, partitions: dict[str, str]) -> Iterator[Source]:
    for path in _inside(folder):
        if path.is_dir():
            key, _, value = map(unquote, path.name.partition("="))
            yield from _parts(path, table, partitions | {key: value.replace(HIVE_NULL, "")})
        elif path.stat().st_size:  # Spark writes an empty file for an empty part
            yield Source(path, table, partitions)


def _sources(path: Path, named: bool) -> Iterator[Source]:
    if not path.is_dir():
        whole = path.resolve().parent if PART.match(path.name) else path
        yield Source(path, _stem(whole), {})
    elif _is_one_table(path) or not named:
        yield from _parts(path, _stem(path.resolve()), {})
    else:
        inside = [p for p in _inside(path) if not p.is_dir() or _inside(p)]
        unread = [p.name for p in inside if not (_is_one_table(p) if p.is_dir() else reader_of(p))]
        if unread:
            raise InputError(
                f"The folder {path} holds {listing(unread)}, which would not be read. Move that "
                "away, or name each file or folder of responses with --data. evenhand reads "
                f"{KINDS}."
            )
        for each in inside:
            yield from _sources(each, False)


def sources(paths: Sequence[Path]) -> list[Source]:
    """Each file once."""
    found = []
    for path in paths:
        if not path.exists():
            raise InputError(f"There is no file or folder {path}.")
        if not (own := list(_sources(path, True))):
            raise InputError(f"The folder {path} has no files of these kinds: {KINDS}.")
        found += own
    return list({source.path.resolve(): source for source in found}.values())
