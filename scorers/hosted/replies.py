"""Reading the scores in a reply. No number is ever guessed from prose."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from evenhand.data.errors import InputError
from evenhand.data.labels import find, slug

from ..options import Hosted, keyword
from ..protocol import Trait

THINKING = re.compile(r"\A.*</think(ing)?>|<think(ing)?>.*\Z", re.DOTALL)
FENCED = re.compile(r"```(?:json)?\s*(.*?)```", re.DOTALL | re.IGNORECASE)


class Reply(NamedTuple):
    """What came of one request."""

    scores: Mapping[str, float]  # by trait, for those that it has
    outcome: str
    served: tuple[str, str] | None = None  # the model and fingerprint that gave it
    answered: bool = True  # or else it is worth asking again
    tokens: tuple[int, int] = (0, 0)  # in and out


class Reader:
    """By the user's `pattern`, or as JSON in which `score_key` is the way to the score."""

    def __init__(self, name: str, options: Hosted) -> None:
        self.name, self.key = name, options.score_key
        self.own = bool(options.prompt or options.system_prompt or options.reply_schema)
        try:
            self.pattern = re.compile(options.pattern) if options.pattern else None
        except re.error as error:
            raise InputError(f"The pattern of {name} is no regular expression: {error}.") from None
        if self.pattern and self.pattern.groups != 1 and not self.pattern.groupindex:
            raise InputError(
                f"The pattern of {name} needs one (group), or a named one for each trait."
            )

    def check(self, traits: Mapping[str, Trait]) -> None:
        """Refuse, before anything is paid for, what could not tell several traits apart."""
        if self.pattern:
            named = {*map(slug, self.pattern.groupindex)}
            apart = all(slug(keyword(trait.name)) in named for trait in traits.values())
        else:
            apart = self.key is None or "{trait}" in self.key
        if len(traits) > 1 and not apart:
            raise InputError(
                f"The reply of {self.name} has to score {', '.join(traits)}. Give its pattern a "
                "named group for each, put {trait} in its score_key, or put {trait} in its prompt "
                "to ask for one at a time."
            )

    def _matched(self, pattern: re.Pattern[str], text: str, trait: Trait) -> set[str]:
        names = find(keyword(trait.name), pattern.groupindex) or find("score", pattern.groupindex)
        found = (match[names[0] if names else 1] for match in pattern.finditer(text))
        return {each for each in found if each is not None}

    def _in_json(self, text: str, key: str, trait: Trait, alone: bool) -> set[str]:
        found = set()
        try:
            values = [json.loads(text)]
        except ValueError:
            values = [text] * (text.casefold() in map(str.casefold, trait.scale.labels))
            for block in FENCED.findall(text):
                with suppress(ValueError):
                    values.append(json.loads(block))
        for value in values:
            with suppress(LookupError, TypeError):
                bare = alone and not isinstance(value, dict)  # the whole reply is the score
                for step in [] if bare else (self.key or "{key}").split("."):
                    step = step.replace("{trait}", trait.name).replace("{key}", key)
                    is_index = isinstance(value, list) and step.isdigit()
                    value = value[int(step) if is_index else find(step, {**value})[0]]
                found.add(str(value))
        return found

    def _scores(self, content: Any, traits: Mapping[str, Trait]) -> tuple[dict[str, float], str]:
        if isinstance(content, list):  # some services give a reply in parts
            content = "".join(part["text"] for part in content if part["type"] == "text")
        text, scores, outcome = THINKING.sub("", content).strip(), {}, "scored"
        for key, trait in traits.items():
            if self.pattern:
                found = self._matched(self.pattern, text, trait)
            else:
                found = self._in_json(text, key, trait, len(traits) == 1)
            read = {trait.scale.read(each) for each in found}
            if len(read) != 1:  # it may be quoting a score that the student wrote
                outcome = "several scores" if read else "malformed"
            elif (score := read.pop()) is None or not self._allows(score, trait):
                outcome = "invalid score"
            else:
                scores[key] = score
        return scores, outcome

    def _allows(self, score: float, trait: Trait) -> bool:
        """A prompt of the user's own may ask for scores between the levels."""
        levels = trait.scale.levels
        return levels[0] <= score <= levels[-1] if self.own else score in levels

    def read(self, body: Any, traits: Mapping[str, Trait]) -> Reply:
        """A chat completion."""
        served, tokens, scores, outcome = None, (0, 0), dict[str, float](), "malformed"
        with suppress(LookupError, TypeError, ValueError, AttributeError):
            served = str(body["model"]), str(body.get("system_fingerprint") or "")
        with suppress(LookupError, TypeError, ValueError):
            tokens = int(body["usage"]["prompt_tokens"]), int(body["usage"]["completion_tokens"])
        with suppress(LookupError, TypeError, ValueError, AttributeError, RecursionError):
            choice = body["choices"][0]
            if choice["message"].get("refusal") or choice.get("finish_reason") == "content_filter":
                outcome = "refused"
            elif choice.get("finish_reason") == "length":
                outcome = "cut off"
            else:
                scores, outcome = self._scores(choice["message"]["content"], traits)
        return Reply(scores, outcome, served, tokens=tokens)
