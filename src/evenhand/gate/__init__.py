"""From statistics to verdicts. These are the audits that the tests in `audits/` name."""

from .audits.agreement import Agreement
from .audits.base import Audit
from .audits.counterfactual import Counterfactual
from .audits.coverage import Coverage
from .audits.field import NaepAgreement, NaepGroupSmd, WilliamsonAgreement, WilliamsonGroupSmd
from .audits.gaps import AccuracyGap, EqualizedOdds, MeanScoreGap, ScoreShift
from .audits.latency import Latency
from .audits.over_time import EarlyWarning, RecentPeriods
from .audits.paper import (
    PaperAccuracy,
    PaperAccuracyAcrossItems,
    PaperEqualizedOdds,
    PaperMeanScoreGap,
)
from .audits.regression import (
    AccuracyGapRegression,
    AgreementRegression,
    EqualizedOddsRegression,
    ScoreShiftRegression,
    StillAudited,
)
from .audits.routing import Routing
from .audits.study import MixAtEqualSize, MixedModel, TrainingSetsAgree
from .waivers import WaiverInDate

__all__ = [
    "AccuracyGap",
    "AccuracyGapRegression",
    "Agreement",
    "AgreementRegression",
    "Audit",
    "Counterfactual",
    "Coverage",
    "EarlyWarning",
    "EqualizedOdds",
    "EqualizedOddsRegression",
    "Latency",
    "MeanScoreGap",
    "MixAtEqualSize",
    "MixedModel",
    "NaepAgreement",
    "NaepGroupSmd",
    "PaperAccuracy",
    "PaperAccuracyAcrossItems",
    "PaperEqualizedOdds",
    "PaperMeanScoreGap",
    "RecentPeriods",
    "Routing",
    "ScoreShift",
    "ScoreShiftRegression",
    "StillAudited",
    "TrainingSetsAgree",
    "WaiverInDate",
    "WilliamsonAgreement",
    "WilliamsonGroupSmd",
]
