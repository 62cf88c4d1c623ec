"""Work that is done once in a run, even by several processes."""

import pickle
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, Generic, TypeVar

from evenhand.data.digest import digest
from evenhand.data.errors import EvenhandError, in_full, safe_message
from evenhand.data.files import write_atomically

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


def _attempt(work: Callable[[], V]) -> V | EvenhandError:
    """An error is kept without its traceback, whose frames hold students' answers."""
    try:
        return work()
    except Exception as error:
        kind = type(error) if isinstance(error, EvenhandError) else EvenhandError
        kept = kind(safe_message(error))
        kept.detail = error.detail if isinstance(error, EvenhandError) else in_full(error)
        return kept


class Memo(Generic[K, V]):
    """Results of one kind. xdist's processes hand them to each other through a `shared` folder."""

    def __init__(self, name: str, shared: Path | None) -> None:
        self.folder = shared and shared / name
        self._known: dict[K, V | EvenhandError] = {}

    def get(self, key: K, work: Callable[[], V]) -> V:
        """Do the work unless it has been done. If it failed, all who ask get that same error."""
        if key not in self._known:
            self._known[key] = _attempt(work) if self.folder is None else self._shared(key, work)
        if isinstance(found := self._known[key], EvenhandError):
            raise found.with_traceback(None) from None
        return found

    def _shared(self, key: K, work: Callable[[], V]) -> Any:
        from filelock import FileLock

        assert self.folder is not None
        self.folder.parent.mkdir(mode=0o700, exist_ok=True)
        path = self.folder / f"{digest(key)}.pickle"
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                write_atomically(path, pickle.dumps((key, _attempt(work))))
            return pickle.loads(path.read_bytes())[1]

    def raised(self, error: BaseException) -> bool:
        """Whether this very error came from here."""
        return any(found is error for found in self._known.values())

    def finished(self) -> dict[K, V | EvenhandError]:
        """All that any process has done, or has failed to do."""
        files = self.folder.glob("*.pickle") if self.folder else ()
        return self._known | dict(pickle.loads(path.read_bytes()) for path in files)
