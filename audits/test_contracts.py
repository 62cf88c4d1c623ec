"""The data is what the audits take it for. These run first, and no audit runs if one fails."""

from evenhand.testing import Contract, require


def test_contract(contract: Contract) -> None:
    """The file, its splits and any suite of your own meet their Great Expectations."""
    require(contract)
