"""Which column plays which part."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from evenhand.config.settings import Settings
from evenhand.data.errors import InputError
from evenhand.data.labels import find, fold, slug

ITEM = "{item}"
SENSITIVE = re.compile(r"(?i:gender|ethnic|(^|[\W_])(sex|race))|Sex|Race")
MOST_RATERS = 20


@dataclass(frozen=True)
class Roles:
    """The columns that a run reads. `roles["human"]` is the name of that role's column."""

    settings: Settings
    machine: Sequence[str]  # the columns of machine scores
    reads_text: bool  # whether any scorer needs the answers
    context: Sequence[str] = ()  # the columns that a scorer is shown
    extra: Sequence[str] = ()  # further columns to read, if they are there

    def __post_init__(self) -> None:
        humans = {
            slug(name) for role in (self["human"], *self.raters[:1]) for name in self.spelled(role)
        }
        if same := [name for name in self.machine if slug(name) == slug(self["human"])]:
            raise InputError(f"The column {same[0]!r} is named as both human and machine.")
        if len(humans) < 2:
            raise InputError(f"The column {self['human']!r} is named as both human and human2.")
        if slug(self["human1"]) == slug(self.raters[0]):
            raise InputError(f"The column {self['human1']!r} is named as both human1 and human2.")
        private = {slug(self[role]): role for role in ("text", "id", "student")}
        for name in (
            *self.attributes,
            *self.settings.explain,
            self["item"],
            self.settings.period or "",
        ):
            if role := private.get(slug(name)):
                raise InputError(
                    f"Column {name!r} is the {role} column: free text or ids, no labels."
                )
        hidden = {*map(slug, (*self.attributes, *self.settings.groups, *self.scores))}
        for name in self.context:
            if slug(name) in hidden or SENSITIVE.search(name):
                raise InputError(f"No scorer is shown {name!r}, which holds groups or scores.")
        if self.item_columns and "trait" in self.settings.column:
            raise InputError("With --item-columns, those columns are the traits. Leave trait out.")
        if self.item_columns and (fixed := [name for name in self.machine if ITEM not in name]):
            raise InputError(
                f"With --item-columns, one column {fixed[0]!r} cannot score every item. Name a "
                f"pattern, such as --scorer=scores:machine_{ITEM}, or a scorer that reads the text."
            )

    def __getitem__(self, role: str) -> str:
        if role == "human" and self.item_columns:
            return ITEM
        return self.settings.column.get(role, role)

    @property
    def item_columns(self) -> list[str]:
        """The columns of a wide file that are items."""
        return [name.strip() for name in self.settings.item_columns]

    def spelled(self, name: str) -> list[str]:
        """The columns that a name stands for: one for each item, if it is a pattern."""
        if not self.item_columns or ITEM not in name:
            return [name]
        return [name.replace(ITEM, item) for item in self.item_columns]

    @cached_property
    def raters(self) -> list[str]:
        """The columns of further human ratings, which a file need not have."""
        return [self[f"human{n}"] for n in range(2, MOST_RATERS + 1)]

    @property
    def per_item(self) -> list[str]:
        """All columns of scores, patterns unexpanded."""
        return [self["human"], *self.machine, self["human1"], *self.raters]

    @cached_property
    def scores(self) -> list[str]:
        """All columns of scores."""
        return [name for each in self.per_item for name in self.spelled(each)]

    @property
    def attributes(self) -> list[str]:
        """The columns that define groups."""
        return list(dict.fromkeys(n.strip() for by in self.settings.by for n in by.split("+")))

    @cached_property
    def needed(self) -> list[str]:
        """The columns that the data must have: those of the audit, and all that the user named."""
        settings = self.settings
        named = [name for role, name in settings.column.items() if role not in ("machine", "human")]
        names = [self["human"], *self.machine, *self.attributes, *named, *settings.explain]
        names += [*self.context, *filter(None, [settings.period])]
        names += [*settings.keep, *([settings.routing.column] if settings.routing else [])]
        names += [self["text"]] * self.reads_text
        return list(dict.fromkeys(name for each in names for name in self.spelled(each)))

    @cached_property
    def wanted(self) -> list[str]:
        """Those, and the ones that are used if they are there."""
        optional = [
            self[role] for role in ("id", "item", "text", "split", "student", "sampling_weight")
        ]
        return list(dict.fromkeys([*self.needed, *optional, *self.scores, *self.extra]))

    @cached_property
    def named(self) -> dict[str, set[str]]:
        """The values that the config names in each column, which may be codes or their labels."""
        settings, routing = self.settings, self.settings.routing
        scales = filter(None, [settings.scale, *(item.scale for item in settings.items.values())])
        in_scores = [*settings.codes, *(label for scale in scales for label in scale.labels)]
        given = [*settings.groups.items(), *settings.keep.items()]
        given += [(name, in_scores) for name in self.scores]
        given += [(self["item"], [*settings.item, *settings.items])]
        given += [(routing.column, routing.values)] if routing else []
        found: dict[str, set[str]] = {}
        for column, values in given:
            for name in find(column, self.wanted):
                found.setdefault(name, set()).update(map(fold, values))
        return found
