"""With --study: does the mix of groups in the training data change the scorer's fairness?

These are findings. A difference is an xfail, and fails no build, except that under --policy=paper
the mixed model's own two t-tests gate.
"""

from evenhand.gate import MixAtEqualSize, MixedModel, TrainingSetsAgree
from evenhand.testing import Finding, audit, require


@audit(MixedModel(p=0.05))
def test_mixed_model(finding: Finding) -> None:
    """Trained on everyone, it is as accurate for both groups, and keeps the humans' MSG."""
    require(finding)


@audit(TrainingSetsAgree())
def test_training_sets_agree(finding: Finding) -> None:
    """As in the paper: its ANOVA finds no difference between the mixed and one-group models."""
    require(finding)


@audit(MixAtEqualSize())
def test_mix_at_equal_size(finding: Finding) -> None:
    """With size and scores held equal, training on one group alone changes nothing."""
    require(finding)
