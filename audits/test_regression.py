"""With --compare-with: the scorer is no worse than the one before it."""

from evenhand.gate import (
    AccuracyGapRegression,
    AgreementRegression,
    EqualizedOddsRegression,
    ScoreShiftRegression,
    StillAudited,
)
from evenhand.testing import Finding, audit, require


@audit(ScoreShiftRegression(tolerance=0.05))
def test_score_shift_regression(finding: Finding) -> None:
    """No group's true shift has grown, in human SDs."""
    require(finding)


@audit(AccuracyGapRegression(tolerance=0.03))
def test_accuracy_gap_regression(finding: Finding) -> None:
    """No group has lost accuracy against another."""
    require(finding)


@audit(EqualizedOddsRegression(tolerance=0.05))
def test_equalized_odds_regression(finding: Finding) -> None:
    """No gap in the odds of a score has grown."""
    require(finding)


@audit(AgreementRegression(tolerance=0.02))
def test_agreement_regression(finding: Finding) -> None:
    """QWK has not dropped."""
    require(finding)


@audit(StillAudited())
def test_still_audited(finding: Finding) -> None:
    """Every item and attribute of the earlier report is still there."""
    require(finding)
