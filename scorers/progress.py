"""Progress: a bar with the time left on a terminal, and an occasional plain line elsewhere."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TextIO

from tqdm import tqdm

LINE_EVERY = 30.0  # seconds
_current: ContextVar["Progress | None"] = ContextVar("progress", default=None)


def pulse(share: float) -> None:
    """Say, from inside a task, that another share of it is done."""
    if progress := _current.get():
        progress.advance(share)


@contextmanager
def stage(title: str) -> Iterator[None]:
    """Work inside one task that all the tasks share. It gets a bar and an estimate of its own."""
    if (outer := _current.get()) is None:
        yield
        return
    with Progress(f"{outer.title}, {title}", 1, outer.stream).shown():
        yield
    outer.started = time.monotonic()


def duration(seconds: float) -> str:
    """A rough length of time."""
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Progress:
    """Counts finished tasks."""

    def __init__(self, title: str, total: int, stream: TextIO) -> None:
        self.title, self.total, self.stream = title, total, stream
        self.finished, self.share = 0, 0.0
        self.started = time.monotonic()
        self.next_line = self.started + 5  # the first estimate comes early
        layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}, {remaining} left"
        self.bar = tqdm(
            desc=title, total=total, file=stream, disable=None, leave=False, bar_format=layout
        )

    def advance(self, share: float) -> None:
        """Part of the running task is done."""
        self.share = min(self.share + share, 0.99)
        done, now = min(self.finished + self.share, self.total), time.monotonic()
        self.bar.update(done - self.bar.n)
        if not self.stream.isatty() and now >= self.next_line and done < self.total:
            self.next_line = now + LINE_EVERY
            left = (now - self.started) * (self.total / done - 1) if done else None
            line = f"{self.title}: {done / self.total:.0%}"
            print(line + (f", about {duration(left)} left" if left else ""), file=self.stream)
            self.stream.flush()

    def finish_one(self) -> None:
        """A task is done."""
        self.finished, self.share = self.finished + 1, 0.0
        self.advance(0)

    @contextmanager
    def shown(self) -> Iterator["Progress"]:
        """Receive the pulses of the tasks that run in this thread."""
        token = _current.set(self)
        try:
            yield self
        finally:
            _current.reset(token)
            self.bar.close()
