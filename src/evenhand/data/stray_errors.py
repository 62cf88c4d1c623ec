"""Exceptions that no caller can catch: those of a thread, and those of a `__del__`.

Python prints them whole, and a scorer's may quote an answer.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from .errors import EvenhandError, safe_message


@dataclass(frozen=True)
class Censor:
    """Hands such an exception on to the hook that was there, less its message."""

    hook: Callable[[Any], object]

    def __call__(self, caught: Any) -> None:
        if caught.exc_value is None or isinstance(caught.exc_value, SystemExit):
            return
        error = EvenhandError(safe_message(caught.exc_value))
        self.hook(type(caught)((EvenhandError, error, *[None] * (len(caught) - 2))))


def censor() -> None:
    """From now on."""
    if not isinstance(threading.excepthook, Censor):
        threading.excepthook = Censor(threading.excepthook)
    if not isinstance(sys.unraisablehook, Censor):
        sys.unraisablehook = Censor(sys.unraisablehook)


@contextmanager
def censored() -> Iterator[None]:
    """While a scorer runs in a program that is not ours."""
    before = threading.excepthook, sys.unraisablehook
    censor()
    try:
        yield
    finally:
        threading.excepthook, sys.unraisablehook = before
