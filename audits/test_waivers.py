"""A known failure is let through only until its waiver expires."""

from evenhand.gate import WaiverInDate
from evenhand.testing import Finding, audit, require


@audit(WaiverInDate())
def test_waiver(finding: Finding) -> None:
    """The waiver has not expired."""
    require(finding)
