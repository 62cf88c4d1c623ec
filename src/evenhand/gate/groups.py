"""The audits that compare groups, under the `default` and `strict` policies."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats, ratio
from ..stats.contrasts import Contrasts
from ..stats.gaps import Gaps, critical
from ..text import level, p_text
from .findings import Check, Finding
from .rules import Rule
from .words import RATES, Words, amount

Z95 = critical(0.05)
Z_BOTH_SIDES = critical(0.2)  # a true gap of zero clears both limits 80% of the time


def worst(gaps: Gaps, contrasts: Contrasts, failed: Bools, nearness: Floats) -> tuple[int, int]:
    """Which gap to report: a failure before a pass, and one that can be shown before another."""
    shown = np.broadcast_to(contrasts.shown[:, None], nearness.shape)
    keys = (np.nan_to_num(nearness), shown, failed, ~np.isnan(gaps.estimate))
    c, k = np.unravel_index(np.lexsort([key.ravel() for key in keys])[-1], nearness.shape)
    return int(c), int(k)


@dataclass(frozen=True)
class Judge:
    """Turns the rules of one case into checks."""

    contrasts: Contrasts
    words: Words
    responses: int

    def _check(self, rule: Rule, at: tuple[int, int], failed: bool, confidence: float) -> Check:
        """Describe one gap."""
        gaps, groups = rule.gaps, self.contrasts.names[at[0]]
        check = Check(
            rule.measure,
            "fail" if failed else "pass",
            self.words.withheld(groups) if failed else "No gap that can be shown is too wide.",
            limit=rule.limit,
            groups=groups,
        )
        if not self.contrasts.shown[at[0]]:
            return check
        gap, half = float(gaps.estimate[at]), float(gaps.margin(critical(1 - confidence))[at])
        most = 1 if rule.measure in RATES else np.inf
        interval = max(gap - half, -most), min(gap + half, most)
        low, high = (
            amount(rule.measure, end) for end in sorted(np.copysign(1, gap) * np.array(interval))
        )
        limit = amount(rule.measure, rule.limit)
        sizes = zip(self.contrasts.students[at[0]], groups, strict=True)
        facts = [f"{level(confidence)} interval {low} to {high}", f"limit {limit}"]
        facts += [p_text(rule.p_value[at]), ", ".join(f"{n:,} {name}" for n, name in sizes)]
        return replace(
            check,
            message=f"{self.words.gap(rule.measure, at[1], groups, gap)} ({'; '.join(facts)}).",
            estimate=gap,
            interval=interval,
            confidence=confidence,
            p_value=float(rule.p_value[at]),
            alpha=rule.alpha,
            allowance=(float(gaps.low[at]), float(gaps.high[at])),
            fails_at=float(rule.fails_at[at]),
            detectable=float(rule.detectable[at]),
        )

    def default(self, rule: Rule) -> Check:
        """The gap that failed by most, or came nearest to failing."""
        at = worst(
            rule.gaps, self.contrasts, rule.fails, np.abs(rule.gaps.estimate) / rule.fails_at
        )
        check = self._check(rule, at, bool(rule.fails[at]), rule.confidence)
        if check.verdict == "fail" or check.estimate is None:
            return check
        if abs(check.estimate) <= rule.limit:
            why = "That is within the limit."
        elif abs(rule.gaps.excess[at]) <= rule.limit:
            why = "Noise in the human scores can explain the part past the limit."
        else:
            why = "Chance can explain that."
        return replace(check, message=f"{check.message} {why}")

    def strict(self, rule: Rule) -> Check:
        """The interval that reaches furthest. All must lie inside the limit."""
        size, half = np.abs(rule.gaps.estimate), rule.gaps.margin(Z95)
        failed = size + half > rule.limit
        at = worst(rule.gaps, self.contrasts, failed, size + half)
        check = self._check(rule, at, bool(failed[at]), 0.95)
        check = replace(check, fails_at=max(rule.limit - float(half[at]), 0), allowance=None)
        if check.verdict == "pass":
            return check
        # The interval narrows with the root of the sample, and its floor with the sample itself.
        spread = ratio((Z95 + Z_BOTH_SIDES) * rule.gaps.se, rule.limit, np.inf) ** 2
        floor = ratio(Z95**2 * rule.gaps.step, rule.gaps.size * rule.limit, np.inf)
        growth = float(np.nanmax(spread + floor))
        if check.estimate is None:
            check = replace(check, message="A group has under 10 students.")
        elif growth <= 1 or size[at] - half[at] > rule.limit or growth == np.inf:
            return replace(check, message=f"{check.message} It is not inside the limit.")
        needed = int(float(f"{self.responses * min(growth, 1e6):.2g}"))
        return replace(
            check,
            message=f"{check.message} The interval is not inside the limit: a scorer with no true "
            f"gap needs about {needed:,} responses to show that.",
            responses_needed=needed,
        )

    def finding(self, name: str, policy: str, rules: list[Rule]) -> Finding:
        """One audit. It is inconclusive if its first rule has nothing to measure."""
        defined = [rule for rule in rules if not np.isnan(rule.gaps.estimate).all()]
        if not defined or defined[0] is not rules[0]:
            reason = UNDEFINED.get(
                name, "The groups share no human score, so none can be compared."
            )
            checks = [Check(rules[0].measure, "inconclusive", reason, limit=rules[0].limit)]
        else:
            checks = self._unmatched(rules[0], policy)
        checks += [self.strict(r) if policy == "strict" else self.default(r) for r in defined]
        return Finding.of(name, policy, checks)

    def _unmatched(self, rule: Rule, policy: str) -> list[Check]:
        """Groups that share no human score, or under `strict` a level that one of them lacks."""
        missing = np.isnan(rule.gaps.estimate)
        if policy == "strict":
            gone = (missing & ~missing.all(0)).any(1)
        else:
            gone = missing.all(1) & self.contrasts.judged
        if not gone.any() or rule.measure == "msg_change":
            return []
        first, second = self.contrasts.names[int(gone.argmax())]
        reason = f"The groups {first} and {second} have too few human scores in common to compare."
        return [Check(rule.measure, "inconclusive", reason, limit=rule.limit)]


UNDEFINED = {
    "score_shift": "The human scores do not vary, or the groups share none, so there is no SD to "
    "measure a shift in.",
    "mean_score_gap": "The humans or the machine gave everyone one score, or the groups share no "
    "item, so the gap cannot be put in SDs.",
}
