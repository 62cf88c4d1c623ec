"""Putting a second core to work on the cases of a large run, or on a simulation."""

import os
import signal
import sys
import warnings
import weakref
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from multiprocessing import Pipe
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


def has_spare_core() -> bool:
    """Only Linux can safely fork a process that has loaded numerical libraries."""
    return sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1


def _end(pid: int) -> None:
    with suppress(OSError):
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


class Lookahead(Generic[K, V]):
    """A copy of this process works through the keys from the last, as this one does from the first.

    Nothing waits for the copy. If it is slow or fails, the work is simply done here.
    """

    def __init__(self, work: Callable[[K], V], keys: Sequence[K]) -> None:
        self._work, self._ready = work, dict[K, V]()
        self._results, sender = Pipe(duplex=False)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            pid = os.fork()
        if not pid:
            try:
                self._results.close()
                for key in reversed(keys):
                    sender.send((key, work(key)))
            finally:
                os._exit(0)
        sender.close()
        self._stop = weakref.finalize(self, _end, pid)

    def __call__(self, key: K) -> V:
        """The work's result for one key."""
        with suppress(EOFError, OSError):
            while self._stop.alive and self._results.poll():
                self._ready.update([self._results.recv()])
        if key not in self._ready:
            return self._work(key)
        self._stop()  # the two have met
        return self._ready.pop(key)
