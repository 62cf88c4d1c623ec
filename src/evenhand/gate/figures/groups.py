"""The paper's metrics of one case, and each group's own table and standing."""

from collections.abc import Mapping, Sequence

import numpy as np

from evenhand.data.arrays import Floats
from evenhand.results.cases import Cell, GroupShift, GroupTable, HumanReliability, PaperMetrics
from evenhand.stats import metrics
from evenhand.stats.measures import bands
from evenhand.stats.null_model import NullModel
from evenhand.stats.sample import Sample

from ..evidence import Evidence
from ..withholding import shown_comparisons, shown_groups, shown_pair, shows_totals


def paper_metrics(sample: Sample) -> PaperMetrics:
    """The eight metrics. The gaps are those of the main pair of groups."""
    found: dict[str, float | None] = dict.fromkeys(PaperMetrics.model_fields)
    if shows_totals(sample):
        found |= metrics.quality(sample.totals.sum(0), sample.levels, sample.qwk())
    if pair := shown_pair(sample):
        found |= metrics.disparity(sample.tables[pair[0]], sample.tables[pair[1]], sample.levels)
    return PaperMetrics(**found)


def cells(table: Floats) -> list[Cell]:
    """Those that are not empty: the human level's index, the machine's, and how many."""
    sizes = table[table > 0]
    sizes = sizes if (sizes % 1).any() else sizes.astype(int)
    return [*zip(*(each.tolist() for each in (*np.nonzero(table), sizes)), strict=True)]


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
        found[sample.names[code]] = GroupTable(
            **metrics.quality(table, sample.levels, sample.qwk(code)),
            tpr=tpr[code].tolist(),
            fpr=fpr[code].tolist(),
            counts=cells(table),
        )
    return found


def group_shifts(
    evidence: Evidence, detectable: Sequence[Mapping[str, float]]
) -> dict[str, GroupShift]:
    """Each group's shift at equal human score, and the least that any of the audits would catch."""
    gaps, shown = evidence.gaps["shift"].estimate[:, 0], shown_comparisons(evidence.contrasts)
    return {
        name: GroupShift(
            shift=sign * gaps[at],
            detectable=min((each[name] for each in detectable if name in each), default=None),
        )
        for name, (at, sign) in evidence.contrasts.against_the_rest.items()
        if shown[at] and not np.isnan(gaps[at])
    }


def human_reliability(null: NullModel) -> HumanReliability:
    """Where it comes from, and what the data allows."""
    (low, likeliest, high), known = null.reliabilities, null.reliability
    return HumanReliability(
        source=known.source,
        estimate=None if null.is_range else likeliest,
        interval=(low, high),
        rated_twice=known.pairs,
    )
