"""With --study: does the mix of groups in the training data change the scorer's fairness?

These are findings. A difference is an xfail, and fails no build, except that under --policy=paper
the mixed model's own two t-tests gate.
"""

import pytest

from evenhand.requiring import Require
from evenhand.study.study import Study

QUESTIONS = ["bias", "disparity", "fairness"]


@pytest.mark.parametrize("question", QUESTIONS[:2])
def test_mixed_model(study: Study, question: str, require: Require) -> None:
    """Trained on everyone, it is as accurate for both groups, and keeps the humans' MSG."""
    require(study.mixed_model(question))


@pytest.mark.parametrize("question", QUESTIONS)
def test_training_sets_agree(study: Study, question: str, require: Require) -> None:
    """As in the paper: its ANOVA finds no difference between the mixed and one-group models."""
    require(study.training_sets(question))


@pytest.mark.parametrize("question", QUESTIONS)
def test_mix_at_equal_size(study: Study, question: str, require: Require) -> None:
    """With size and scores held equal, training on one group alone changes nothing."""
    require(study.mix(question))
