"""What a scorer is shown: an answer, the columns that its config lists, and the item's wording."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evenhand.config.settings import Settings
from evenhand.data.arrays import Ints
from evenhand.data.labels import Labels, fold
from evenhand.data.responses import Responses
from evenhand.data.scale import number
from evenhand.scorers.protocol import Context, Corpus, Trait


def _values(column: Labels) -> list[Any]:
    """Numbers if the column has only those, without leading zeros. A blank is None."""
    names = [name.strip() for name in column.names]
    numbers = [None if name[:1] == "0" and name[1:2].isdigit() else number(name) for name in names]
    if None in numbers:
        return [name or None for name in names]
    whole = all(x % 1 == 0 for x in numbers if x == x and x is not None)
    return [None if x != x or x is None else int(x) if whole else x for x in numbers]


class Answers:
    """Responses that a scorer cannot tell apart have one code."""

    def __init__(self, data: Responses, columns: Sequence[str]) -> None:
        assert data.text is not None
        self._text, self._columns = data.text, [data.context[name] for name in columns]
        self._values = [_values(column) for column in self._columns]
        keys = np.column_stack([each.codes for each in (data.text, *self._columns)])
        keys = keys if columns else keys[:, 0]
        _, self._row, codes = np.unique(keys, True, True, axis=0 if columns else None)
        self.codes: Ints = codes.ravel()

    def text(self, code: int) -> str:
        """The answer with this code."""
        return self._text.names[int(self._text.codes[self._row[code]])]

    def _cells(self, code: int) -> tuple[Any, ...]:
        each = zip(self._values, self._columns, strict=True)
        return tuple(values[column.codes[self._row[code]]] for values, column in each)

    def corpus(self, codes: Sequence[int], edits: Sequence[tuple[int, str]] = ()) -> Corpus:
        """These answers, and then edited copies, each with the code of its original."""
        texts = (*map(self.text, codes), *(text for _, text in edits))
        originals = (*codes, *(code for code, _ in edits)) if self._columns else ()
        return Corpus(texts, len(codes), tuple(map(self._cells, originals)))


class Contexts:
    """Each item's, with the other traits that the same answers are scored on."""

    def __init__(self, data: Responses, settings: Settings) -> None:
        self.settings, self._traits = settings, dict[str | None, list[Trait]]()
        self._unprinted = data.unprinted
        order = {fold(name): at for at, name in enumerate(settings.item_columns)}
        for item in data.items:
            prompt, name = settings.parts(data.unprinted.get(item or "", item))
            if name is not None:
                rubric = settings.of_item(item).rubric or settings.rubric
                self._traits.setdefault(prompt, []).append(Trait(name, rubric, data.scale(item)))
        for traits in self._traits.values():
            traits.sort(key=lambda trait: order.get(fold(trait.name), 0))

    def of(self, item: str | None) -> Context:
        """For None, that of a file with no items."""
        settings, own = self.settings, self.settings.of_item(item)
        prompt, trait = settings.parts(item := self._unprinted.get(item or "", item))
        names = (trait,) if trait else (settings.column.get("human"), item)
        return Context(
            prompt,
            trait,
            own.question or settings.question,
            own.rubric or settings.rubric,
            tuple(self._traits.get(prompt, ())),
            tuple(filter(None, names)),
            bool(settings.item_columns),
        )
