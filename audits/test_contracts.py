"""The data is what the audits take it for. These run first, and no audit runs if one fails."""

from evenhand.requiring import Require
from evenhand.responses import Contract


def test_file(contract: Contract, require: Require) -> None:
    """The columns are there, ids are unique, scores are on the scale, and groups have labels."""
    require(contract)


def test_splits(contract: Contract, require: Require) -> None:
    """No student is in both train and test, and every response is tested exactly once."""
    require(contract)
