"""What is fixed before a scorer runs: the data, its splits, the cases and their alphas."""

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from . import parts, splits
from .arrays import Bools
from .earlier import Earlier
from .errors import InputError
from .gate import regression
from .gate.case import AUDITS, Key
from .gate.describe import main_pair
from .gate.rules import budget
from .gate.waivers import ANY_AUDIT
from .labels import choose
from .predictions import as_is
from .responses import MACHINE_CODE, ROUTED, Contract, Responses
from .scoring import Candidate, digest
from .settings import Settings
from .splits import MIXED, Split
from .study import design

ALL_AUDITS = (
    *dict.fromkeys(name for names in AUDITS.values() for name in names),
    *("coverage", "counterfactual", "routing", *regression.AUDITS),
)


class Routed(NamedTuple):
    """The rows that were kept from the machine, and all the rows that could have been."""

    rows: Bools
    among: Bools


class Plan:
    """Raises `InputError` for what cannot be run. `data` is None if a contract failed."""

    def __init__(self, settings: Settings) -> None:
        if not settings.data and not settings.demo:
            raise InputError(
                "There is no data to audit. Name a file with --data, or in evenhand.toml."
            )
        if settings.data and settings.demo:
            raise InputError("The demo has data of its own. To audit a file, use evenhand audit.")
        if settings.plant_bias and not settings.demo:
            raise InputError("--plant-bias works on the synthetic demo data alone.")
        self.settings, self.by = settings, settings.by[0]
        names = settings.scorer or ["ngram" if settings.demo else "scores"]
        self.candidates = {name: parts.candidate(name, settings) for name in names}
        self.earlier: Earlier | None = None
        self.baseline: Candidate | None = None
        if (what := settings.compare_with) and (
            what.lower().endswith(".json") or Path(what).is_file()
        ):
            self.earlier = Earlier.read(Path(what))
        elif what:
            self.baseline = parts.candidate(what, settings)
        self._check_settings()
        self.data, self.contracts, self.rows_read = parts.load(settings, self.scorers)
        self.items: list[str | None] = []
        self.split_contracts: list[Contract] = []
        self.routed: Routed | None = None
        if self.data:
            self.routed = self._routing(self.data)
            self.data = self._narrow(self.data)
            named = [choose(name, self.data.item.names, "item") for name in settings.item]
            self.items = [item for item in self.data.items if item in named or not named]
            self._check_splits(self.data)

    @property
    def scorers(self) -> list[Candidate]:
        """The candidates, and the scorer that they are compared with."""
        return [*self.candidates.values(), *filter(None, [self.baseline])]

    @property
    def responses(self) -> Responses:
        """The data, for code that runs only once the contracts have passed."""
        assert self.data is not None
        return self.data

    @property
    def rows(self) -> dict[str, Any]:
        """How many rows were read, audited and set aside."""
        if self.data:
            return self.data.accounts(self.items)
        aside = {"the data failed its contracts": self.rows_read} if self.rows_read else {}
        return {"read": self.rows_read, "audited": 0, "set_aside": aside}

    def _check_settings(self) -> None:
        settings, scorers = self.settings, self.candidates.values()
        if settings.study and not any(each.learns for each in scorers):
            raise InputError("--study needs a scorer that trains, such as --scorer=ngram.")
        if settings.item_columns and any(each.one_model for each in scorers):
            raise InputError("one_model cannot give one answer another score for each item column.")
        if (old := self.baseline) and any(
            new.name == old.name or (new.column and new.column == old.column) for new in scorers
        ):
            raise InputError(f"--compare-with names {old.name}, which is the scorer under audit.")
        for name in (name for waiver in settings.waivers for name in waiver.audit):
            if name not in (*ALL_AUDITS, ANY_AUDIT):
                raise InputError(f"A waiver names {name!r}, not one of: {', '.join(ALL_AUDITS)}.")

    def _narrow(self, data: Responses) -> Responses:
        """Leave out what a model was trained on."""
        if self.settings.holdout and data.test is None:
            joint = any(each.one_model for each in self.scorers)
            data = splits.hold_out(data, self.by, self.settings.seed, joint)
        for scorer in self.scorers:
            if scorer.has_seen and data.text:
                ids = data.id_names(np.arange(len(data.human)))
                seen = scorer.has_seen([data.text.names[code] for code in data.text.codes], ids)
                data = data.set_aside(seen & data.audited, f"{scorer.name} was trained on it")
        return data

    def _check_splits(self, data: Responses) -> None:
        learners = [scorer for scorer in self.scorers if scorer.learns]
        found = {each.one_model: self.splits(each, controls=False) for each in learners}
        if not learners and data.test is not None:
            found = {False: self._mixed(False)}
        if made := [split for each in found.values() for split in each]:
            self.split_contracts = parts.check_splits(data, made, self.by, bool(learners))
        if not all(contract.passed for contract in self.split_contracts):
            self.data = None

    def _mixed(self, joint: bool, repeat: int = 0) -> list[Split]:
        settings = self.settings
        return [
            split
            for item in ([None] if joint else self.items)
            for split in splits.mixed(
                self.responses, item, joint, self.by, settings.folds, settings.seed, repeat
            )
        ]

    @cached_property
    def pair(self) -> tuple[int, int] | None:
        """The two groups that the paper's tests and the study contrast."""
        data, labels = self.responses, self.responses.groups[self.by]
        if chosen := self.settings.experiment.groups:
            first, second = (labels.names.index(choose(n, labels.names, "group")) for n in chosen)
            return first, second
        sizes = np.bincount(labels.codes[data.rows(None, self.by)], minlength=len(labels.names))
        return main_pair(labels.names, sizes)

    def splits(self, scorer: Candidate, controls: bool = True) -> list[Split]:
        """The models that a scorer needs."""
        settings, data = self.settings, self.responses
        if not scorer.learns:
            return as_is(data, self.items)
        made = self._mixed(scorer.one_model)
        if scorer is self.baseline or not (settings.study or settings.demo):
            return made
        for item in dict.fromkeys(split.item for split in made):
            folds = [split for split in made if split.item == item and split.training == MIXED]
            made += splits.alone(data, self.by, folds)
        if controls and settings.study and settings.experiment.controls and self.pair:
            for repeat in range(settings.experiment.seeds):
                folds = self._mixed(scorer.one_model, repeat)
                made += folds if repeat else []
                made += design.controls(data, self.by, self.pair, folds, settings)
        return made

    @cached_property
    def keys(self) -> list[Key]:
        """The cases. `--item` leaves the pooled ones out."""
        if self.data is None:
            return []
        pooled = len(self.data.items) > 1 and not self.settings.item
        keys = []
        for scorer in self.candidates.values():
            made = self.splits(scorer, controls=False) if scorer.learns else []
            has = {(split.item, split.training) for split in made}
            for training in dict.fromkeys(split.training for split in made) or [None]:
                items = [
                    i for i in self.items if not made or {(i, training), (None, training)} & has
                ]
                whole = [None] if pooled and len(items) == len(self.items) else []
                bys = self.settings.by if training in (None, MIXED) else [self.by]
                keys += [
                    Key(item, scorer.name, training, by) for by in bys for item in items + whole
                ]
        return keys

    def alpha(self, key: Key) -> float:
        """A case's share of the false alarms, which the whole file fixes."""
        each, pooled = budget(len(self.responses.items), len(self.settings.by))
        return pooled if key.item is None else each

    def gated(self, key: Key) -> bool:
        """A model trained on one group is an experiment, and no candidate for release."""
        return key.training in (None, MIXED) or self.settings.experiment.gate

    def _routing(self, data: Responses) -> Routed | None:
        """None if the config provides for no routing. Only a file's own split narrows it."""
        routed = data.aside_for(ROUTED, MACHINE_CODE)
        among = (data.kept | routed) & (True if data.test is None else data.test)
        return Routed(routed, among) if self.settings.routing or routed.any() else None

    def audits(self, key: Key) -> list[str]:
        """The names of a case's audits."""
        names = [name for policy in self.settings.policy for name in AUDITS[policy]] + ["coverage"]
        if key.training in (None, MIXED):
            swaps = self.candidates[key.scorer].counterfactual and key.by == self.by
            names += ["counterfactual"] * swaps + ["routing"] * (self.routed is not None)
            names += regression.AUDITS * bool(self.settings.compare_with)
        return names

    @cached_property
    def data_digest(self) -> str:
        """Identifies the audited rows' items, groups and human scores, in any order."""
        data = self.responses
        pieces = []
        for by, labels in data.groups.items():
            for item in data.items:
                rows = data.rows(item, by)
                cells = np.unique(data.human[rows] + 1e7 * labels.codes[rows], return_counts=True)
                pieces += [item, labels.names, *cells]
        return digest(*pieces)
