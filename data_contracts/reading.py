"""From a table of text to responses. Whether that reading is sound is for the contracts to say."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from evenhand.config.settings import TRAIT_OF
from evenhand.data import labels
from evenhand.data.arrays import Bools, Floats, Ints
from evenhand.data.bounds import within
from evenhand.data.errors import InputError
from evenhand.data.labels import Labels, find
from evenhand.data.periods import periods
from evenhand.data.ratings import independent_ratings
from evenhand.data.responses import ROUTED, Responses
from evenhand.data.scale import Scales, number

from . import cells
from .file_names import without_times
from .roles import Roles
from .table import Table, as_labels


class Reading:
    """Each role's column, interpreted."""

    def __init__(self, table: Table, roles: Roles) -> None:
        self.table, self.roles, self.settings = table, roles, roles.settings
        settings, columns, size = self.settings, table.columns, len(table)
        self.unnamed: dict[str, Bools] = {}  # by column: the rows whose label is not printed
        self.aliases: dict[str, str] = {}  # what is printed for such an item
        self.named_item = self._items()  # -1 where the cell is blank
        self.item = Labels(np.maximum(self.named_item.codes, 0), self.named_item.names or ("",))
        names = [*dict.fromkeys(n for item in self.item.names for n in settings.names_of(item))]
        labels.refuse_misspelt(settings.items, names, "item in the config")
        labels.refuse_misspelt(settings.groups, roles.attributes, "column in [groups]")

        self.kept: Bools = np.ones(size, bool)
        self.routed: Bools = np.zeros(size, bool)
        for name, values in settings.keep.items():
            self.kept &= cells.matches(columns[name], values, f"[keep] {name}")
        if settings.routing:
            flags = columns[settings.routing.column]
            self.routed = cells.matches(flags, settings.routing.values, "[routing]")
        declared = [settings.scale_of(name or None) for name in self.item.names]
        self.scores = {
            name: cells.read_scores(columns[name], self.item.codes, declared, settings.codes)
            for name in roles.per_item
            if name in columns
        }
        self.human = self.scores[roles["human"]]
        self.attributes = {name: self._attribute(name) for name in roles.attributes}
        self.groups = {by: self._intersection(by) for by in settings.by}
        self.counted = self.kept & ~self.routed  # any other row has no say in the scale
        self.in_use = self.counted & ~np.isnan(self.human.values)
        in_scale = np.where(self.in_use, self.human.values, np.nan)
        self.scales = Scales.of(in_scale, self.item.codes, declared)
        self.ratings = self._ratings()
        self.sides = None if (split := self.column("split")) is None else cells.read_sides(split)

    def column(self, role: str) -> Any:
        """A role's column, or None."""
        return self.table.columns.get(self.roles[role])

    def between(self, scores: Floats) -> Bools:
        """The rows in which these human scores are continuous."""
        return self.scales.between(np.where(self.counted, scores, np.nan), self.item.codes)

    def _rare(self, column: str, found: Labels, known: Iterable[str], of_students: bool) -> Bools:
        each = (self._students, max(len(self.roles.item_columns), 1)) if of_students else (None, 1)
        if (rare := labels.unprintable(found, known, *each)).any():
            self.unnamed[column] = np.r_[rare, False][found.codes]
        return rare

    def _items(self) -> Labels:
        if (column := self.column("item")) is None:
            return Labels(np.zeros(len(self.table), np.int32), ("",))
        found, settings = labels.items(as_labels(column), self.roles["item"]), self.settings
        known = [*settings.item, *settings.items, *self.roles.item_columns]
        known += [n for n in found.names if any(find(p, known) for p in settings.names_of(n)[:1])]
        rare = self._rare(self.roles["item"], found, known, False)
        common = (name for name, hidden in zip(found.names, rare, strict=True) if not hidden)
        traits = {*self.roles.item_columns, *(settings.parts(name)[1] for name in common)}
        for at in np.flatnonzero(rare).tolist():
            alias = f"item of row {self.table.origin.name(int((found.codes == at).argmax()))}"
            prompt, trait = settings.parts(name := found.names[at])
            self.aliases[name] = (
                f"{alias}{TRAIT_OF}{trait}" if prompt and trait in traits else alias
            )
        return (
            found.renamed([self.aliases.get(n, n) for n in found.names]) if self.aliases else found
        )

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
        found = labels.groups(as_labels(self.table.columns[name]), name, mapping)
        return labels.without_rare(found, self._rare(name, found, mapping.values(), True))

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

    @cached_property
    def _students(self) -> Ints | None:
        """The student is the `student` column, or else an id that repeats across items."""
        named = self.column("student")
        student = self.ids if named is None else cells.read_ids(named, self._ordered)
        return None if student is None or np.bincount(student).max() < 2 else student

    def _answers(self) -> tuple[Labels | None, dict[str, Any]]:
        """The answers, if a scorer reads them, and their lengths."""
        if (text := self.column("text")) is None:
            return None, {}
        text, lengths = cells.read_answers(text, self.table.origin.name)
        answers = as_labels(text, ordered=True) if self.roles.reads_text else None
        return answers, {"answer length": lengths.astype(float)}

    def _periods(self) -> Labels | None:
        settings = self.settings
        if not settings.period:
            return None
        dates = as_labels(without_times(self.table.columns[settings.period]))
        given = settings.period, settings.every, settings.date_order, settings.periods
        return periods(dates, self.table.origin, *given)

    @cached_property
    def weights(self) -> Floats | None:
        """Every rated response has one, or none has."""
        if (column := self.column("sampling_weight")) is None:
            return None
        found = as_labels(column)
        weights = np.array([number(name) or 0 for name in found.names], float)[found.codes]
        if np.isnan(weights[self.in_use]).all():
            return None
        if (wrong := self.in_use & ~((weights > 0) & np.isfinite(weights))).any():
            raise InputError(
                f"Column {self.roles['sampling_weight']!r} needs a positive number for every rated "
                f"response, and has none in {self.table.origin.describe(wrong)}. It is one over "
                "the chance that the response had of being rated."
            )
        return weights

    def responses(self) -> Responses:
        """Every row, with those that are not audited set aside."""
        roles, size, (text, columns) = self.roles, len(self.table), self._answers()
        columns |= {n: cells.read_covariate(self.table.columns[n]) for n in self.settings.explain}
        ids, test = None, None
        if (self._ordered or self.settings.private_rows) and self.column("id") is not None:
            ids = as_labels(cells.tidy_ids(self.column("id")), ordered=True)
        if self.sides:
            test = np.isin(self.sides.names, cells.TEST_SIDES)[self.sides.codes]
        responses = Responses(
            self.table.origin,
            self.item,
            self.groups,
            self.human.values,
            self.scales,
            aside=Labels(np.full(size, -1, np.int16), ()),
            machine={name: self.scores[name].values for name in roles.machine},
            ratings=self.ratings,
            student=self._students,
            ids=ids,
            text=text,
            test=test,
            period=self._periods(),
            weight=None if self.weights is None else np.where(self.in_use, self.weights, 1),
            columns=columns,
            unprinted={alias: name for name, alias in self.aliases.items()},
            context={n: as_labels(self.table.columns[n], ordered=True) for n in roles.context},
            identified=any(self.column(role) is not None for role in ("id", "student")),
        )
        # Such a row is only an id with a machine score, and says nothing of any group.
        stray = np.all([group.codes < 0 for group in self.groups.values()], axis=0)
        stray &= False if self.table.unmatched is None else self.table.unmatched
        stray &= np.isnan(self.human.values)
        return (
            responses.set_aside(~self.kept, "left out by [keep]")
            .set_aside(self.routed, ROUTED)
            .set_aside(self.human.coded, "condition code from the humans")
            .set_aside(stray, "no partner in the join")
            .complete()
        )
