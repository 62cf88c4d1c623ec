"""Gathering the evidence on one case, from the data and the scores."""

from dataclasses import replace

import numpy as np

from evenhand.data.arrays import Ints
from evenhand.gate import Counterfactual, Routing, ScoreShiftRegression
from evenhand.gate.baseline import EarlierCase, OldScores
from evenhand.gate.evidence import CaseKey, Evidence, Swaps
from evenhand.stats.sample import Sample

from .raters import declared, reliability
from .scoring import Scoring


def gather(
    scoring: Scoring, key: CaseKey, without: list[int] | None = None
) -> tuple[Evidence, Ints]:
    """The evidence and its rows, leaving out the items with these codes."""
    plan, data = scoring.plan, scoring.plan.responses
    scorer, kinds = plan.candidates[key.scorer], {type(each.audit) for each in plan.audits(key)}
    keep = ~np.isin(data.item.codes, without) if without else True
    rows = data.rows(key.item, key.by, data.audited & keep if without else None)
    sample = Sample.of(data, rows, key.by, *scoring.scores(scorer, key.training))

    swaps, given = None, scoring.predictions(scorer)
    if Counterfactual in kinds and given.origin is not None and given.swapped is not None:
        placed = [data.scales.place(scores, sample.item) for scores in given.swapped[rows].T]
        swaps = Swaps(given.origin[rows], np.column_stack(placed))

    routed = None
    if Routing in kinds and plan.routed:
        among = data.rows(key.item, key.by, plan.routed.among & keep)
        routed = Sample.of(data, among, key.by, plan.routed.rows * 1.0, data.human)
        routed = replace(routed, human=np.zeros(len(among)))  # one stratum for all human scores

    baseline: OldScores | EarlierCase | None = None
    if ScoreShiftRegression in kinds and plan.baseline:
        baseline = OldScores(scoring.scores(plan.baseline)[0][rows])
    elif ScoreShiftRegression in kinds and plan.earlier:
        baseline = plan.earlier.case(key)

    evidence = Evidence(
        key,
        sample,
        data.scale(key.item),
        data.scales.ends,
        plan.alpha(key),
        reliability(scoring, key, sample),
        declared(plan, key.item, "human_qwk"),
        swaps,
        routed,
        baseline,
    )
    return evidence, rows
