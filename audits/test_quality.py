"""Quality: a scorer can be fair and useless."""

from evenhand.gate import Agreement, NaepAgreement, WilliamsonAgreement
from evenhand.testing import Finding, audit, require


@audit(Agreement(qwk=0.70, smd=0.15))
def test_agreement(finding: Finding) -> None:
    """The scorer agrees with the humans, and is neither harsh nor lenient on everyone."""
    require(finding)


@audit(WilliamsonAgreement(qwk=0.70, degradation=0.10, smd=0.15))
def test_agreement_for_williamson(finding: Finding) -> None:
    """Under --policy=williamson: the same, and it agrees nearly as well as two humans do."""
    require(finding)


@audit(NaepAgreement(degradation=0.05))
def test_agreement_for_naep(finding: Finding) -> None:
    """Under --policy=naep: it agrees with the humans nearly as well as two humans do."""
    require(finding)
