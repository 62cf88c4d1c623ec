"""Bias: is the scorer less accurate for one group?"""

from evenhand.gate.case import Case
from evenhand.requiring import Require
from evenhand.run import Run
from evenhand.scoring import Candidate


def test_accuracy_gap(case: Case, require: Require) -> None:
    """Students who earned the same score are as likely to be scored right, whatever their group."""
    require(case.audit("accuracy_gap"))


def test_counterfactual(case: Case, require: Require) -> None:
    """An answer scores the same whether the people in it are female or male."""
    require(case.audit("counterfactual"))


def test_accuracy_across_items(scorer: Candidate, audit_run: Run, require: Require) -> None:
    """Under the paper's policy: its paired t-test of the two groups' accuracy finds nothing."""
    require(audit_run.accuracy_across_items(scorer.name))
