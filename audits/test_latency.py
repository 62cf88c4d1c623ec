"""Speed: a loaded scorer is quick enough for production."""

from evenhand.gate import Latency
from evenhand.testing import Finding, audit, require


@audit(Latency())
def test_latency(finding: Finding) -> None:
    """It scores at least `min_responses_per_second`, if the config sets that for the scorer."""
    require(finding)
