"""From a table of text to responses. Whether that reading is sound is for the contracts to say."""

from dataclasses import replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pyarrow.compute as pc

from evenhand.data import labels
from evenhand.data.arrays import Bools, Floats, Ints
from evenhand.data.bounds import within
from evenhand.data.labels import Labels, find
from evenhand.data.ratings import independent_ratings
from evenhand.data.responses import MACHINE_CODE, ROUTED, Responses, in_a_group
from evenhand.data.scale import Scales

from . import cells
from .roles import Roles
from .table import Table, as_labels


class Reading:
    """Each role's column, interpreted."""

    def __init__(self, table: Table, roles: Roles) -> None:
        self.table, self.roles, self.settings = table, roles, roles.settings
        settings, columns, size = self.settings, table.columns, len(table)
        self.named_item = Labels(np.zeros(size, np.int32), ("",))  # -1 where the cell is blank
        if self.column("item") is not None:
            self.named_item = labels.items(as_labels(self.column("item")), roles["item"])
        self.item = Labels(np.maximum(self.named_item.codes, 0), self.named_item.names or ("",))
        labels.refuse_misspelt(settings.items, self.item.names, "item in the config")
        labels.refuse_misspelt(settings.groups, roles.attributes, "column in [groups]")

        self.kept: Bools = np.ones(size, bool)
        self.routed: Bools = np.zeros(size, bool)
        for name, values in settings.keep.items():
            self.kept &= cells.matches(columns[name], values)
        if settings.routing:
            self.routed = cells.matches(columns[settings.routing.column], settings.routing.values)
        declared = [settings.scale_of(name or None) for name in self.item.names]
        self.scores = {
            name: cells.read_scores(columns[name], self.item.codes, declared, settings.codes)
            for name in roles.per_item
            if name in columns
        }
        self.human = self.scores[roles["human"]]
        self.attributes = {name: self._attribute(name) for name in roles.attributes}
        self.groups = {by: self._intersection(by) for by in settings.by}
        # A row that is set aside, such as a footer of means, has no say in the scale.
        self.counted = self.kept & ~self.routed & in_a_group(self.groups)
        self.in_use = self.counted & ~np.isnan(self.human.values)
        in_scale = np.where(self.in_use, self.human.values, np.nan)
        self.scales = Scales.of(in_scale, self.item.codes, declared)
        self.ratings = self._ratings()
        self.sides = None if (split := self.column("split")) is None else cells.read_sides(split)

    def column(self, role: str) -> Any:
        """A role's column, or None."""
        return self.table.columns.get(self.roles[role])

    def _ratings(self) -> Floats | None:
        """The independent ratings. Where `human` is their sum, `scores` gets them on its scale."""
        roles, item, human = self.roles, self.item.codes, self.human.values
        if not (further := [name for name in roles.raters if name in self.scores]):
            return None
        first = self.scores[roles["human1"]].values if roles["human1"] in self.scores else None
        others = {name: self.scores[name].values for name in further}
        in_use = np.where(self.in_use, human, np.nan)
        ratings = independent_ratings(in_use, first, others, item, roles["human"])
        if first is not None:
            for name, values in zip([roles["human1"], *further], ratings.T, strict=True):
                self.scores[name] = replace(self.scores[name], values=values)
        return ratings

    def _attribute(self, name: str) -> Labels:
        mapping = next((self.settings.groups[key] for key in find(name, self.settings.groups)), {})
        return labels.groups(as_labels(self.table.columns[name]), name, mapping)

    def _intersection(self, by: str) -> Labels:
        found = reduce(Labels.crossed, (self.attributes[name.strip()] for name in by.split("+")))
        within("groups", len(found.names), f"The intersection {by}")
        return found

    @property
    def _ordered(self) -> bool:
        """Whether rows will be dealt into folds, which must not depend on the file's order."""
        return self.roles.reads_text or self.settings.holdout

    @cached_property
    def ids(self) -> Ints | None:
        """A code for each id."""
        return None if (ids := self.column("id")) is None else cells.read_ids(ids, self._ordered)

    def _students(self) -> Ints | None:
        """The student is the `student` column, or else an id that repeats across items."""
        named = self.column("student")
        student = self.ids if named is None else cells.read_ids(named, self._ordered)
        return None if student is None or np.bincount(student).max() < 2 else student

    def _answers(self) -> tuple[Labels | None, dict[str, Any]]:
        """The answers, if a scorer reads them, and their lengths."""
        if (text := self.column("text")) is None:
            return None, {}
        # However a file ends its lines, the scorer reads the same answer.
        text = pc.replace_substring_regex(text, r"\r\n?", "\n")
        lengths = pc.utf8_length(text).to_numpy()
        where = f"Row {self.table.origin.name(int(lengths.argmax()))}"
        within("characters in one answer", int(lengths.max()), where)
        answers = as_labels(text, ordered=True) if self.roles.reads_text else None
        return answers, {"answer length": lengths.astype(float)}

    def responses(self) -> Responses:
        """Every row, with those that are not audited set aside."""
        roles, size, (text, columns) = self.roles, len(self.table), self._answers()
        columns |= {n: cells.read_covariate(self.table.columns[n]) for n in self.settings.explain}
        ids, test = None, None
        if self._ordered and self.column("id") is not None:
            ids = as_labels(pc.utf8_trim_whitespace(self.column("id")), ordered=True)
        if self.sides:
            test = np.isin(self.sides.names, cells.TEST_SIDES)[self.sides.codes]
        responses = Responses(
            self.table.origin,
            self.item,
            self.groups,
            self.scales.place(self.human.values, self.item.codes),
            self.scales,
            aside=Labels(np.full(size, -1, np.int16), ()),
            machine={name: self.scores[name].values for name in roles.machine},
            ratings=self.ratings,
            student=self._students(),
            ids=ids,
            text=text,
            test=test,
            columns=columns,
        )
        coded = [np.zeros(size, bool), *(self.scores[name].coded for name in roles.machine)]
        return (
            responses.set_aside(~self.kept, "left out by [keep]")
            .set_aside(self.routed, ROUTED)
            .set_aside(self.human.coded, "condition code from the humans")
            .set_aside(np.any(coded, axis=0), MACHINE_CODE)
            .complete()
        )
