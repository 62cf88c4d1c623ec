"""Disparity: does the scorer move one group's scores against another's?"""

from evenhand.gate import (
    MeanScoreGap,
    NaepGroupSmd,
    PaperMeanScoreGap,
    ScoreShift,
    WilliamsonGroupSmd,
)
from evenhand.testing import Finding, audit, require


@audit(MeanScoreGap(change=0.10, limit=0.2))
def test_mean_score_gap(finding: Finding) -> None:
    """The machine neither changes the humans' gap, in SDs, nor opens one of its own, in points."""
    require(finding)


@audit(ScoreShift(limit=0.10, ruled_out=0.25))
def test_score_shift(finding: Finding) -> None:
    """Students with the same true score get the same machine score on average, in human SDs."""
    require(finding)


@audit(PaperMeanScoreGap(limit=0.2))
def test_mean_score_gap_as_in_the_paper(finding: Finding) -> None:
    """Under --policy=paper: the groups' mean machine scores are close, in points."""
    require(finding)


@audit(WilliamsonGroupSmd(limit=0.10))
def test_group_smd_for_williamson(finding: Finding) -> None:
    """Under --policy=williamson: no group's mean machine score is far from its mean human score."""
    require(finding)


@audit(NaepGroupSmd(limit=0.10))
def test_group_smd_for_naep(finding: Finding) -> None:
    """Under --policy=naep: no group's mean machine score is far from its mean human score."""
    require(finding)
