"""The responses, once they have been read and have passed their contracts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from .arrays import Bools, Floats, Ints, rows_by_code
from .labels import Labels
from .scale import Scale, Scales
from .text import listing

ROUTED = "routed to human raters"
NO_HUMAN_SCORE = "no human score"
TRAINING_SPLIT = "training split"
WITHHELD = "withheld, so that subtraction cannot show a few students' scores"
FROM_ITS_ITEM, FROM_ALL = 1, 2  # whose figures a response is withheld from


@dataclass(frozen=True, repr=False)
class Origin:
    """Where each response stands in the user's files, as a spreadsheet would number it."""

    row: Ints
    file: Labels | None = None  # only where there are several

    def name(self, at: int) -> str:
        """Such as `12`, or `12 of test.csv`."""
        file = self.file.names[self.file.codes[at]] if self.file else ""
        return f"{self.row[at]} of {file}" if file else str(self.row[at])

    def take(self, rows: Ints) -> "Origin":
        """That of these rows."""
        return Origin(self.row[rows], self.file and self.file.take(rows))

    def followed_by(self, other: "Origin", name: str) -> "Origin":
        """With the rows of another table below, whose file has this name if it is only one."""
        if not len(other.row):
            return self
        ours = self.file or Labels(np.zeros(len(self.row), np.int32), ("",))
        theirs = other.file or Labels(np.zeros(len(other.row), np.int32), (name,))
        files = Labels(np.r_[ours.codes, theirs.codes + len(ours.names)], ours.names + theirs.names)
        return Origin(np.r_[self.row, other.row], files)

    def describe(self, wrong: Bools) -> str:
        """Such as `rows 4, 9 and 20 more`."""
        at = np.flatnonzero(wrong)
        names = list(dict.fromkeys(self.name(each) for each in at[:10]))
        more = f" and {len(at) - 10:,} more" if len(at) > 10 else ""
        return f"row{'s' * (len(at) > 1)} {listing(names)}{more}"


@dataclass(frozen=True, repr=False)
class Responses:
    """One array entry for each row read. A row is set aside for the first reason that applies."""

    origin: Origin
    item: Labels  # a single item named "" where the data has none
    groups: Mapping[str, Labels]
    human: Floats
    scales: Scales
    aside: Labels
    machine: Mapping[str, Floats] = field(default_factory=dict)
    ratings: Floats | None = None  # independent ones, response × rater, on the scale of `human`
    student: Ints | None = None
    ids: Labels | None = None
    text: Labels | None = None
    test: Bools | None = None
    period: Labels | None = None  # with codes in the order of time
    weight: Floats | None = None  # of a rated response: for how many it stands
    columns: Mapping[str, Any] = field(default_factory=dict)  # to explain a gap by
    context: Mapping[str, Labels] = field(default_factory=dict)  # to show a scorer
    unprinted: Mapping[str, str] = field(default_factory=dict)  # an item's own name, by its alias
    identified: bool = True  # whether ids say which responses are one student's
    withheld: Ints | None = None

    def set_aside(self, rows: Bools, reason: str) -> "Responses":
        """Set aside those of these rows that are still kept."""
        codes = np.where(rows & self.kept, len(self.aside.names), self.aside.codes).astype(np.int16)
        return replace(self, aside=Labels(codes, (*self.aside.names, reason)))

    def complete(self) -> "Responses":
        """Set aside the rows with no human score, and give every row a group."""
        groups = {by: labels.completed() for by, labels in self.groups.items()}
        return replace(self, groups=groups).set_aside(np.isnan(self.human), NO_HUMAN_SCORE)

    def aside_for(self, *reasons: str) -> Bools:
        """The rows that are set aside for any of these reasons."""
        codes = [code for code, name in enumerate(self.aside.names) if name in reasons]
        return np.isin(self.aside.codes, codes)

    @cached_property
    def kept(self) -> Bools:
        """The rows that can be trained on or audited."""
        return self.aside.codes < 0

    @cached_property
    def audited(self) -> Bools:
        """The kept rows, or with a split those of its test side."""
        return self.kept if self.test is None else self.kept & self.test

    @cached_property
    def items(self) -> list[str | None]:
        """The items' names; None stands for all the responses, where the data has no items."""
        return [name or None for name in self.item.names]

    @cached_property
    def by_item(self) -> dict[str | None, Ints]:
        """Each item's rows."""
        rows = rows_by_code(self.item.codes, len(self.item.names))
        return dict(zip(self.items, rows, strict=True))

    def scale(self, item: str | None) -> Scale:
        """An item's scale; for None, one with the levels of all items."""
        if item is not None:
            return self.scales.each[self.items.index(item)]
        if len(set(self.scales.each)) == 1:
            return self.scales.each[0]
        return Scale(tuple(sorted({level for s in self.scales.each for level in s.levels})))

    def among(self, item: str | None, wanted: Bools) -> Ints:
        """Those of these rows that are of this item, or for None of any."""
        return np.flatnonzero(wanted) if item is None else (own := self.by_item[item])[wanted[own]]

    def rows(self, item: str | None) -> Ints:
        """The rows that a case's figures are of: audited, and not withheld."""
        rows = self.among(item, self.audited)
        if self.withheld is None:
            return rows
        return rows[self.withheld[rows] < (FROM_ALL if item is None else FROM_ITS_ITEM)]

    def canonical(self, rows: Ints) -> Ints:
        """These rows in an order that does not depend on the order of the file."""
        labels = (self.ids, self.text, *self.groups.values(), self.item)
        keys = [*self.machine.values(), self.student, self.human, *(x.codes for x in labels if x)]
        return rows[np.lexsort([key[rows] for key in keys if key is not None])]

    def id_names(self, rows: Ints) -> list[str]:
        """The ids of these rows; blank where the data has none."""
        if self.ids is None:
            return [""] * len(rows)
        return [self.ids.names[code] for code in self.ids.codes[rows]]

    def set_aside_counts(self, items: Sequence[str | None], pooled: bool) -> dict[str, int]:
        """How many rows of these items are not audited, by reason."""
        rows = np.concatenate([self.by_item[item] for item in items])
        data = self.set_aside(~self.audited, TRAINING_SPLIT)
        if self.withheld is not None:
            data = data.set_aside(
                self.withheld >= (FROM_ALL if pooled else FROM_ITS_ITEM), WITHHELD
            )
        aside = data.aside
        counts = np.bincount(aside.codes[rows] + 1, minlength=len(aside.names) + 1)[1:]
        return {reason: n for reason, n in zip(aside.names, counts.tolist(), strict=True) if n}
