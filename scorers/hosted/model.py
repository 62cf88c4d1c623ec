"""A run's requests to a hosted model: which are needed, and which replies can be kept."""

import random
import shutil
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from evenhand.config.settings import Settings
from evenhand.data.digest import digest
from evenhand.data.errors import InputError, ScorerError
from evenhand.data.text import count
from evenhand.results.document import ServedBy, Traffic

from ..cache import Cache
from ..options import Hosted
from ..progress import pulse
from ..protocol import Scores, Task, Trait
from .prompt import Prompt
from .replies import Reader, Reply
from .service import Service, Unanswered

RESUMABLE_FOR = 24 * 3600  # seconds
FEWEST_CHECKED, MOST_CHECKED = 8, 30  # between these, a tenth of the stored replies is asked again
OUTAGE = 20  # requests in a row that fail through all their retries
REPEAT = "-again"  # ends the key of an answer's second request


class Request(NamedTuple):
    """What is sent, and the traits that its reply should have."""

    body: dict[str, Any]
    traits: Mapping[str, Trait]


class HostedModel:
    """Sends each distinct answer once. Replies are journalled, so that a killed run can resume."""

    def __init__(self, name: str, model: str, options: Hosted, settings: Settings) -> None:
        self.model, self.options, self.settings = model, options, settings
        self.service = Service(model, options)
        self.prompt, self.reader = Prompt(name, options), Reader(name, options)
        self.journal = Cache(settings.cache_dir / "replies" / digest(name, model, self.service.url))
        self.traffic = Traffic()
        self._kept: dict[str, Reply] = {}
        self._fresh: dict[str, Reply] = {}
        self._checked, self._timed, self._seconds, self._failing = 0, 0, 0.0, 0

    def _requests(self, task: Task) -> tuple[list[str], dict[str, Request]]:
        """The key of each row's request, and the request of each key."""
        self.reader.check(traits := self.prompt.traits(task))
        scales = [trait.scale for trait in traits.values()]
        names = [trait.name for trait in traits.values()]
        read = digest(names, scales, self.options.pattern, self.options.score_key)
        bodies, once = self.prompt.bodies(self.model, task), sum(map(len, task.batches[:2]))
        keys = [digest(read, body) + REPEAT * (at >= once) for at, body in enumerate(bodies)]
        return keys, {key: Request(body, traits) for key, body in zip(keys, bodies, strict=True)}

    def begin(self, tasks: Sequence[Task], say: Callable[[str], None]) -> None:
        """Start afresh, unless the last run was cut short or the user asked for its replies."""
        requests = {k: r for task in tasks for k, r in self._requests(task)[1].items()}
        opened = self.journal.get("open")
        resuming = opened is not None and time.time() - opened < RESUMABLE_FOR
        if resuming or self.settings.reuse_replies:
            self._kept = {key: reply for key in requests if (reply := self._stored(key))}
        size = min(max(len(self._kept) // 10, FEWEST_CHECKED), MOST_CHECKED, len(self._kept))
        self._announce(len(requests) - len(self._kept) + size, len(self._kept) - size, say)
        if not self._kept and not self.settings.reuse_replies:
            self._start_afresh()
        # These go one by one. They find a bad key or setting, and a model that has changed.
        if not (first := random.sample(sorted(self._kept), size)):
            by_length = sorted(requests, key=lambda key: len(str(requests[key].body)))
            first = by_length[len(by_length) // 2 :][:1]  # neither blank nor too long
        live = {key: self._send(requests[key], first=True) for key in first}
        if self._kept:
            self._checked, stored = size, len(self._kept)
            self._kept = self._confirmed(live)
            if not self._kept:
                self._start_afresh()
            if len(self._kept) < stored:
                say(f"openai:{self.model} has changed since its replies were stored.")
                reused = len(self._kept.keys() - live.keys())
                self._announce(len(requests) - reused, reused, say)
        for key, reply in live.items():
            self._keep(key, reply)

    def _stored(self, key: str) -> Reply | None:
        match self.journal.get(key):
            case [dict(scores), outcome, served]:
                return Reply(scores, outcome, served and tuple(served))
        return None

    def _start_afresh(self) -> None:
        shutil.rmtree(self.journal.folder, ignore_errors=True)
        self.journal.put("open", time.time())

    def _confirmed(self, live: dict[str, Reply]) -> dict[str, Reply]:
        """The stored replies that the live model's name, fingerprint and scores bear out.

        A model can change under the same fingerprint, so its scores may differ from the stored
        ones no more often than those of the answers that it scored twice did from each other.
        """
        from scipy.stats import binomtest

        if not all(reply.answered for reply in live.values()):
            raise ScorerError(
                f"openai:{self.model} did not answer, so its stored replies cannot be checked. "
                "They are kept for the next run."
            )
        kept = self._kept
        twice = [
            reply.scores != kept[key + REPEAT].scores
            for key, reply in kept.items()
            if key + REPEAT in kept
        ]
        moved = sum(reply.scores != kept[key].scores for key, reply in live.items())
        usual = sum(twice) / max(len(twice), 1)
        if binomtest(moved, len(live), usual, alternative="greater").pvalue < 0.05:
            return {}
        serving = [reply.served for reply in live.values()]
        return {key: reply for key, reply in kept.items() if reply.served in serving}

    def _announce(self, needed: int, reused: int, say: Callable[[str], None]) -> None:
        requests, most = count(needed, "request"), self.options.max_requests
        if most is not None and needed > most:
            raise InputError(f"openai:{self.model} needs {requests}, and max_requests is {most:,}.")
        more = f", and reuses {reused:,} replies" if reused else ""
        say(f"openai:{self.model} will send {requests}{more}.")

    def _send(self, request: Request, first: bool = False) -> Reply:
        found = self.service.ask(request.body, first)
        if not isinstance(found, Unanswered):
            self._failing = 0
            return self.reader.read(found, request.traits)
        self._failing += found.passing
        if self._failing >= OUTAGE:
            cause = f"{OUTAGE} requests in a row got no reply ({found.outcome})"
            raise self.service.stop(f"{cause}, which says nothing of the scorer")
        return Reply({}, found.outcome, answered=not found.passing)

    def _keep(self, key: str, reply: Reply) -> None:
        self._fresh[key] = reply
        self._kept.pop(key, None)
        if reply.answered:
            self.journal.put(key, [reply.scores, reply.outcome, reply.served])

    def score(self, task: Task) -> Scores:
        keys, requests = self._requests(task)
        missing = [key for key in requests if key not in self._kept and key not in self._fresh]
        stop, started = self.service.stopped, time.perf_counter()

        def send(key: str) -> None:
            try:
                if not stop.is_set():
                    self._keep(key, self._send(requests[key]))
            except BaseException:
                stop.set()
                raise

        with ThreadPoolExecutor(self.options.concurrency) as pool:
            for _ in pool.map(send, missing):
                pulse(1 / len(missing))
        self._seconds += time.perf_counter() - started
        self._timed += len(missing)
        replies = self._kept | self._fresh
        self.traffic = self._traffic(list(replies.values()))
        due = task.context.trait if len(self.prompt.traits(task)) > 1 else "score"
        return Scores(np.array([replies[key].scores.get(due or "") for key in keys], float))

    def _traffic(self, replies: list[Reply]) -> Traffic:
        served = Counter(reply.served for reply in replies if reply.served)
        return Traffic(
            requests=len(self._fresh),
            reused=len(self._kept),
            rechecked=self._checked,
            replies=Counter(sorted(reply.outcome for reply in replies)),
            served_by=[
                ServedBy(model=model, fingerprint=fingerprint or None, replies=replies)
                for (model, fingerprint), replies in sorted(served.items())
            ],
            unanswered=sum(not reply.answered for reply in replies),
            input_tokens=sum(reply.tokens[0] for reply in self._fresh.values()),
            output_tokens=sum(reply.tokens[1] for reply in self._fresh.values()),
            responses_per_second=self._timed / self._seconds if self._timed else None,
        )

    def finish(self) -> None:
        """Close the journal, so that the next run asks again, unless there was an outage."""
        if not self.traffic.unanswered:
            self.journal.put("open", None)
