"""Disparity: does the scorer move one group's scores against another's?"""

from evenhand.gate.case import Case
from evenhand.requiring import Require


def test_mean_score_gap(case: Case, require: Require) -> None:
    """The machine neither widens nor narrows the gap that the humans see between the groups."""
    require(case.audit("mean_score_gap"))


def test_score_shift(case: Case, require: Require) -> None:
    """Students with the same human score get the same machine score on average."""
    require(case.audit("score_shift"))


def test_group_smd(case: Case, require: Require) -> None:
    """No group's mean machine score is far from its mean human score."""
    require(case.audit("group_smd"))
