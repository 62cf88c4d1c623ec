"""`--period`: one scorer over time, from all its scores and from those that humans rated too."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from evenhand.data.arrays import Bools, Floats, Ints, tabulate
from evenhand.data.bounds import JUDGED, SHOWN, TESTED
from evenhand.data.splits import MIXED
from evenhand.gate import Agreement, Coverage, EarlyWarning, Routing, ScoreShift, watching
from evenhand.gate.alpha import FALSE_ALARMS, look_share
from evenhand.gate.evidence import CaseKey, Evidence
from evenhand.gate.waivers import covering
from evenhand.results.periods import Monitoring, PeriodRow, Signal, Warned
from evenhand.scorers.protocol import Candidate
from evenhand.stats.drift import Series
from evenhand.stats.gaps import Z95
from evenhand.stats.sample import Sample
from evenhand.stats.selection import Selection, selection

from .evidence import gather
from .scoring import Scoring

UNWATCHED_FROM = 100  # later responses, with which a group or item that has no baseline is named
SIGNAL_SHARES: dict[Signal, float] = {"score": 0.8, "unscored": 0.1, "routed": 0.1}  # of the alpha


class Monitor:
    """A scorer that has to be run is run only on the responses that humans rated."""

    def __init__(self, scoring: Scoring, scorer: Candidate, audit: EarlyWarning) -> None:
        self.scoring, self.scorer, self.audit, self.plan = scoring, scorer, audit, scoring.plan
        self.data = data = scoring.plan.responses
        assert data.period is not None
        self.period, self.raw = data.period, scoring.scores(scorer)[1]
        chosen = np.array([item in self.plan.items for item in data.items])[data.item.codes]
        self.routed = chosen & self.plan.ledger.routed
        self.asked = chosen & (data.audited | self.plan.ledger.unrated & bool(scorer.column))
        self.scored = self.asked & ~np.isnan(self.raw)
        self.baseline = max(min(self.plan.settings.baseline_periods, len(self.period.names) - 1), 1)
        self.evidence = cache(self._evidence)

    def _evidence(self, item: str | None, by: str) -> Evidence:
        key = CaseKey(item, self.scorer.name, MIXED if self.scorer.learns else None, by)
        others = [at for at, name in enumerate(self.data.items) if name not in self.plan.items]
        return gather(self.scoring, key, others)[0]

    def _cells(self, by: str, rows: Bools | Ints) -> tuple[Ints, ...]:
        return tuple(x.codes[rows] for x in (self.period, self.data.item, self.data.groups[by]))

    def _shape(self, by: str) -> tuple[int, ...]:
        return tuple(len(x.names) for x in (self.period, self.data.item, self.data.groups[by]))

    def _series(
        self, by: str, rows: Bools, values: Floats | Bools, students: Floats | None = None
    ) -> Series:
        """Of scores, which have their `students`, or of whether something happened."""
        cells, own, inflation = self._cells(by, rows), values[rows].astype(float), 1.0
        if self.data.student is not None and own.any():  # one student's responses of one period
            cell = np.ravel_multi_index(cells, self._shape(by))
            residual = own - (np.bincount(cell, own) / np.maximum(np.bincount(cell), 1))[cell]
            student = self.data.student[rows].astype(np.int64) * len(self.period.names) + cells[0]
            sample = Sample(("",), 0 * cell, cells[1], own, own, own, student)
            inflation = sample.design_effect(residual)
        totals, in_sds = Series.running(cells, self._shape(by), own), students is not None
        each_once = self.data.identified and self.data.student is None
        return Series(totals, self.baseline, in_sds, inflation, None if each_once else students)

    def _students(self, by: str) -> Floats:
        """Of the scored responses: period × (all items, then each item) × group."""
        (period, item, group), shape = self._cells(by, self.scored), self._shape(by)
        if (student := self.data.student) is None:
            each = tabulate((period, item, group), shape)
            # Without ids, all items may have the same students.
            together = each.sum(1) if self.data.identified else each.max(1)
            return np.column_stack([together[:, None], each])

        def counted(items: Ints) -> Floats:
            cell, size = np.ravel_multi_index((period, items, group), shape), int(student.max()) + 1
            cell = np.sort(cell * size + student[self.scored])
            cell = cell[np.diff(cell, prepend=-1) > 0] // size  # quicker than np.unique
            return tabulate(np.unravel_index(cell, shape), shape)

        return np.column_stack([counted(0 * item)[:, :1], counted(item)])

    def _signals(self, by: str) -> dict[Signal, Series]:
        sizes = (students := self._students(by))[:, 0]
        # Subtracting a group's other periods would give the scores of these few students.
        exposed = (sizes > 0) & (sizes < TESTED) & (sizes >= SHOWN).any(0)
        rows = self.scored & ~exposed[self.period.codes, self.data.groups[by].codes]
        return {
            "score": self._series(by, rows, self.raw, students),
            "unscored": self._series(by, self.asked, ~self.scored),
            "routed": self._series(by, self.asked | self.routed, self.routed),
        }

    def _warning(self, by: str, item: str | None, move: watching.Move) -> Warned:
        """With what the human ratings since it began have to say."""
        group = self.data.groups[by].names[move.group]
        since = self.evidence(item, by).during(move.start, whole=True).at(FALSE_ALARMS)
        limits = self.plan.settings.limits_of(item)
        more = {"score": Agreement(), "unscored": Coverage(), "routed": Routing()}[move.signal]
        shift = ScoreShift().under(limits)
        findings = [audit.judge(since, "default") for audit in (shift, more.under(limits))]
        own = shift.true_shifts(since).get(group)
        # Other groups that are not cleared say nothing of this one.
        findings = findings[findings[0].verdict != "fail" :]
        return watching.warning(
            move, (by, group, item), self.period.names[move.start], findings, own
        )

    def _warnings(self, by: str, signals: dict[Signal, Series]) -> Iterator[Warned]:
        alpha = FALSE_ALARMS * look_share(len(self.period.names)) / len(self.plan.settings.by)
        for signal, series in signals.items():
            limit = self.audit.scores if signal == "score" else self.audit.rates
            given = series, limit, alpha * SIGNAL_SHARES[signal], not self.plan.settings.item
            for move in watching.moves(signal, *given):
                item = None if move.item is None else self.data.items[move.item]
                key = CaseKey(item, self.scorer.name, None, by)
                if not covering(self.plan.waivers, key, self.audit.name):
                    yield self._warning(by, item, move)

    def _unwatched(self, signals: dict[str, dict[Signal, Series]]) -> Iterator[str]:
        """The groups and items that have enough responses only after the first periods."""
        for by, own in signals.items():
            series = own["score"]
            sizes = np.array([series.between(0, series.ends)[0], series.totals[0, -1]])
            for labels, axis in ((self.data.groups[by], 1), (self.data.item, 2)):
                first, whole = sizes.sum(axis)
                new = np.flatnonzero((first < JUDGED) & (whole - first >= UNWATCHED_FROM))
                yield from (labels.names[code] for code in new.tolist())

    def _rows(
        self, by: str, signals: dict[Signal, Series], warned: list[Warned]
    ) -> Iterator[PeriodRow]:
        names, audit = self.data.groups[by].names, ScoreShift().under(self.plan.settings.limits)
        sizes, rated = (
            tabulate(self._cells(by, rows), self._shape(by))
            for rows in (self.asked | self.routed, self.asked & self.data.audited)
        )
        starts = {w.group: self.period.names.index(w.since) for w in warned[::-1] if w.by == by}
        for at, period in enumerate(self.period.names):
            shifts = audit.true_shifts(self.evidence(None, by).during(at, at + 1))
            drift, se = (each[0] for each in signals["score"].drift(at, at + 1))
            rates = {key: signals[key].means(at, at + 1) for key in ("unscored", "routed")}
            for code in np.flatnonzero(sizes[at].sum(0)).tolist():
                shown, own = sizes[at, :, code].sum() >= SHOWN, shifts.get(names[code])
                known, half = shown and not np.isnan(drift[code]), Z95 * se[code]
                yield PeriodRow(
                    by=by,
                    group=names[code],
                    period=period,
                    responses=int(sizes[at, :, code].sum()),
                    rated=int(rated[at, :, code].sum()),
                    drift=drift[code] if known else None,
                    drift_interval=(drift[code] - half, drift[code] + half) if known else None,
                    **{key: each[code] if shown else None for key, each in rates.items()},
                    true_shift=own.estimate if own else None,
                    true_shift_range=own.range if own else None,
                    true_shift_interval=own.interval if own else None,
                    warned=at >= starts.get(names[code], np.inf),
                )

    def _selections(self) -> list[Selection]:
        data, rows = self.data, self.scored
        if min((rated := data.audited[rows]).sum(), (~rated).sum()) < JUDGED:
            return []
        placed = data.scales.place(raw := self.raw[rows], data.item.codes[rows])
        weight = np.ones(rated.sum()) if data.weight is None else data.weight[rows][rated]
        by = (*data.groups.values(), data.item)
        return [selection(g.codes[rows], placed, raw, rated, weight) for g in by]

    def monitoring(self) -> Monitoring:
        """All of it."""
        signals = {by: self._signals(by) for by in self.plan.settings.by}
        warned = [each for by, own in signals.items() for each in self._warnings(by, own)]
        state, message = watching.selected(self._selections(), self.data.weight is not None)
        return Monitoring(
            scorer=self.scorer.name,
            periods=[*self.period.names],
            baseline=self.baseline,
            rows=[row for by, own in signals.items() for row in self._rows(by, own, warned)],
            warnings=warned,
            unwatched=[*filter(None, dict.fromkeys(self._unwatched(signals)))],
            selection=state,
            selection_message=message,
        )
