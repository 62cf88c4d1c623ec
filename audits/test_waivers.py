"""A known failure is let through only until its waiver expires."""

from evenhand.gate.waivers import in_date
from evenhand.requiring import Require
from evenhand.settings import Waiver


def test_waiver(waiver: Waiver, require: Require) -> None:
    """The waiver has not expired."""
    require(in_date(waiver))
