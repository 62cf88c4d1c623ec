"""What is known of a case's raters: from second ratings, or else from the config."""

from typing import Literal

import numpy as np

from evenhand.gate.evidence import CaseKey
from evenhand.stats.reliability import ENOUGH_PAIRS, Raters, Reliability, borrowing, measured
from evenhand.stats.sample import Sample

from .plan import Plan
from .scoring import Scoring


def declared(
    plan: Plan, item: str | None, key: Literal["reliability", "human_qwk"]
) -> float | None:
    """The item's own, or the config's. Without that, the pooled case has the mean of the items'."""
    settings = plan.settings
    for value in (getattr(settings.of_item(item), key), getattr(settings, key)):
        if value is not None:
            return float(value)
    if item is not None or not settings.items:
        return None
    each = [getattr(settings.of_item(name), key) for name in plan.responses.items]
    return None if None in each else float(np.mean(each))


def _of_all_items(scoring: Scoring, key: CaseKey) -> Raters:
    """A scorer that has to be run is left out, so that `--item` need not run it on the others."""
    data, scorer = scoring.plan.responses, scoring.plan.candidates[key.scorer]

    def measure() -> Raters:
        scores = scoring.scores(scorer)[0] if scorer.column else data.human
        sample = Sample.of(data, data.rows(None), key.by, scores, scores).scored
        return measured(sample, with_machine=bool(scorer.column))

    return scoring.raters.get((scorer.column, key.by), measure)


def reliability(scoring: Scoring, key: CaseKey, sample: Sample) -> Reliability:
    """From the case's own second ratings and, where those are few, from the other items' too."""
    plan, found = scoring.plan, measured(sample.scored).reliability
    others = key.item is not None and len(plan.responses.items) > 1
    if others and sample.ratings is not None and found.pairs < ENOUGH_PAIRS:
        found = borrowing(found, _of_all_items(scoring, key))
    if found.source != "range":
        return found
    value = declared(plan, key.item, "reliability") or declared(plan, key.item, "human_qwk")
    return Reliability("declared", value, pairs=found.pairs) if value else found
