"""`python:`: a function from texts to scores, or a fitted object's `predict`."""

import inspect
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from evenhand.data.arrays import Floats, Ints
from evenhand.data.bounds import TESTED
from evenhand.data.errors import InputError, ScorerError
from evenhand.data.labels import find
from evenhand.data.text import listing

from .custom import as_scores, flat, guarded
from .options import Function, keyword
from .protocol import Context, Scores, Task

CONTEXT = ("item", "trait", "question", "rubric")


def _keywords(name: str, function: Any, columns: list[str]) -> list[str]:
    """What the function asks for beside the texts. Each has to be there to give."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):  # one that is not written in Python may have none
        return columns
    after_texts = [*signature.parameters.values()][1:]
    named = [p.name for p in after_texts if p.name in CONTEXT and p.kind is not p.POSITIONAL_ONLY]
    try:
        signature.bind([], **dict.fromkeys(wanted := [*dict.fromkeys(named + columns)]))
    except TypeError as error:
        raise InputError(
            f"The scorer {name} has the wrong signature: {error}. It is called with a list of "
            f"texts and, by keyword, those of {', '.join(CONTEXT)} that it names, and the "
            "`columns` that its table in the config lists."
        ) from None
    return wanted


def _by_trait(returned: Any, size: int, context: Context) -> Mapping[str, Any] | None:
    """Each trait's scores, from a table in any of its usual forms; None for a plain list."""
    if hasattr(returned, "columns"):
        table = {str(name): [*returned[name]] for name in returned.columns}
        named = any(find(trait.name, table) for trait in context.traits)
        return table if len(table) > 1 or named else None
    if isinstance(returned, Mapping):
        return {str(name): scores for name, scores in returned.items()}
    rows = (
        [row for row in returned if row is not None] if isinstance(returned, list | tuple) else []
    )
    if rows and all(isinstance(row, Mapping) for row in rows):
        names = dict.fromkeys(name for row in rows for name in row)
        return {str(name): [(row or {}).get(name) for row in returned] for name in names}
    grid = np.array(returned, dtype=object)
    if len(context.traits) > 1 and context.in_order and grid.shape == (size, len(context.traits)):
        return dict(zip((trait.name for trait in context.traits), grid.T, strict=True))
    return None


class Given:
    """It is never retrained. One that returns several traits is shown each answer once."""

    def __init__(self, name: str, given: Any, options: Function) -> None:
        self.name, self.options, self.function = name, options, getattr(given, "predict", given)
        if isinstance(given, type) or not callable(self.function):
            raise InputError(f"{name} is neither a function nor an object with `predict`.")
        self.columns = [*map(keyword, options.columns)]
        self.keywords = _keywords(name, self.function, self.columns)

    def _call(self, task: Task, batch: Ints) -> Any:
        _, *cells = zip(*map(task.corpus.shown, batch), strict=True)
        known = task.context._asdict() | {"item": task.context.item or task.item}
        known |= {name: [*own] for name, own in zip(self.columns, cells, strict=True)}
        returned = self.function(task.corpus[batch], **{key: known[key] for key in self.keywords})
        return list(returned) if isinstance(returned, Iterator) else returned

    def _scores(self, task: Task, batch: Ints) -> Floats:
        context, known = task.context, task.memo.setdefault(task.context.item, {})
        shown = [*map(task.corpus.shown, batch)]
        if len(new := batch[[each not in known for each in shown]]):
            returned = self._call(task, new)
            if (table := _by_trait(returned, len(new), context)) is None:
                if len(new) < len(batch):
                    raise ScorerError(f"The scorer {self.name} returned traits at times only.")
                return as_scores(returned, len(batch), task.scale, self.name)
            columns = {name: flat(each, len(new), self.name) for name, each in table.items()}
            asked_for = context.pick([*columns], self.options.trait) is not None
            if len(columns) == 1 and "trait" in self.keywords and (asked_for or "score" in columns):
                return as_scores(columns.popitem()[1], len(batch), task.scale, self.name)
            for at, row in enumerate(new):
                known[task.corpus.shown(row)] = {name: own[at] for name, own in columns.items()}
        outputs = [*dict.fromkeys(name for each in shown for name in known[each])]
        if (due := context.pick(outputs, self.options.trait)) is None:
            remedy = (
                f"none is {context.trait!r}" if context.trait else "choose one with its key `trait`"
            )
            # A dict may be by answer, and not by trait.
            names = [
                n for n in outputs if sum(known[s].get(n) is not None for s in {*shown}) >= TESTED
            ]
            what = f"the traits {listing(names)}" if names else "a table"
            raise ScorerError(f"The scorer {self.name} returned {what}; {remedy}.")
        cells = [known[each].get(outputs[due]) for each in shown]
        return as_scores(cells, len(batch), task.scale, self.name)

    def score(self, task: Task) -> Scores:
        with guarded(self.name):
            # Edited copies go in a call of their own, so that they cannot affect a real score.
            parts = [self._scores(task, batch) for batch in task.batches if len(batch)]
        return Scores(np.concatenate(parts))
