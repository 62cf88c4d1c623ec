"""`--compare-with`: has a gap grown, or agreement dropped, by more than tolerance and chance?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import ndtr

from ..arrays import Floats, distinct, ratio
from ..bounds import SHOWN
from ..stats.agreement import Agreement, units
from ..stats.contrasts import Contrasts
from ..stats.gaps import Gaps, critical, gaps
from ..stats.measures import ACCURACY, SHIFT, Measures, audit_measures, rate_slices
from ..stats.noise import tilts
from ..stats.sample import Sample
from ..text import listing, p_text
from .case import Case
from .findings import Check, Finding
from .groups import worst
from .rules import EPSILON, POWER, Rule
from .words import WITHHELD, Words, amount, band_names, students

POLICY = "compare"
AUDITS = tuple(
    f"{name}_regression" for name in ("score_shift", "accuracy_gap", "equalized_odds", "agreement")
)
SHARES = {"shift": 0.6, "accuracy": 0.1, "tpr": 0.08, "fpr": 0.02, "qwk": 0.2}
CLEARLY = critical(0.05)
WHAT = {
    "shift": "the score at equal human score",
    "accuracy": "accuracy",
    "tpr": "the TPR at {}",
    "fpr": "the FPR at {}",
}


@dataclass(frozen=True, repr=False)
class Change:
    """Gaps before and after, the tests of their differences, and the same for QWK."""

    contrasts: Contrasts
    words: Words
    before: Gaps
    after: Gaps
    change: Gaps
    qwk: tuple[float, float, float]  # before, after, and the standard error of the difference


def _check(change: Change, measure: str, at: slice, limit: float, alpha: float) -> Check:
    before, after = change.before[at], change.after[at]
    rule = Rule(measure, change.change[at], limit, alpha * SHARES[measure], len(change.contrasts))
    if np.isnan(rule.gaps.estimate).all():
        return Check(
            measure, "inconclusive", "The groups share no human score, or those do not vary."
        )
    was_clear = np.abs(before.excess) > CLEARLY * before.null_se
    shrunk = was_clear & (np.abs(after.estimate) < np.abs(before.estimate))
    failed = rule.fails & ~shrunk
    if (
        measure != "shift"
    ):  # mending one gap moves many rates, so these must have grown, and be clear
        grown = np.abs(after.estimate) - np.abs(before.estimate) > limit
        failed &= grown & (np.abs(after.excess) > CLEARLY * after.null_se)
    c, k = worst(rule.gaps, change.contrasts, failed, np.abs(rule.gaps.estimate) / rule.fails_at)
    groups = change.contrasts.names[c]
    check = Check(measure, "fail" if failed[c, k] else "pass", "", limit=limit, groups=groups)
    if not change.contrasts.shown[c]:
        text = f"The gap between {groups[0]} and {groups[1]} has changed. {WITHHELD}"
        return replace(check, message=text if failed[c, k] else WITHHELD)
    moved, half = float(rule.gaps.estimate[c, k]), float(rule.gaps.margin(CLEARLY)[c, k])
    old, new = float(before.estimate[c, k]), float(after.estimate[c, k])
    loser, other = (students(g, change.words.by) for g in groups[:: 1 if moved < 0 else -1])
    unit = "SD" if measure == "shift" else "percentage points"
    text = (
        f"Against {other}, {loser} have lost {amount(measure, abs(moved))} {unit} in "
        f"{WHAT[measure].format(change.words.levels[k])}: the gap ({groups[0]} − {groups[1]}) went "
        f"from {amount(measure, old)} to {amount(measure, new)} "
        f"(tolerance {amount(measure, limit)}; {p_text(rule.p_value[c, k])})."
    )
    return replace(
        check,
        message=text + " That shrinks a clear old gap." * bool(rule.fails[c, k] and shrunk[c, k]),
        estimate=moved,
        interval=(moved - half, moved + half),
        confidence=0.95,
        p_value=float(rule.p_value[c, k]),
        alpha=rule.alpha,
        fails_at=float(rule.fails_at[c, k]),
        detectable=float(rule.detectable[c, k]),
        before=old,
        after=new,
    )


def _agreement(change: Change, limit: float, alpha: float) -> Check:
    old, new, se = change.qwk
    if np.isnan(new - old):
        return Check("qwk", "inconclusive", "QWK is undefined, as the human scores do not vary.")
    p = float(ndtr((new - old) / max(se, EPSILON)))
    fails_at = max(limit, critical(2 * alpha) * se)
    return Check(
        "qwk",
        "fail" if old - new > limit + EPSILON and p <= alpha else "pass",
        f"QWK went from {old:.3f} to {new:.3f} (tolerance {limit:g}; {p_text(p)} for a drop).",
        estimate=new - old,
        interval=(new - old - CLEARLY * se, new - old + CLEARLY * se),
        confidence=0.95,
        limit=-limit,
        at_least=True,
        p_value=p,
        alpha=alpha,
        fails_at=-fails_at,
        detectable=-fails_at - POWER * se,
        before=old,
        after=new,
    )


def _findings(case: Case, change: Change | str) -> list[Finding]:
    if isinstance(change, str):
        return [Finding.open(name, POLICY, change) for name in AUDITS]
    limits, alpha = case.limits, case.alpha
    rates = dict(zip(("tpr", "fpr"), rate_slices(change.change.estimate.shape[1]), strict=True))
    checks = (
        [_check(change, "shift", SHIFT, limits.regression_score_shift, alpha)],
        [_check(change, "accuracy", ACCURACY, limits.regression_accuracy_gap, alpha)],
        [_check(change, k, at, limits.regression_equalized_odds, alpha) for k, at in rates.items()],
        [_agreement(change, limits.regression_qwk, alpha * SHARES["qwk"])],
    )
    return [Finding.of(name, POLICY, each) for name, each in zip(AUDITS, checks, strict=True)]


def _standing(
    counts: Floats, contrasts: Contrasts, levels: Floats, unit: Floats, effects: Floats
) -> Gaps:
    """One scorer's gaps, with the allowance: a gap that it explains is none to shrink."""

    def compare(a: Floats, b: Floats, inflation: Floats) -> Gaps:
        allowed = tilts(a.sum(-1), b.sum(-1), levels)
        return gaps(a, b, audit_measures(tuple(levels)), unit, inflation, allowed, refine=(0, 0))

    return contrasts.compare(counts, effects, compare)


@dataclass(frozen=True, repr=False)
class AgainstScorer:
    """Another scorer's scores for the same responses, so that each is compared with itself."""

    old: Floats

    def __call__(self, case: Case) -> list[Finding]:
        both = ~np.isnan(self.old) & ~np.isnan(case.sample.machine)
        return _findings(case, self._change(case, case.sample.take(both), self.old[both]))

    def _change(self, case: Case, new: Sample, old_scores: Floats) -> Change | str:
        if not (contrasts := Contrasts.of(new.names, new.students)):
            return "There are not two groups with scores from both scorers."
        levels = np.union1d(new.levels, old_scores)
        new, old = replace(new, among=levels), replace(new, machine=old_scores, among=levels)
        measures, (item, human, given) = audit_measures(tuple(levels)), new.cells
        before, after = (
            _standing(
                s.counts,
                contrasts,
                levels,
                new.unit,
                s.design_effects(s.counts, measures, s.cells),
            )
            for s in (old, new)
        )
        changes = []
        each = zip(measures.values, measures.strata, measures.in_sds, measures.steps, strict=True)
        for values, strata, in_sds, step in each:
            moves, outcome = distinct((values[human, given] - values[human, old.cells[2]]).round(6))
            one = replace(
                Measures.of_outcome(moves, len(levels), in_sds, step), strata=strata[None]
            )
            counts = new.count(outcome, len(moves))
            effects = new.design_effects(counts, one, (item, human, outcome))
            changes.append(contrasts.gaps(counts, effects, one, new.unit))
        was, now = old.agreement.qwk, new.agreement.qwk
        pull = np.sort(moved := now.influence[new.cells] - was.influence[old.cells])
        se = float(np.sqrt(pull @ pull * new.design_effect(moved))) / len(pull)
        words = Words(case.key.by, band_names(levels, case.scale), None)
        return Change(
            contrasts, words, before, after, Gaps.join(changes, 1), (was.value, now.value, se)
        )


@dataclass(frozen=True, repr=False)
class AgainstReport:
    """The same case in an earlier report. Its counts do not say which response got which score."""

    old: Mapping[str, Any] | None
    old_items: Sequence[Mapping[str, Any]] = ()  # the cases that a pooled one is made of

    def __call__(self, case: Case) -> list[Finding]:
        old = self.old or {"groups": {}, "untested": [], "tables": {}}
        if len(old["tables"]) < 2:
            reason = "The earlier report has no figures for this case."
            findings = [Finding.open(name, POLICY, reason, required=False) for name in AUDITS]
        else:
            findings = _findings(case, self._change(case, old))
        now = dict(zip(case.scored.names, case.scored.students, strict=True))
        audited = [name for name in old["groups"] if name not in old["untested"]]
        if gone := [name for name in audited if not now.get(name)]:
            reason = f"The earlier report audited {listing(gone)}, who are missing now."
            findings[0] = findings[0].deciding("fail", reason)
        elif few := [name for name in old["tables"] if now[name] < SHOWN]:
            reason = f"The earlier report audited {listing(few)}, who are now too few to compare."
            verdict = findings[0].verdict
            findings[0] = (
                findings[0] if verdict == "fail" else Finding.open(AUDITS[0], POLICY, reason)
            )
        return findings

    def _change(self, case: Case, old: Mapping[str, Any]) -> Change | str:
        sample = case.scored
        kept = np.array([name in old["tables"] for name in sample.names])
        if not (contrasts := Contrasts.of(sample.names, sample.students * kept, SHOWN)):
            return "The two runs do not share two groups of 10 or more."
        levels = np.union1d(sample.levels, old["levels"])
        was, now = np.zeros((2, len(kept), 1, len(levels), len(levels)))
        here, there = np.searchsorted(levels, sample.levels), np.searchsorted(levels, old["levels"])
        for code in np.flatnonzero(kept & (sample.students >= SHOWN)):
            human, machine, number = np.array(old["tables"][sample.names[code]]["counts"]).T
            was[code, 0, there[human], there[machine]] = number
            now[code, 0][np.ix_(here, here)] = sample.tables[code]
        measures, unit = audit_measures(tuple(levels)), units(now.sum((0, 3)), levels)
        effects = old["design_effect"], float(case.effects[0].max())
        before, after = (
            _standing(
                counts, contrasts, levels, unit, np.full((len(kept), len(measures.steps)), effect)
            )
            for counts, effect in zip((was, now), effects, strict=True)
        )
        se = np.hypot(
            *(np.maximum(g.margin(CLEARLY) / CLEARLY, g.null_se) for g in (before, after))
        )
        moved = after.estimate - before.estimate
        change = replace(
            after, estimate=moved, se=se, null_se=se, p_value=2 * ndtr(-ratio(np.abs(moved), se))
        )
        qwks = [Agreement(counts.sum(0), levels, unit).qwk for counts in (was, now)]
        widths = [np.ptp(q.interval(0.05, effect)) for q, effect in zip(qwks, effects, strict=True)]
        qwk = (qwks[0].value, qwks[1].value, float(np.hypot(*widths)) / 2 / CLEARLY)
        if self.old_items or len(sample.unit) > 1:
            (then, then_se), current = self._pooled_qwk(old), sample.agreement.qwk
            inflation = sample.design_effect(current.influence[sample.cells])
            now_se = np.ptp(current.interval(0.05, inflation)) / 2 / CLEARLY
            qwk = (then, current.value, float(np.hypot(then_se, now_se)))
        words = Words(case.key.by, band_names(levels, case.scale), None)
        return Change(contrasts, words, before, after, change, qwk)

    def _pooled_qwk(self, old: Mapping[str, Any]) -> tuple[float, float]:
        """The earlier QWK within items, and its standard error. A pooled table has lost them."""
        for audit in old["audits"]:
            for check in (audit, *audit["also"]) if audit["name"] == "agreement" else ():
                if check["measure"] == "qwk" and check.get("interval"):
                    half = check["estimate"] - check["interval"][0]
                    return check["estimate"], half / critical(1 - check["confidence"])
        levels = np.array(old["levels"])
        tables = np.zeros((len(self.old_items), len(levels), len(levels)))
        for table, item in zip(tables, self.old_items, strict=True):
            at = np.searchsorted(levels, item["levels"])
            for group in item["tables"].values():
                human, machine, number = np.array(group["counts"]).T
                table[at[human], at[machine]] += number
        if not tables.any():
            return np.nan, np.nan
        found = Agreement(tables, levels, units(tables.sum(2), levels)).qwk
        return found.value, np.ptp(found.interval(0.05, old["design_effect"])) / 2 / CLEARLY
