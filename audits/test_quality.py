"""Quality: a scorer can be fair and useless."""

from evenhand.gate.case import Case
from evenhand.requiring import Require


def test_agreement(case: Case, require: Require) -> None:
    """The scorer agrees with the humans, and is neither harsh nor lenient on everyone."""
    require(case.audit("agreement"))
