"""What `--compare-with` compares a case with: another scorer's scores, or an earlier report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from evenhand.data.arrays import Floats
from evenhand.data.bounds import SHOWN
from evenhand.results import Case
from evenhand.stats.changes import Change, Counts, Qwk, QwkChange, paired_change, unpaired_change
from evenhand.stats.contrasts import Contrasts
from evenhand.stats.gaps import critical
from evenhand.stats.measures import audit_measures
from evenhand.stats.reliability import UNKNOWN, Reliability
from evenhand.stats.sample import Sample


class Incomparable(NamedTuple):
    """Why there is no change to judge, and whether that keeps the case from passing."""

    reason: str
    required: bool = True


Outcome = Change | Incomparable


@dataclass(frozen=True, repr=False)
class OldScores:
    """Another scorer's score for each of the case's responses."""

    scores: Floats

    def change(self, sample: Sample, reliability: Reliability) -> Outcome:
        """On the responses that both scored."""
        both = ~np.isnan(self.scores) & ~np.isnan(sample.machine)
        new = sample.take(both)
        if not (contrasts := Contrasts.among(new)):
            return Incomparable("There are not two groups with scores from both scorers.")
        return paired_change(new, self.scores[both], contrasts, reliability)


def _counts(case: Case, group: str, levels: Floats) -> Floats:
    """A group's stored table, laid out on these levels."""
    table, at = np.zeros((len(levels), len(levels))), np.searchsorted(levels, case.levels)
    human, machine, number = np.array(case.tables[group].counts).T
    table[at[human.astype(int)], at[machine.astype(int)]] = number
    return table


@dataclass(frozen=True, repr=False)
class EarlierCase:
    """The same case in an earlier report, if it is there, and the items' cases that it pooled."""

    case: Case | None
    items: Sequence[Case] = ()

    def change(self, sample: Sample, reliability: Reliability) -> Outcome:
        """For the groups that can be shown in both runs."""
        old, sample = self.case, sample.scored
        if old is None or len(old.tables) < 2:
            return Incomparable("The earlier report has no figures for this case.", required=False)
        students = sample.fewest * np.array([name in old.tables for name in sample.names])
        if not (contrasts := Contrasts.of(sample.names, students, SHOWN)):
            return Incomparable("The two runs do not share two groups of 10 or more.")
        levels = np.union1d(sample.levels, old.levels)
        was, now = np.zeros((2, len(students), 1, len(levels), len(levels)))
        at = np.searchsorted(levels, sample.levels)
        for code in np.flatnonzero(students >= SHOWN):
            was[code, 0] = _counts(old, sample.names[code], levels)
            now[code, 0][np.ix_(at, at)] = sample.tables[code]
        measures = audit_measures(tuple(sample.levels))
        effect = float(sample.design_effects(sample.counts, measures, sample.cells).max())
        # The stored tables are summed over items, and a reliability is one within items.
        one_item = not self.items and len(sample.unit) == 1
        tables = Counts(was, old.design_effect), Counts(now, effect)
        change = unpaired_change(*tables, levels, contrasts, reliability if one_item else UNKNOWN)
        if one_item:
            return change
        qwk = sample.agreement.qwk
        current = Qwk.of(qwk, sample.design_effect(qwk.influence[sample.cells]))
        return replace(change, qwk=QwkChange.unpaired(self._pooled_qwk(old), current))

    def _pooled_qwk(self, old: Case) -> Qwk:
        """The earlier QWK within items, which a table that is summed over items cannot give."""
        checks = (c for audit in old.audits if audit.name == "agreement" for c in audit.checks)
        for check in checks:
            low = check.interval and check.interval[0]
            if check.measure == "qwk" and not (check.estimate is None or low is None):
                z = critical(1 - (check.confidence or 0.95))
                return Qwk(check.estimate, (check.estimate - low) / z)
        levels = np.array(old.levels)
        items = [
            np.sum([_counts(item, group, levels) for group in item.tables], axis=0)
            for item in self.items or [old]
            if item.tables
        ]
        if not items:
            return Qwk(np.nan, np.nan)
        return Qwk.of_counts(np.array(items), levels, old.design_effect)
