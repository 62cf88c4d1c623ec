"""`openai:`: a model behind the OpenAI API, or a server that speaks it."""

import logging
import os
import shutil
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np

from evenhand.errors import InputError, ScorerError
from evenhand.progress import pulse
from evenhand.scoring import Scores, Task, digest
from evenhand.settings import Settings
from evenhand.text import count

from . import prompt
from .cache import Cache
from .options import Hosted

RESUMABLE_FOR = 24 * 3600  # seconds
Reply = dict[str, Any]  # score, outcome, and the model and fingerprint that gave it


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
        self.details: dict[str, Any] = {}
        self._kept: dict[str, Reply] = {}
        self._fresh: dict[str, Reply] = {}
        self._seconds = 0.0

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
                keys.append(digest(shared, text, index == 2))  # a repeat is a request of its own
                requests[keys[-1]] = text, body
        return keys, requests

    def begin(self, tasks: Sequence[Task], say: Callable[[str], None]) -> None:
        """Start afresh, unless the last run was cut short or the user asked for its replies."""
        requests = {k: (r, task) for task in tasks for k, r in self._requests(task)[1].items()}
        opened = self.journal.get("open")
        resuming = opened is not None and time.time() - opened < RESUMABLE_FOR
        if resuming or self.settings.reuse_replies:
            self._kept = {key: reply for key in requests if (reply := self.journal.get(key))}
        else:
            shutil.rmtree(self.journal.folder, ignore_errors=True)
        self._announce(len(requests), say)
        if not (resuming or self.settings.reuse_replies):
            self.journal.put("open", time.time())
        if not (missing := [key for key in requests if key not in self._kept]):
            return
        # One request goes alone: it finds a bad key or setting, and a model that has changed.
        key = min(missing, key=lambda key: len(requests[key][0][0]))
        reply = self._fresh[key] = self._send(key, *requests[key], first=True)
        before = [each["served"] for each in self._kept.values() if each["served"]]
        if before and reply["served"] and reply["served"] not in before:
            for stale in self._kept:
                self.journal.put(stale, None)
            self._kept = {}
            say(f"openai:{self.model} has changed since its replies were stored.")
            self._announce(len(requests), say)

    def _announce(self, total: int, say: Callable[[str], None]) -> None:
        needed, most = total - len(self._kept), self.options.max_requests
        requests = count(needed, "request")
        if most is not None and needed > most:
            raise InputError(f"openai:{self.model} needs {requests}, and max_requests is {most:,}.")
        reused = f", and reuses {len(self._kept):,} replies" if self._kept else ""
        say(f"openai:{self.model} will send {requests}{reused}.")

    def _send(self, key: str, request: Any, task: Task, first: bool = False) -> Reply:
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
            return {"score": None, "outcome": f"HTTP {status}", "served": None}
        except openai.APIConnectionError as error:
            timed_out = isinstance(error, openai.APITimeoutError)
            if first and not timed_out:
                raise ScorerError(f"openai:{self.model}: the server cannot be reached.") from None
            outcome = "timed out" if timed_out else "no connection"
            return {"score": None, "outcome": outcome, "served": None}
        except ValueError:  # a body that is not JSON
            raw = None
        score, outcome = prompt.read_reply(raw, task.scale)
        named = isinstance(raw, dict) and raw.get("model")
        served = [str(raw["model"]), str(raw.get("system_fingerprint") or "")] if named else None
        reply = {"score": score, "outcome": outcome, "served": served}
        self.journal.put(key, reply)
        return reply

    def score(self, task: Task) -> Scores:
        keys, requests = self._requests(task)
        missing = [key for key in requests if key not in self._kept and key not in self._fresh]
        stop, started = threading.Event(), time.perf_counter()

        def send(key: str) -> None:
            try:
                if not stop.is_set():
                    self._fresh[key] = self._send(key, requests[key], task)
            except BaseException:
                stop.set()
                raise

        with ThreadPoolExecutor(self.options.concurrency) as pool:
            for _ in pool.map(send, missing):
                pulse(1 / len(missing))
        self._seconds += time.perf_counter() - started
        replies = self._kept | self._fresh
        self.details = self._describe(list(replies.values()))
        return Scores(np.array([replies[key]["score"] for key in keys], float))

    def _describe(self, replies: list[Reply]) -> dict[str, Any]:
        served = Counter(tuple(reply["served"]) for reply in replies if reply["served"])
        timed = len(self._fresh) - 1
        return {
            "requests": len(self._fresh),
            "reused": len(self._kept),
            "replies": dict(Counter(reply["outcome"] for reply in replies)),
            "served_by": [
                {"model": model, "fingerprint": fingerprint or None, "replies": replies}
                for (model, fingerprint), replies in sorted(served.items())
            ],
            "responses_per_second": timed / self._seconds if timed > 0 else None,
        }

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
