"""Sending one request, and telling apart the ways in which a service says no."""

import json
import logging
import os
import random
import re
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from evenhand.data.errors import InputError, ScorerError

from ..options import Hosted

FIRST_WAIT, LONGEST_WAIT = 0.5, 60  # seconds
NO_CREDIT = re.compile(
    "insufficient_quota|credit_balance_exhausted|billing_not_active|spend_limit_exceeded"
)
FILTERED = re.compile(
    r"content_filter|ResponsibleAIPolicyViolation|content_policy_violation|invalid_prompt"
    r"|flagged|moderation|\Wreasons\W:"
)
CAUSES = {
    401: "the server refused the key",
    403: "the key may not use this model, or is past its limit",
    404: "the server has no such model, or base_url is wrong",
}
KEPT = "The replies so far are kept: run it again within a day, or later with --reuse-replies."


class Unanswered(NamedTuple):
    """Why a request got no completion, and whether that may be over by the next try."""

    outcome: str
    passing: bool
    wait: float | None = None  # as the server asks


class Service:
    """The server of one scorer. Once it has refused for good, nothing more is sent."""

    def __init__(self, model: str, options: Hosted) -> None:
        self.name, self.options = f"openai:{model}", options
        self.url = options.base_url or os.environ.get("OPENAI_BASE_URL") or None
        # OpenAI's key goes to another server only if the config says so.
        variable = options.api_key_env or ("" if options.base_url else "OPENAI_API_KEY")
        self._key = os.environ.get(variable, "").strip()
        if not self._key and (options.api_key_env or not self.url):
            raise InputError(f"The scorer {self.name} needs a key in {variable}.")
        self.stopped, self.has_answered = threading.Event(), False

    @cached_property
    def client(self) -> Any:
        """The SDK's. Its retries are off, as it would retry an empty account too."""
        import openai

        logging.getLogger("openai").setLevel(logging.WARNING)  # its debug log has the answers
        url, headers = urlsplit(self.url or "https://api.openai.com/v1"), dict[str, Any]()
        if (
            not (url.hostname or "").endswith(".api.openai.com")
            and url.hostname != "api.openai.com"
        ):
            headers = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project"], openai.omit)
        if self.options.api_key_header:
            headers[self.options.api_key_header] = self._key
        return openai.OpenAI(
            base_url=url._replace(query="").geturl(),
            default_query=dict(parse_qsl(url.query)),
            default_headers=headers,
            api_key=self._key or "none",
            timeout=self.options.timeout,
            max_retries=0,
        )

    def stop(self, cause: str, detail: str = "") -> ScorerError:
        """The error that ends the run."""
        self.stopped.set()
        error = ScorerError(f"{self.name}: {cause}.{f' {KEPT}' * self.has_answered}")
        error.detail = detail
        return error

    def _refusal(self, status: int, said: Any, body: Mapping[str, Any], first: bool) -> Unanswered:
        """What the server said may quote the answer or the key, so it is searched and not shown."""
        text = json.dumps(said, default=str)
        codes = f"{said.get('type')} {said.get('code')}" if isinstance(said, dict) else ""
        if (
            status == 402
            or NO_CREDIT.search(codes)
            or (status == 400 and "credit balance is" in text[:99])
        ):
            raise self.stop(f"the account is out of credit (HTTP {status})", text)
        if status in (400, 403) and FILTERED.search(text):
            return Unanswered("content filter", False)
        if status in CAUSES:
            raise self.stop(f"{CAUSES[status]} (HTTP {status})", text)
        if first and status in (400, 422):
            named = [
                k
                for k in body
                if k not in ("model", "messages") and re.search(rf"\b{re.escape(k)}\b", text)
            ]
            remedy = (
                f"try omit = {json.dumps(named)}"
                if named
                else "check the model's name and settings"
            )
            raise self.stop(f"the server refused the request (HTTP {status}); {remedy}", text)
        return Unanswered(f"HTTP {status}", status in (408, 409, 429) or status >= 500)

    def _attempt(self, body: Mapping[str, Any], first: bool) -> Any:
        import openai

        try:
            raw = self.client.post("/chat/completions", body=body, cast_to=object)
        except openai.APIStatusError as error:
            found = self._refusal(error.status_code, error.body, body, first)
            with suppress(KeyError, ValueError):
                return found._replace(wait=float(error.response.headers["retry-after"]))
            return found
        except openai.APIConnectionError as error:
            timed_out = isinstance(error, openai.APITimeoutError)
            return Unanswered("timed out" if timed_out else "no connection", True)
        except ValueError:  # a body that is not JSON
            return None
        match raw:  # OpenRouter reports in this way what goes wrong once it has begun
            case {"error": dict(said)} | {"choices": [{"error": dict(said)}]}:
                status = said.get("code")
                return self._refusal(status if isinstance(status, int) else 500, said, body, first)
        self.has_answered = True
        return raw

    def ask(self, body: Mapping[str, Any], first: bool = False) -> Any:
        """A completion's body, or `Unanswered`. What a `first` request meets, all would."""
        for attempt in range(self.options.retries + 1):
            found = self._attempt(body, first)
            if not (isinstance(found, Unanswered) and found.passing):
                return found
            wait = found.wait or FIRST_WAIT * 2**attempt * random.uniform(0.75, 1)
            if attempt < self.options.retries and self.stopped.wait(min(wait, LONGEST_WAIT)):
                break
        if first and found.outcome == "no connection":
            raise self.stop("the server cannot be reached")
        return found
