"""Gaps between groups in how often something happens to a response."""

from dataclasses import replace

import numpy as np

from evenhand.data.arrays import Bools
from evenhand.results import Check
from evenhand.stats.contrasts import Contrasts
from evenhand.stats.measures import Measures, bands
from evenhand.stats.sample import Sample

from .. import wording
from ..evidence import Evidence
from ..gap_checks import GapChecks
from ..rules import Rule


def rate_checks(
    evidence: Evidence, sample: Sample, happened: Bools, measure: str, limit: float, alpha: float
) -> list[Check]:
    """At equal human score, and for a measure `…_at` at each score. Empty without two groups."""
    if not (contrasts := Contrasts.among(sample)):
        return []
    sample = replace(sample, machine=sample.human)
    band = bands(sample.levels) if measure.endswith("_at") else np.zeros(len(sample.levels), int)
    strata = np.unique(band)[:, None] == band
    values, each = np.broadcast_to([0.0, 1], (*strata.shape, 2)), np.ones(len(strata))
    measures = Measures((measure,) * len(strata), values, strata, each == 0, each)
    counts = sample.count(outcome := happened.astype(np.int16), 2)
    effects = sample.design_effects(counts, measures, (*sample.cells[:2], outcome))
    gaps = contrasts.gaps(counts, effects, measures, np.ones(counts.shape[1]))
    if np.isnan(gaps.estimate).all():
        return []
    levels = wording.band_names(sample.levels, evidence.scale) if len(strata) > 1 else ["score"]
    checks = GapChecks(contrasts, wording.Vocabulary(evidence.key.by, levels, None), len(outcome))
    return [checks.nearest(Rule(gaps, limit, alpha, len(contrasts)))]


def regardless_of_score(sample: Sample) -> Sample:
    """With one stratum for each item, where some responses have no human score."""
    return replace(sample, human=np.zeros(len(sample.human)))
