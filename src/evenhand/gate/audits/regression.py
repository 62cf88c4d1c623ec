"""`--compare-with`: has a gap grown, or agreement dropped, by more than tolerance and chance?"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from evenhand.data.arrays import Bools
from evenhand.data.bounds import SHOWN
from evenhand.data.labels import NOT_REPORTED
from evenhand.data.text import p_text
from evenhand.results import Check, Finding, Verdict
from evenhand.stats.changes import Change
from evenhand.stats.gaps import Z95, critical

from .. import wording
from ..alpha import REGRESSION_SHARES
from ..baseline import EarlierCase, Incomparable
from ..evidence import Evidence
from ..gap_checks import WORTH_SAYING
from ..gap_wording import chance
from ..rules import EPSILON, ONE_SIDED, POWER, Rule, worst
from ..withholding import shown_comparisons, withheld
from .base import Audit, CaseAudit, limit_named

POLICY = "compare"


def _wider(change: Change, measure: str, tolerance: float) -> Bools:
    """Whether each gap, less the fair one, has grown: comparison × level × reliability."""
    before, after = change.before[measure], change.after[measure]
    if measure != "shift":  # mending one gap moves many rates, so these must also be clear
        clear = np.abs(after.beyond) > Z95 * after.beyond_se
        return np.asarray(clear & (np.abs(after.beyond) - np.abs(before.beyond) > tolerance))
    # A paired change is known far better than either shift. The shift has grown if their midpoint
    # lies the way that it moved. Where the data cannot tell, a loss of agreement does.
    outward = np.sign(after.beyond - before.beyond) * (after.beyond + before.beyond) / 2
    variance = (before.beyond_se**2 + after.beyond_se**2) / 2
    moved_variance = change.difference[measure].null_se[..., None] ** 2
    doubt = ONE_SIDED * np.sqrt(np.maximum(variance - moved_variance / 4, variance / 2))
    surely = outward > np.maximum(doubt, tolerance / 2)
    was_clear = np.abs(before.estimate) > ONE_SIDED * before.null_se
    narrowed = was_clear & (np.abs(after.estimate) < np.abs(before.estimate))
    mended = narrowed[..., None] & (outward < 0)
    possibly = (outward + doubt > tolerance / 2) & ~mended
    return np.asarray(surely | possibly & (change.qwk.after < change.qwk.before))


def _gap_change(evidence: Evidence, change: Change, measure: str, limit: float) -> Check:
    before, after, contrasts = change.before[measure], change.after[measure], change.contrasts
    alpha = evidence.alpha * REGRESSION_SHARES[measure]
    rule = Rule(change.difference[measure], limit, alpha, len(contrasts))
    if np.isnan(rule.gaps.estimate).all():
        return Check(measure=measure, verdict="inconclusive", message=wording.NO_CHANGE_TO_MEASURE)
    failed = rule.fails & _wider(change, measure, limit).all(-1)
    at = worst(rule.gaps, contrasts, failed, np.abs(rule.gaps.estimate) / rule.fails_at)
    groups = contrasts.names[at[0]]
    verdict: Verdict = "fail" if failed[at] else "pass"
    if not shown_comparisons(contrasts)[at[0]]:
        return withheld(measure, verdict, limit, groups, wording.small_change(groups, failed[at]))
    moved, half = float(rule.gaps.estimate[at]), float(rule.gaps.margin(Z95)[at])
    old, new, p = float(before.estimate[at]), float(after.estimate[at]), float(rule.p_value[at])
    level = wording.band_names(change.levels, evidence.scale)[at[1]]
    clear = abs(moved) > limit and (
        p <= alpha or abs(moved) > rule.critical * rule.gaps.null_se[at]
    )
    narrower = np.abs(after.beyond[at]) < np.abs(before.beyond[at])
    improved = bool(clear and not failed[at] and abs(new) < abs(old) and narrower.any())
    went = wording.change(evidence.key.by, measure, level, groups, old, new, improved)
    facts = wording.change_facts(measure, moved, half, limit) + f"; {p_text(p)}" * bool(failed[at])
    sentences = [f"{went} ({facts})."]
    if abs(moved) > limit and not (clear or failed[at]):
        sentences.append(chance(p, alpha))
    if clear and measure == "shift" and np.abs(after.fair[at]).max() >= WORTH_SAYING:
        sentences.append(wording.true_change(groups, before.beyond[at], after.beyond[at]))
    if failed[at] and narrower.any():
        sentences.append(wording.MAY_BE_WORSE)
    if clear and not (failed[at] or improved):
        sentences.append(wording.NOT_WORSE)
    return Check(
        measure=measure,
        verdict=verdict,
        message=" ".join(sentences),
        improved=improved,
        estimate=moved,
        interval=(moved - half, moved + half),
        confidence=0.95,
        limit=limit,
        p_value=p,
        alpha=alpha,
        fails_at=float(rule.fails_at[at]),
        detectable=float(rule.detectable[at]),
        groups=groups,
        before=old,
        after=new,
    )


class RegressionAudit(CaseAudit):
    """It fails when a change is past its tolerance and chance does not explain it."""

    @abstractmethod
    def checks(self, evidence: Evidence, change: Change) -> list[Check]:
        """Each change against the tolerance."""

    def judge(self, evidence: Evidence, policy: str) -> Finding:
        if isinstance(change := evidence.change, Incomparable):
            return Finding.inconclusive(self.name, policy, change.reason, required=change.required)
        return Finding.of(self.name, policy, self.checks(evidence, change))


@dataclass(frozen=True)
class ScoreShiftRegression(RegressionAudit):
    """The growth of the true shift, in human SDs. A group that has gone missing fails it too."""

    name = "score_shift_regression"
    tolerance: float = limit_named("regression_score_shift")

    def checks(self, evidence: Evidence, change: Change) -> list[Check]:
        return [_gap_change(evidence, change, "shift", self.tolerance)]

    def judge(self, evidence: Evidence, policy: str) -> Finding:
        finding = super().judge(evidence, policy)
        if not isinstance(evidence.baseline, EarlierCase) or not (old := evidence.baseline.case):
            return finding
        scored = evidence.rated.scored
        now = dict(zip(scored.names, scored.fewest, strict=True))
        before = [name for name in old.groups if name not in (*old.untested, NOT_REPORTED)]
        if gone := [name for name in before if not now.get(name)]:
            return finding.overruled("fail", wording.groups_gone(gone))
        few = [name for name in before if name in old.tables and now[name] < SHOWN]
        if finding.verdict != "fail" and few:
            return Finding.inconclusive(self.name, policy, wording.groups_too_few(few))
        return finding


@dataclass(frozen=True)
class AccuracyGapRegression(RegressionAudit):
    """The growth of the accuracy gap."""

    name = "accuracy_gap_regression"
    tolerance: float = limit_named("regression_accuracy_gap")

    def checks(self, evidence: Evidence, change: Change) -> list[Check]:
        return [_gap_change(evidence, change, "accuracy", self.tolerance)]


@dataclass(frozen=True)
class EqualizedOddsRegression(RegressionAudit):
    """The growth of each level's TPR and FPR gap."""

    name = "equalized_odds_regression"
    tolerance: float = limit_named("regression_equalized_odds")

    def checks(self, evidence: Evidence, change: Change) -> list[Check]:
        return [_gap_change(evidence, change, rate, self.tolerance) for rate in ("tpr", "fpr")]


@dataclass(frozen=True)
class AgreementRegression(RegressionAudit):
    """The drop in QWK."""

    name = "agreement_regression"
    tolerance: float = limit_named("regression_qwk")

    def checks(self, evidence: Evidence, change: Change) -> list[Check]:
        (old, new, se), alpha = change.qwk, evidence.alpha * REGRESSION_SHARES["qwk"]
        if np.isnan(new - old):
            return [Check(measure="qwk", verdict="inconclusive", message=wording.NO_QWK_TO_COMPARE)]
        p = float(ndtr((new - old) / max(se, EPSILON)))
        improved = new - old > max(self.tolerance, Z95 * se)
        fails_at = max(self.tolerance, critical(2 * alpha) * se)
        check = Check(
            measure="qwk",
            verdict="fail" if old - new > self.tolerance + EPSILON and p <= alpha else "pass",
            message=wording.qwk_change(old, new, self.tolerance, p, improved),
            improved=improved,
            estimate=new - old,
            interval=(new - old - Z95 * se, new - old + Z95 * se),
            confidence=0.95,
            limit=-self.tolerance,
            at_least=True,
            p_value=p,
            alpha=alpha,
            fails_at=-fails_at,
            detectable=-fails_at - POWER * se,
            before=old,
            after=new,
        )
        return [check]


class StillAudited(Audit):
    """An item or attribute that the earlier report audited, and is missing now, is no pass."""

    name = "still_audited"

    def judge(self, missing: Sequence[tuple[str | None, str]]) -> Finding:
        """From the item and attribute of each case that is missing."""
        message = wording.cases_gone(missing)
        check = Check(measure="cases", verdict="fail" if missing else "pass", message=message)
        return Finding.of(self.name, POLICY, [check])
