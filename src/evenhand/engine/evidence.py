"""Gathering the evidence on one case, from the data and the scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evenhand.data.arrays import Ints
from evenhand.gate import Counterfactual, Routing, ScoreShiftRegression
from evenhand.gate.baseline import EarlierCase, OldScores
from evenhand.gate.evidence import CaseKey, Evidence, Swaps
from evenhand.stats.sample import Sample

from .raters import reliability
from .scoring import Scoring


def gather(
    scoring: Scoring, key: CaseKey, without: Sequence[int] = (), withhold: bool = True
) -> tuple[Evidence, Ints]:
    """The evidence and its rows, leaving out the items with these codes."""
    plan, scorer = scoring.plan, scoring.plan.candidates[key.scorer]
    data, ledger = scoring.responses(scorer), plan.ledger
    kinds = {type(each.audit) for each in plan.audits(key)}

    def of_the_case(rows: Ints) -> Ints:
        return rows[~np.isin(data.item.codes[rows], without)] if without else rows

    audited = of_the_case(data.among(key.item, data.audited))
    unrated = of_the_case(data.among(key.item, ledger.unrated))
    rows = of_the_case(data.rows(key.item)) if withhold and data.withheld is not None else audited
    unweighted = data if data.weight is None else replace(data, weight=None)  # for all responses
    placed, raw = scoring.scores(scorer, key.training)
    sample, whole = Sample.of(data, rows, key.by, placed, raw), None
    if len(rows) < len(audited) + len(unrated):
        whole = Sample.of(unweighted, np.r_[audited, unrated], key.by, raw, raw)
    never_rated = [g for g in ledger.never_rated(key.by) if whole and whole.responses[g]]

    swaps, given = None, scoring.predictions(scorer)
    if Counterfactual in kinds and given.origin is not None and given.swapped is not None:
        both = [data.scales.place(scores, sample.item) for scores in given.swapped[rows].T]
        subjects = (who for at in np.unique(sample.item) for who in given.left_alone.get(at, ()))
        swaps = Swaps(given.origin[rows], np.column_stack(both), [*dict.fromkeys(subjects)])

    routed = None
    if Routing in kinds:
        among = of_the_case(data.among(key.item, ledger.routable))
        routed = Sample.of(unweighted, among, key.by, ledger.routed, data.human)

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
        plan.settings.declared("human_qwk", key.item, plan.responses.items),
        swaps,
        routed,
        baseline,
        whole,
        [sample.names[code] for code in never_rated],
        data.period.names if data.period else (),
    )
    return evidence, rows
