"""Running tasks: from the cache, on this machine's cores, or on a Dask cluster."""

from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import islice
from typing import Any, TextIO

import numpy as np

from evenhand.config.settings import Settings
from evenhand.data.digest import digest
from evenhand.data.errors import InputError
from evenhand.data.stray_errors import censored
from evenhand.data.text import count

from .cache import Cache
from .progress import Progress
from .protocol import Candidate, Scores, Task
from .specs import need

PROCESSES_FROM = 12  # fewer tasks do not repay starting processes


class Inline(Executor):
    """Runs each task at once, for scorers that keep all cores busy by themselves."""

    def submit(self, fn: Any, /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(fn(*args, **kwargs))
        return future


@contextmanager
def _executor(
    candidate: Candidate, tasks: int, cluster: str | None
) -> Iterator[tuple[Executor, int]]:
    """An executor, and how many tasks to keep in flight on it."""
    if cluster and candidate.learns and not candidate.service:
        need("distributed", "dask", "--cluster")
        from distributed import Client

        try:
            client: Any = Client(cluster, set_as_default=False, timeout=15)
        except (OSError, ValueError):
            raise InputError(f"No Dask scheduler answers at {cluster}.") from None
        with client:
            yield client.get_executor(pure=False), max(2 * sum(client.nthreads().values()), 16)
    elif candidate.one_core and tasks >= PROCESSES_FROM:
        from joblib import cpu_count
        from joblib.externals.loky import ProcessPoolExecutor

        one_thread = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
        with ProcessPoolExecutor(cpu_count(), env=one_thread) as processes:
            yield processes, cpu_count()
    else:
        yield Inline(), 1


def run_tasks(
    candidate: Candidate, tasks: Sequence[Task], settings: Settings, stream: TextIO
) -> list[Scores]:
    """Every task's scores. Each is cached as it finishes, so a run that is killed resumes."""
    assert candidate.scorer is not None
    say = partial(print, "evenhand:", file=stream, flush=True)
    cache, keys = Cache(settings.cache_dir / "predictions"), {}
    if candidate.fingerprint:
        keys = {i: digest(candidate.fingerprint, task.digest) for i, task in enumerate(tasks)}
    stored = {index: cache.get(key) for index, key in keys.items()}
    done = {index: _unpack(*entry) for index, entry in stored.items() if entry}
    waiting = [index for index in range(len(tasks)) if index not in done]
    if candidate.service:
        candidate.service.begin(tasks, say)
    elif candidate.learns:
        say(f"{candidate.name} needs {count(len(tasks), 'training')}, {len(done):,} cached.")
    if waiting:
        with (
            Progress(f"evenhand: {candidate.name}", len(waiting), stream).shown() as progress,
            nullcontext() if settings.show_errors else censored(),
            _executor(candidate, len(waiting), settings.cluster) as (executor, width),
        ):
            queue = iter(waiting)
            running: dict[Future[Scores], int] = {}
            while True:
                for index in islice(queue, width - len(running)):
                    running[executor.submit(candidate.scorer.score, tasks[index])] = index
                if not running:
                    break
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    index = running.pop(future)
                    done[index] = scores = future.result()
                    if index in keys:
                        cut = None if scores.cut is None else scores.cut.astype(int).tolist()
                        cache.put(
                            keys[index], [scores.values.tolist(), cut, *map(list, scores.others)]
                        )
                    progress.finish_one()
    return [done[index] for index in range(len(tasks))]


def _unpack(values: list[float], cut: list[int] | None, *others: list[float]) -> Scores:
    flags = None if cut is None else np.array(cut, bool)
    return Scores(np.array(values, float), flags, [np.array(each, float) for each in others])
