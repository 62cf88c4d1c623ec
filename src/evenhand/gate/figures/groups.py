"""The paper's metrics of one case, and each group's own table and standing."""

import numpy as np

from evenhand.results.cases import GroupShift, GroupTable, PaperMetrics
from evenhand.stats import metrics
from evenhand.stats.contrasts import REST, Contrasts
from evenhand.stats.measures import bands
from evenhand.stats.sample import Sample

from ..rules import Rule
from ..withholding import shown_comparisons, shown_groups, shown_pair, shows_totals


def paper_metrics(sample: Sample) -> PaperMetrics:
    """The eight metrics. The gaps are those of the main pair of groups."""
    found: dict[str, float | None] = dict.fromkeys(PaperMetrics.model_fields)
    if shows_totals(sample):
        found |= metrics.quality(sample.tables.sum(0), sample.levels, sample.qwk())
    if pair := shown_pair(sample):
        found |= metrics.disparity(sample.tables[pair[0]], sample.tables[pair[1]], sample.levels)
    return PaperMetrics(**found)


def group_tables(sample: Sample) -> dict[str, GroupTable]:
    """Each group's counts, and its own figures."""
    if not (groups := shown_groups(sample)):
        return {}
    band = bands(sample.levels)
    member = np.eye(band[-1] + 1)[:, band]
    tpr, fpr = metrics.rates(member @ sample.tables @ member.T)
    found = {}
    for code in groups:
        table = sample.tables[code]
        cells = np.column_stack([*np.nonzero(table), table[table > 0].astype(int)])
        found[sample.names[code]] = GroupTable(
            **metrics.quality(table, sample.levels, sample.qwk(code)),
            tpr=tpr[code].tolist(),
            fpr=fpr[code].tolist(),
            counts=cells.tolist(),
        )
    return found


def group_shifts(shift: Rule, contrasts: Contrasts) -> dict[str, GroupShift]:
    """Each group's score shift against the others, and the smallest that would have shown."""
    found = {}
    for at in np.flatnonzero(shown_comparisons(contrasts) & ~np.isnan(shift.gaps.estimate[:, 0])):
        names, gap = contrasts.names[at], shift.gaps.estimate[at, 0]
        sides = names if len(contrasts) == 1 else names[:1] * (names[1] == REST)
        for name, sign in zip(sides, (1, -1), strict=False):
            found[name] = GroupShift(shift=sign * gap, detectable=shift.detectable[at, 0])
    return found
