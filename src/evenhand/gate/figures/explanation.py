"""Where a case's gap sits."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from evenhand.data.arrays import quotient
from evenhand.results import Finding
from evenhand.results.cases import ColumnShare, Explanation, LevelShare, TrueShift
from evenhand.stats.decomposition import by_level, held_equal

from .. import wording
from ..evidence import Evidence
from ..withholding import shown_pair


def explanation(
    evidence: Evidence,
    findings: Sequence[Finding],
    shifts: Mapping[str, TrueShift],
    columns: Mapping[str, Any],
) -> Explanation | None:
    """For the groups that failed, or one that is not cleared, or else the two main ones.

    `columns` has a cell for each response.
    """
    sample, contrasts = evidence.scored, evidence.contrasts
    if (pair := shown_pair(sample)) is None:
        return None
    failed = (f.groups for f in findings if f.verdict == "fail" and f.estimate is not None)
    main = (sample.names[pair[0]], sample.names[pair[1]])
    doubtful = (
        contrasts.names[contrasts.against_the_rest[name][0]]
        for name, own in sorted(shifts.items(), key=lambda each: -each[1].cost)
        if own.required and own.range and not own.cleared
    )
    groups = next((each for each in (*failed, *doubtful) if each and each in contrasts.names), main)
    at, has_score = contrasts.names.index(groups), ~np.isnan(evidence.sample.machine)
    sides = contrasts.first[at], contrasts.second[at]
    found = by_level(sample, contrasts.mix(np.array(sides)))
    parts = zip(evidence.vocabulary.levels, *(x.tolist() for x in found), strict=True)
    levels = [
        LevelShare(level=name, part=part, marked_down=down, marked_up=up)
        for name, part, down, up in parts
    ]
    gap = sum(np.nan if level.part is None else level.part for level in levels)
    shares = []
    for name, values in columns.items():
        left, difference = held_equal(sample, sides, values[has_score])
        share = 1 - quotient(left, round(gap, 9))
        shares.append(ColumnShare(column=name, gap_left=left, share=share, difference=difference))
    summary = wording.explanation(groups, levels, shares)
    return Explanation(groups=groups, gap=gap, summary=summary, levels=levels, columns=shares)
