"""What is fixed before a scorer runs: the data, its splits, the cases and their alphas."""

import datetime
import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from evenhand.config.settings import Settings
from evenhand.data import exposure, splits
from evenhand.data.arrays import Bools
from evenhand.data.errors import InputError
from evenhand.data.labels import choose, main_pair
from evenhand.data.ledger import Ledger
from evenhand.data.responses import Responses
from evenhand.data.rounding import on_the_scale
from evenhand.data.splits import MIXED, Split
from evenhand.data_contracts.loading import Frames, Loaded, load
from evenhand.data_contracts.roles import Roles
from evenhand.data_contracts.split_contracts import check_splits, split_notes
from evenhand.gate import EarlyWarning
from evenhand.gate.alpha import case_alpha, look_share
from evenhand.gate.evidence import CaseKey
from evenhand.gate.policies import ALL_CASE_AUDITS, PolicyAudit, case_audits
from evenhand.gate.waivers import ANY_AUDIT
from evenhand.results import Document, Waiver
from evenhand.results.document import Note
from evenhand.scorers.protocol import Candidate
from evenhand.scorers.specs import candidate
from evenhand.stats.workload import refuse_too_large

from . import study_design
from .earlier import Earlier

OF_PERIODS = {"every", "date_order", "periods", "baseline_periods"}


@dataclass(frozen=True, repr=False)
class InMemory:
    """What a Python caller hands over, where the settings could only name a file or a module."""

    frames: Frames = field(default_factory=Frames)
    responses: Responses | None = None
    scorers: Mapping[str, object] = field(default_factory=dict)
    earlier: Document | None = None


class Plan:
    """Raises `InputError` for what cannot be run. `data` is None if a contract failed."""

    def __init__(self, settings: Settings, given: InMemory | None = None) -> None:
        given = given or InMemory()
        _check_source(settings, given)
        self.settings, self.by = settings, settings.by[0]
        names = settings.scorer or ["ngram" if settings.demo else "scores"]
        self.candidates = {n: candidate(n, settings, given.scorers.get(n)) for n in names}
        self.earlier: Earlier | None = None
        self.baseline: Candidate | None = None
        if what := settings.compare_with:
            if given.earlier or what.lower().endswith(".json") or Path(what).is_file():
                self.earlier = Earlier(given.earlier or Document.read(Path(what)), what)
            else:
                self.baseline = candidate(what, settings, given.scorers.get(what))
        self._check_settings()
        loaded = self._load(given)
        self.data, self.rows_read, self.footer = loaded.responses, loaded.rows, loaded.footer
        self.contracts, self.notes = list(loaded.contracts), list(loaded.notes)
        self.items: list[str | None] = []
        self._splits: dict[tuple[str, bool], list[Split]] = {}
        if self.data:
            whole = on_the_scale(self.data, settings.ties)
            self.ledger, self.data = Ledger(whole), self._narrow(whole)
            refuse_too_large(self.data)
            self.data = replace(self.data, withheld=exposure.withheld(self.data, self.scored))
            self.items = settings.chosen(self.data.items)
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
    def scored(self) -> list[Bools]:
        """The rows that each scorer has a score for, as far as is known before it runs."""
        data = self.responses
        return [
            ~np.isnan(data.machine[each.column]) if each.column else data.kept
            for each in self.scorers
        ]

    def _check_settings(self) -> None:
        settings, scorers = self.settings, self.candidates.values()
        if settings.study and not any(each.learns for each in scorers):
            raise InputError("--study needs a scorer that trains, such as --scorer=ngram.")
        given = settings.model_fields_set  # `power` sets the period aside, which is no mistake
        if "period" not in given and (keys := given & OF_PERIODS):
            raise InputError(f"{min(keys)} does nothing without --period, which names the dates.")
        if settings.item_columns and any(each.one_model for each in scorers):
            raise InputError("one_model cannot give one answer another score for each item column.")
        if (old := self.baseline) and any(
            new.name == old.name or (new.column and new.column == old.column) for new in scorers
        ):
            raise InputError(f"--compare-with names {old.name}, which is the scorer under audit.")
        known = dict.fromkeys(audit.name for audit in (*ALL_CASE_AUDITS, EarlyWarning()))
        for name in (name for waiver in settings.waivers for name in waiver.audit):
            if name not in (*known, ANY_AUDIT):
                raise InputError(f"A waiver names {name!r}, not one of: {', '.join(known)}.")

    def _load(self, given: InMemory) -> Loaded:
        if given.responses:
            return Loaded(given.responses, len(given.responses.human))
        columns = list(dict.fromkeys(each.column for each in self.scorers if each.column))
        reads_text = any(each.scorer for each in self.scorers)
        context = [*dict.fromkeys(name for each in self.scorers for name in each.columns)]
        return load(Roles(self.settings, columns, reads_text, context), given.frames)

    def _narrow(self, data: Responses) -> Responses:
        """Leave out what a model was trained on."""
        if self.settings.holdout and data.test is None:
            joint = any(each.one_model for each in self.scorers)
            data = splits.hold_out(data, self.by, self.settings.seed, joint)
        for scorer in self.scorers:
            if scorer.has_seen and data.text:
                ids = data.id_names(np.arange(len(data.human)))
                seen = scorer.has_seen([data.text.names[code] for code in data.text.codes], ids)
                seen, reason = seen & data.audited, f"{scorer.name} was trained on it"
                if 2 * (size := int(seen.sum())) > data.audited.sum():
                    message = f"{scorer.name} was trained on {size:,} of these responses, so "
                    message += "those were set aside. Audit it on responses that it has not seen."
                    self.notes.append(Note.of_doubt("trained on", message, size))
                data = data.set_aside(seen, reason)
        return data

    def _check_splits(self, data: Responses) -> None:
        learners = [scorer for scorer in self.scorers if scorer.learns]
        found = {each.one_model: self.splits(each, controls=False) for each in learners}
        if not learners and data.test is not None:
            found = {False: self._mixed(False)}
        if made := [split for each in found.values() for split in each]:
            self.contracts += check_splits(data, made, self.by, bool(learners))
            self.notes += split_notes(data, made, bool(learners))
        if not all(contract.passed for contract in self.contracts):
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
        sizes = np.bincount(labels.codes[data.rows(None)], minlength=len(labels.names))
        return main_pair(labels.names, sizes)

    def splits(self, scorer: Candidate, controls: bool = True) -> list[Split]:
        """The models that a scorer needs, with or without those of the study's controls."""
        if (key := (scorer.name, controls)) not in self._splits:
            self._splits[key] = self._with_controls(scorer) if controls else self._main(scorer)
        return self._splits[key]

    def _main(self, scorer: Candidate) -> list[Split]:
        if not scorer.learns:
            return splits.as_is(self.responses, self.items)
        made = self._mixed(scorer.one_model)
        if scorer is not self.baseline and (self.settings.study or self.settings.demo):
            for item in dict.fromkeys(split.item for split in made):
                folds = [split for split in made if split.item == item and split.training == MIXED]
                made += splits.alone(self.responses, self.by, folds)
        return made

    def _with_controls(self, scorer: Candidate) -> list[Split]:
        settings, made = self.settings, list(self.splits(scorer, controls=False))
        if scorer.name in self.studied and settings.experiment.controls and self.pair:
            for repeat in range(settings.experiment.seeds):
                folds = self._mixed(scorer.one_model, repeat)
                made += folds if repeat else []
                if scorer.bound and not scorer.fair:
                    made += [replace(s, training=study_design.FAIR, fair=True) for s in folds]
                made += study_design.controls(self.responses, self.by, self.pair, folds, settings)
        return made

    @property
    def studied(self) -> list[str]:
        """The scorers that get a study."""
        return [
            name for name, each in self.candidates.items() if self.settings.study and each.learns
        ]

    @cached_property
    def keys(self) -> list[CaseKey]:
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
                keys += [CaseKey(i, scorer.name, training, by) for by in bys for i in items + whole]
        return keys

    @cached_property
    def ids(self) -> dict[CaseKey, str]:
        """Each case's name in pytest and in the report. Of two that are alike, one is numbered."""
        found, taken = {}, set[str]()
        for key in self.keys:
            names = (key.id if n == 1 else f"{key.id}-{n}" for n in itertools.count(1))
            found[key] = next(name for name in names if name not in taken)
            taken.add(found[key])
        return found

    def alpha(self, key: CaseKey) -> float:
        """A case's share of the false alarms, which the whole file fixes."""
        data = self.responses
        alpha = case_alpha(len(data.items), len(self.settings.by), key.item is None)
        # Over time, half of each look's goes to all periods together and half to the latest.
        return alpha * look_share(len(data.period.names)) / 2 if data.period else alpha

    def gated(self, key: CaseKey) -> bool:
        """A model trained on one group is an experiment, and no candidate for release."""
        return key.training in (None, MIXED) or self.settings.experiment.gate

    def audits(self, key: CaseKey) -> list[PolicyAudit]:
        """A case's audits, at their default limits."""
        policies = tuple(self.settings.policy)
        if key.training not in (None, MIXED):
            return case_audits(policies)
        swapped = self.candidates[key.scorer].counterfactual and key.by == self.by
        compared = bool(self.settings.compare_with)
        routed, watched = self.settings.routing is not None, bool(self.settings.period)
        return case_audits(policies, swapped, routed, compared, watched)

    @cached_property
    def waivers(self) -> list[Waiver]:
        """The config's, as they stand today."""
        today = datetime.date.today()
        return [Waiver(**vars(w), expired=w.expires < today) for w in self.settings.waivers]


def _check_source(settings: Settings, given: InMemory) -> None:
    has_data = bool(settings.data) or given.frames.data is not None or given.responses is not None
    if not has_data and not settings.demo:
        raise InputError("There is no data to audit. Name a file with --data, or in evenhand.toml.")
    if has_data and settings.demo:
        raise InputError("The demo has data of its own. To audit a file, use evenhand audit.")
    if (private := settings.private_rows) and private.resolve().is_relative_to(
        settings.report_dir.resolve()
    ):
        raise InputError(
            f"The reports in {settings.report_dir} are made to be shared, so private rows cannot "
            "go there. Give --private-rows a folder outside it."
        )
    if settings.plant_bias and not settings.demo:
        raise InputError("--plant-bias works on the synthetic demo data alone.")
