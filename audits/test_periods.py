"""With --period: the scorer is still fair, and nothing unexplained has changed."""

from evenhand.gate import EarlyWarning, RecentPeriods
from evenhand.testing import Finding, audit, require


@audit(RecentPeriods(lag=0))
def test_recent_periods(finding: Finding) -> None:
    """The latest periods pass the audits by themselves, and at most `lag` of them are unrated."""
    require(finding)


@audit(EarlyWarning(scores=0.10, rates=0.02))
def test_early_warning(finding: Finding) -> None:
    """No group's machine scores have moved, in SDs, unless human ratings account for that."""
    require(finding)
