"""Fairness: do all groups have the same odds of each score, and of being scored at all?"""

from evenhand.gate import Coverage, EqualizedOdds, PaperEqualizedOdds, Routing
from evenhand.testing import Finding, audit, require


@audit(EqualizedOdds(limit=0.05))
def test_equalized_odds(finding: Finding) -> None:
    """Students who earned the same score are as likely to get it, whatever their group."""
    require(finding)


@audit(PaperEqualizedOdds(limit=0.01))
def test_equalized_odds_as_in_the_paper(finding: Finding) -> None:
    """Under --policy=paper: the groups' true-positive and false-positive rates are nearly equal."""
    require(finding)


@audit(Coverage(limit=0.01, gap=0.05))
def test_coverage(finding: Finding) -> None:
    """Nearly every response of every group gets a score."""
    require(finding)


@audit(Routing(limit=0.05, most=0.5))
def test_routing(finding: Finding) -> None:
    """Responses go to human raters at the same rate in every group."""
    require(finding)
