"""Judging gaps between groups: which one decides an audit, under `default` and under `strict`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.data.arrays import ratio
from evenhand.data.bounds import JUDGED
from evenhand.results import Check, Verdict
from evenhand.results.findings import RATES
from evenhand.stats.contrasts import Contrasts
from evenhand.stats.gaps import Z95, critical

from . import wording
from .gap_wording import describe
from .rules import Rule, worst
from .withholding import shown_comparisons, withheld

Z_BOTH_SIDES = critical(0.2)  # a true gap of zero clears both limits 80% of the time


WORTH_SAYING = 0.01  # SDs: where a fair scorer would show less than this, it is not mentioned


def rounded(responses: float) -> int:
    """A number of responses, to two significant figures."""
    return int(float(f"{responses:.2g}"))


@dataclass(frozen=True)
class GapChecks:
    """Turns the rules of one case into checks."""

    contrasts: Contrasts
    vocabulary: wording.Vocabulary
    responses: int

    def of(self, rules: Sequence[Rule], strict: bool, undefined: str) -> list[Check]:
        """One audit's checks. It is inconclusive if its first rule has nothing to measure."""
        first = rules[0]
        defined = [rule for rule in rules if not np.isnan(rule.gaps.estimate).all()]
        reason = self._unmatched(first, strict) if defined and defined[0] is first else undefined
        checks = [self._strict(rule) if strict else self.nearest(rule) for rule in defined]
        if not reason:
            return checks
        gap = Check(
            measure=first.measure, verdict="inconclusive", message=reason, limit=first.limit
        )
        return [gap, *checks]

    def _unmatched(self, rule: Rule, strict: bool) -> str | None:
        """Groups that share no human score, or under `strict` a level that one of them lacks."""
        missing = np.isnan(rule.gaps.estimate)
        if not missing.any() or rule.measure == "msg_change":
            return None
        if strict:
            gone = (missing & ~missing.all(0)).any(1)
        else:
            gone = missing.all(1) & (self.contrasts.students.min(1) >= JUDGED)
        return wording.unmatched(self.contrasts.names[int(gone.argmax())]) if gone.any() else None

    def _check(self, rule: Rule, at: tuple[int, int], failed: bool, strict: bool = False) -> Check:
        gaps, groups = rule.gaps, self.contrasts.names[at[0]]
        verdict: Verdict = "fail" if failed else "pass"
        if not shown_comparisons(self.contrasts)[at[0]]:
            message = wording.small_group(self.vocabulary, groups, failed)
            return withheld(rule.measure, verdict, rule.limit, groups, message)
        z = critical(1 - (confidence := 0.95 if strict else rule.confidence))
        gap, half = float(gaps.estimate[at]), float(gaps.margin(z)[at])
        most = 1 if rule.measure in RATES else np.inf
        interval, p = (max(gap - half, -most), min(gap + half, most)), float(rule.p_value[at])
        least, widest, net = float(gaps.low[at]), float(gaps.high[at]), dict[str, Any]()
        outer = max(interval[0] - widest, -most), min(interval[1] - least, most)
        if is_shift := rule.measure in wording.SHIFTS:
            outer = float((true := gaps.bounds(z))[0][at]), float(true[1][at])
        explained = abs(gap) > rule.limit >= abs(gaps.excess[at])
        if rule.measure == "true_shift":
            interval = outer
        elif max(-least, widest) >= WORTH_SAYING and (is_shift or (explained and not strict)):
            net = {"net": (gap - widest, gap - least), "net_interval": outer}
        check = Check(
            measure=rule.measure,
            verdict=verdict,
            message="",
            estimate=gap,
            interval=interval,
            confidence=confidence,
            limit=rule.limit,
            p_value=p,
            alpha=rule.alpha,
            allowance=(least, widest),
            fails_at=float(rule.fails_at[at]),
            detectable=float(rule.detectable[at]),
            groups=groups,
            **net,
        )
        sizes, excess = self.contrasts.students[at[0]].tolist(), float(gaps.excess[at])
        message = describe(check, self.vocabulary, at[1], sizes, None if strict else excess)
        return check.model_copy(update={"message": message})

    def nearest(self, rule: Rule) -> Check:
        """The gap that failed by most, or came nearest to failing."""
        at = worst(
            rule.gaps, self.contrasts, rule.fails, np.abs(rule.gaps.estimate) / rule.fails_at
        )
        return self._check(rule, at, bool(rule.fails[at]))

    def _strict(self, rule: Rule) -> Check:
        """The interval that reaches furthest. All must lie inside the limit."""
        size, half = np.abs(rule.gaps.estimate), rule.gaps.margin(Z95)
        room = np.full(size.shape, rule.limit)
        if rule.measure in wording.SHIFTS:  # a range of true shifts takes up part of the limit
            size = np.abs(rule.gaps.excess)
            room = np.maximum(room - (rule.gaps.high - rule.gaps.low) / 2, 0)
        failed = rule.furthest > rule.limit
        at = worst(rule.gaps, self.contrasts, failed, rule.furthest)
        check = self._check(rule, at, bool(failed[at]), strict=True)
        message, needed = check.message, None
        if failed[at]:
            # The interval narrows with the root of the sample, and its floor with the sample.
            spread = ratio((Z95 + Z_BOTH_SIDES) * rule.gaps.se, room, np.inf) ** 2
            floor = ratio(Z95**2 * rule.gaps.step, rule.gaps.size * room, np.inf)
            growth, shown = float(np.nanmax(spread + floor)), check.estimate is not None
            if not shown or (1 < growth < np.inf and size[at] - half[at] <= rule.limit):
                needed = rounded(self.responses * min(growth, 1e6))
            message = wording.not_inside(message if shown else None, needed)
        return check.model_copy(
            update={
                "message": message,
                "responses_needed": needed,
                "fails_at": max(rule.limit - float(half[at]), 0.0),
                "allowance": None,
            }
        )
