"""`openai:`: a model behind the OpenAI API, or a server that speaks it."""

import logging
import os
import random
import shutil
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evenhand.config.settings import Settings
from evenhand.data.digest import digest
from evenhand.data.errors import InputError, ScorerError
from evenhand.data.text import count
from evenhand.results.document import ServedBy, Traffic

from . import prompt
from .cache import Cache
from .options import Hosted
from .progress import pulse
from .protocol import Scores, Task

RESUMABLE_FOR = 24 * 3600  # seconds
FEWEST_CHECKED, MOST_CHECKED = 8, 30  # between these, a tenth of the stored replies is asked again
REPEAT = "-again"  # ends the key of an answer's second request


class Reply(NamedTuple):
    """What came of one request."""

    score: float | None
    outcome: str
    served: tuple[str, str] | None = None  # the model and fingerprint that gave it
    answered: bool = False


class HostedModel:
    """Sends each distinct answer once. Replies are journalled, so that a killed run can resume."""

    def __init__(self, name: str, model: str, options: Hosted, settings: Settings) -> None:
        self.model, self.options, self.settings = model, options, settings
        self.url = options.base_url or os.environ.get("OPENAI_BASE_URL") or None
        # OpenAI's key goes to another server only if the config says so.
        variable = options.api_key_env or ("" if options.base_url else "OPENAI_API_KEY")
        self._key = os.environ.get(variable, "").strip()
        if not self._key and (options.api_key_env or not self.url):
            raise InputError(f"The scorer openai:{model} needs a key in {variable}.")
        self.journal = Cache(settings.cache_dir / "replies" / digest(name, model, self.url))
        self.traffic = Traffic()
        self._kept: dict[str, Reply] = {}
        self._fresh: dict[str, Reply] = {}
        self._checked, self._timed, self._seconds = 0, 0, 0.0

    @cached_property
    def client(self) -> Any:
        """The SDK's client, with its own retries."""
        import openai

        logging.getLogger("openai").setLevel(logging.WARNING)  # its debug log has the answers
        return openai.OpenAI(
            base_url=self.url,
            api_key=self._key or "none",
            timeout=self.options.timeout,
            max_retries=self.options.retries,
        )

    def _requests(self, task: Task) -> tuple[list[str], dict[str, tuple[str, dict[str, Any]]]]:
        """The key of each row's request; and for each key, its answer and the rest of its body."""
        item = self.settings.of_item(task.item)
        question, rubric = (
            item.question or self.settings.question,
            item.rubric or self.settings.rubric,
        )
        if not (question.strip() and rubric.strip()):
            where = f'[items."{task.item}"]' if task.item else "the config"
            raise InputError(
                f"The scorer openai:{self.model} needs a question and a rubric in {where}."
            )
        optional = self.options.model_dump(
            include={"temperature", "reasoning_effort", "max_completion_tokens"}, exclude_none=True
        )
        body = {
            "model": self.model,
            "messages": prompt.opening(question, rubric, task, self.options.examples),
            "response_format": prompt.response_format(task.scale),
            "store": False,
            **optional,
        }
        shared, keys, requests = digest(body), [], {}
        for index, batch in enumerate(task.batches):
            for text in task.corpus[batch]:
                keys.append(digest(shared, text) + REPEAT * (index == 2))
                requests[keys[-1]] = text, body
        return keys, requests

    def begin(self, tasks: Sequence[Task], say: Callable[[str], None]) -> None:
        """Start afresh, unless the last run was cut short or the user asked for its replies."""
        requests = {k: (r, task) for task in tasks for k, r in self._requests(task)[1].items()}
        opened = self.journal.get("open")
        resuming = opened is not None and time.time() - opened < RESUMABLE_FOR
        if resuming or self.settings.reuse_replies:
            self._kept = {key: reply for key in requests if (reply := self._stored(key))}
        size = min(max(len(self._kept) // 10, FEWEST_CHECKED), MOST_CHECKED, len(self._kept))
        self._announce(len(requests) - len(self._kept) + size, len(self._kept) - size, say)
        if not self._kept and not self.settings.reuse_replies:
            self._start_afresh()
        # These go one by one. They find a bad key or setting, and a model that has changed.
        first = random.sample(sorted(self._kept), size)
        first = first or sorted(requests, key=lambda key: len(requests[key][0][0]))[:1]
        live = {key: self._send(*requests[key], first=True) for key in first}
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
            case [score, outcome, served]:
                return Reply(score, outcome, served and tuple(served), answered=True)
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
            reply.score != kept[key + REPEAT].score
            for key, reply in kept.items()
            if key + REPEAT in kept
        ]
        moved = sum(reply.score != kept[key].score for key, reply in live.items())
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

    def _send(self, request: Any, task: Task, first: bool = False) -> Reply:
        import openai

        text, body = request
        try:
            raw = self.client.post(
                "/chat/completions",
                body=body | {"messages": [*body["messages"], prompt.answer(text)]},
                cast_to=object,
            )
        except openai.APIStatusError as error:
            status = error.status_code
            fatal = status in (401, 403, 404) or error.code == "insufficient_quota"
            if fatal or (first and status in (400, 422)):
                raise ScorerError(f"openai:{self.model}: {_advice(status)}") from None
            return Reply(None, f"HTTP {status}")
        except openai.APIConnectionError as error:
            timed_out = isinstance(error, openai.APITimeoutError)
            if first and not timed_out:
                raise ScorerError(f"openai:{self.model}: the server cannot be reached.") from None
            return Reply(None, "timed out" if timed_out else "no connection")
        except ValueError:  # a body that is not JSON
            raw = None
        score, outcome = prompt.read_reply(raw, task.scale)
        named = isinstance(raw, dict) and raw.get("model")
        served = (str(raw["model"]), str(raw.get("system_fingerprint") or "")) if named else None
        return Reply(score, outcome, served, answered=True)

    def _keep(self, key: str, reply: Reply) -> None:
        self._fresh[key] = reply
        self._kept.pop(key, None)
        if reply.answered:
            self.journal.put(key, [reply.score, reply.outcome, reply.served])

    def score(self, task: Task) -> Scores:
        keys, requests = self._requests(task)
        missing = [key for key in requests if key not in self._kept and key not in self._fresh]
        stop, started = threading.Event(), time.perf_counter()

        def send(key: str) -> None:
            try:
                if not stop.is_set():
                    self._keep(key, self._send(requests[key], task))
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
        return Scores(np.array([replies[key].score for key in keys], float))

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
            responses_per_second=self._timed / self._seconds if self._timed else None,
        )

    def finish(self) -> None:
        """Close the journal, so that the next run asks again."""
        self.journal.put("open", None)


def _advice(status: int) -> str:
    cause = {
        401: "the server refused the key",
        403: "the key may not use this model",
        404: "the server has no such model, or base_url is wrong",
        429: "the account is out of quota",
    }.get(status, "the server refused the request; check the model's name and settings")
    return f"{cause} (HTTP {status})."
