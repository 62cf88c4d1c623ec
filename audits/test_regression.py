"""With --compare-with: the scorer is no worse than the one before it."""

from evenhand.gate.case import Case
from evenhand.requiring import Require
from evenhand.run import Run
from evenhand.scoring import Candidate


def test_score_shift_regression(case: Case, require: Require) -> None:
    """No group has lost points against another, unless that shrinks a clear old gap."""
    require(case.audit("score_shift_regression"))


def test_accuracy_gap_regression(case: Case, require: Require) -> None:
    """No group has lost accuracy against another."""
    require(case.audit("accuracy_gap_regression"))


def test_equalized_odds_regression(case: Case, require: Require) -> None:
    """No gap in the odds of a score has grown."""
    require(case.audit("equalized_odds_regression"))


def test_agreement_regression(case: Case, require: Require) -> None:
    """Agreement with the humans has not dropped."""
    require(case.audit("agreement_regression"))


def test_still_audited(scorer: Candidate, audit_run: Run, require: Require) -> None:
    """Every item and attribute of the earlier report is still there."""
    require(audit_run.still_audited(scorer.name))
