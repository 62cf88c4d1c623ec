"""Bias: is the scorer less accurate for one group?"""

from evenhand.gate import AccuracyGap, Counterfactual, PaperAccuracy, PaperAccuracyAcrossItems
from evenhand.testing import Finding, audit, require


@audit(AccuracyGap(limit=0.03))
def test_accuracy_gap(finding: Finding) -> None:
    """Students who earned the same score are as likely to be scored right, whatever their group."""
    require(finding)


@audit(Counterfactual(limit=0.10))
def test_counterfactual(finding: Finding) -> None:
    """An answer scores the same, in human SDs, whether the people in it are female or male."""
    require(finding)


@audit(PaperAccuracy(p=0.05))
def test_accuracy_gap_as_in_the_paper(finding: Finding) -> None:
    """Under --policy=paper: a test of the groups' accuracy finds no difference."""
    require(finding)


@audit(PaperAccuracyAcrossItems(p=0.05))
def test_accuracy_across_items(finding: Finding) -> None:
    """Under --policy=paper: nor does its paired t-test of their accuracy, item by item."""
    require(finding)
