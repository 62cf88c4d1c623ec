"""What is known of a case's raters: from second ratings, or else from the config."""

from evenhand.gate.evidence import CaseKey
from evenhand.stats.reliability import ENOUGH_PAIRS, Raters, Reliability, borrowing, measured
from evenhand.stats.sample import Sample

from .scoring import Scoring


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
    value = plan.settings.reliability_of(key.item, plan.responses.items)
    return Reliability("declared", value, pairs=found.pairs) if value else found
