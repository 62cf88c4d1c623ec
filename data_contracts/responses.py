"""From the user's files to responses, through the file's contracts."""

import difflib
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evenhand import demo, labels
from evenhand.arrays import Bools, Ints
from evenhand.bounds import within
from evenhand.errors import InputError
from evenhand.labels import Labels, find
from evenhand.responses import MACHINE_CODE, ROUTED, Contract, Loaded, Origin, Responses, in_a_group
from evenhand.scale import Scales
from evenhand.scoring import Candidate
from evenhand.settings import Settings
from evenhand.text import listing

from . import cells
from .roles import Roles
from .suite import Rule, validate
from .table import Table, as_labels, join, lengthen, stack

CODES = "Map a code in [codes] of the config, or declare the scale with --scale."


def load(settings: Settings, candidates: list[Candidate]) -> Loaded:
    """Read the data and check it."""
    roles = Roles(settings, candidates)
    table = _demo(settings, roles) if settings.demo else stack(settings.data, roles, settings.sheet)
    if settings.scores:
        table = join(table, stack(settings.scores, roles, settings.sheet), roles)
    missing = [name for name in roles.needed if name not in table.columns]
    if (
        missing == roles.machine
        and missing
        and not (settings.scorer or "machine" in settings.column)
    ):
        raise InputError(
            "There is no scorer to audit: the data has no 'machine' column. Name the column of "
            "machine scores with --column machine=NAME, or a scorer with --scorer."
        )
    rules = [
        Rule("needed columns", listing(missing) or None, len(missing), _lacks(missing, table)),
        Rule(
            "at least one row",
            None,
            len(table) or len(missing),
            "The data has a header and no rows.",
            least=1,
            most=None,
        ),
    ]
    responses = None
    if len(table) and not missing:
        table = lengthen(table, roles) if roles.item_columns else table
        reading = Reading(table, roles, settings, rules)
        responses = reading.responses()
    contracts = validate("the file", rules, table.origin)
    contracts += [Contract("ids have partners", True, note) for note in table.notes]
    return Loaded(responses if all(c.passed for c in contracts) else None, contracts, len(table))


def _demo(settings: Settings, roles: Roles) -> Table:
    data = demo.generate(plant_bias=settings.plant_bias)
    found = {name: data[name.lower()] for name in roles.wanted if name.lower() in data}
    columns = {name: pa.chunked_array([pa.array(values)]) for name, values in found.items()}
    return Table(columns, Origin(np.arange(len(data["id"])) + 2), list(data))


def _lacks(missing: list[str], table: Table) -> str:
    near = [n for name in missing for n in difflib.get_close_matches(name, table.header, 2)]
    has = f" It has: {listing(list(dict.fromkeys(near + table.header)), 30)}." * bool(table.header)
    return (
        f"The data has no column {' or '.join(map(repr, missing))}.{has} "
        "Name a role's column with --column ROLE=NAME, and the groups' with --by."
    )


@dataclass(frozen=True, repr=False)
class Reading:
    """Interprets a table, and adds to `rules` what has to hold for that to be right."""

    table: Table
    roles: Roles
    settings: Settings
    rules: list[Rule]

    def column(self, role: str) -> pa.ChunkedArray:
        """A role's column, or None."""
        return self.table.columns.get(self.roles[role])

    def responses(self) -> Responses:
        """Read every role."""
        settings, columns, size = self.settings, self.table.columns, len(self.table)
        item = Labels(np.zeros(size, np.int32), ("",))
        if self.column("item") is not None:
            item = labels.items(as_labels(self.column("item")), self.roles["item"])
        unnamed = item.codes < 0
        item = Labels(np.maximum(item.codes, 0), item.names or ("",))
        labels.refuse_misspelt(settings.items, item.names, "item in the config")
        labels.refuse_misspelt(settings.groups, self.roles.attributes, "column in [groups]")

        filtered, routed = np.zeros(size, bool), np.zeros(size, bool)
        for name, values in settings.keep.items():
            filtered |= ~cells.matches(columns[name], values)
        if settings.routing:
            routed = cells.matches(columns[settings.routing.column], settings.routing.values)
        declared = [settings.scale_of(name or None) for name in item.names]
        read = {
            name: cells.read_scores(columns[name], item.codes, declared, settings.codes)
            for name in self.roles.per_item
            if name in columns
        }
        human = read[self.roles["human"]]
        groups = self._groups(~filtered)
        # A row that is set aside, such as a footer of means, has no say in the scale.
        counted = ~filtered & ~routed & in_a_group(groups)
        in_use = counted & ~np.isnan(human.values)
        scales = Scales.of(np.where(in_use, human.values, np.nan), item.codes, declared)
        for name, found in read.items():
            self._scores(name, found, scales, item.codes, counted)
        self._rule("items are named", "item", unnamed & in_use, "with no item")

        raters = [read[name].values for name in self.roles.raters if name in read]
        responses = Responses(
            self.table.origin,
            item,
            groups,
            scales.place(human.values, item.codes)[0],
            scales,
            aside=Labels(np.full(size, -1, np.int16), ()),
            machine={name: read[name].values for name in self.roles.machine},
            raters=np.column_stack(raters) if raters else None,
            test=self._test(in_use),
            columns={name: cells.read_covariate(columns[name]) for name in settings.explain},
        )
        machine_coded = np.any(
            [np.zeros(size, bool), *(read[n].coded for n in self.roles.machine)], 0
        )
        return (
            self._answers(self._students(responses, ~filtered))
            .set_aside(filtered, "left out by [keep]")
            .set_aside(routed, ROUTED)
            .set_aside(human.coded, "condition code from the humans")
            .set_aside(machine_coded, MACHINE_CODE)
            .complete()
        )

    def _rule(self, name: str, role: str, wrong: Bools, problem: str, advice: str = "") -> None:
        if self.column(role) is not None:
            self.rules.append(Rule(name, self.roles[role], wrong, problem, advice))

    def _scores(
        self, name: str, found: cells.ScoreColumn, scales: Scales, item: Ints, used: Bools
    ) -> None:
        if name in self.roles.machine:
            off = scales.place(found.values, item)[1]
        else:
            off = scales.off(found.values, item, further=name != self.roles["human"])
        wrong = (found.unreadable | off) & used
        kind = "is not a number" if (found.unreadable & used).any() else "is off the scale"
        shown = listing(self.roles.spelled(name))
        problem = f"with a value that {kind}, or looks like a code"
        self.rules.append(Rule(f"{shown} is on the scale", shown, wrong, problem, CODES))

    def _groups(self, used: Bools) -> dict[str, Labels]:
        each = {}
        for name in self.roles.attributes:
            mapping = next(
                (self.settings.groups[key] for key in find(name, self.settings.groups)), {}
            )
            each[name] = labels.groups(as_labels(self.table.columns[name]), name, mapping)
            known = int(np.count_nonzero(each[name].codes[used] >= 0)) + (not used.any())
            problem = f"Column {name!r} names no group in any row."
            self.rules.append(Rule(f"{name} has labels", name, known, problem, least=1, most=None))
        groups = {}
        for by in self.settings.by:
            groups[by] = reduce(Labels.crossed, (each[name.strip()] for name in by.split("+")))
            within("groups", len(groups[by].names), f"The intersection {by}")
        return groups

    def _test(self, used: Bools) -> Bools | None:
        if self.column("split") is None:
            return None
        side = cells.read_sides(self.column("split"))
        self._rule(
            "the split is train or test", "split", (side < 0) & used, "with neither train nor test"
        )
        return np.asarray(side == 1)

    def _students(self, responses: Responses, used: Bools) -> Responses:
        """The student is the `student` column, or else an id that repeats across items."""
        ordered = self.roles.reads_text or self.settings.holdout
        ids, student = (
            None if self.column(role) is None else cells.read_ids(self.column(role), ordered)
            for role in ("id", "student")
        )
        if ids is not None:
            key = ids.astype(np.int64) * len(responses.item.names) + responses.item.codes
            known = np.sort(key[used])
            repeated = np.isin(key, known[1:][known[1:] == known[:-1]]) & used
            advice = "If a student may answer twice, name that column with --column student=NAME."
            self._rule(
                "ids are unique", "id", repeated, "with an id that repeats within an item", advice
            )
        student = ids if student is None else student
        if student is not None and np.bincount(student).max() < 2:
            student = None
        named = ordered and ids is not None
        names = as_labels(pc.utf8_trim_whitespace(self.column("id")), ordered) if named else None
        return replace(responses, student=student, ids=names)

    def _answers(self, responses: Responses) -> Responses:
        if (text := self.column("text")) is None:
            return responses
        # However a file ends its lines, the scorer reads the same answer.
        text = pc.replace_substring_regex(text, r"\r\n?", "\n")
        lengths = pc.utf8_length(text).to_numpy()
        where = f"Row {self.table.origin.name(int(lengths.argmax()))}"
        within("characters in one answer", int(lengths.max()), where)
        return replace(
            responses,
            text=as_labels(text, ordered=True) if self.roles.reads_text else None,
            columns={"answer length": lengths.astype(float), **responses.columns},
        )
