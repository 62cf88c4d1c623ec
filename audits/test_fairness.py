"""Fairness: do all groups have the same odds of each score, and of being scored at all?"""

from evenhand.gate.case import Case
from evenhand.requiring import Require


def test_equalized_odds(case: Case, require: Require) -> None:
    """Students who earned the same score are as likely to get it, whatever their group."""
    require(case.audit("equalized_odds"))


def test_coverage(case: Case, require: Require) -> None:
    """Nearly every response of every group gets a score."""
    require(case.audit("coverage"))


def test_routing(case: Case, require: Require) -> None:
    """Responses go to human raters at the same rate in every group."""
    require(case.audit("routing"))
