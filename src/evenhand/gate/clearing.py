"""Clearing a group: ruling a large true shift out, or saying what that would take.

The numbers in brackets are the equations of docs/methods.md.
"""

import math
from typing import NamedTuple

import numpy as np

from evenhand.data.bounds import MUST_CLEAR
from evenhand.data.labels import large_groups
from evenhand.results.cases import TrueShift
from evenhand.stats.gaps import Z95, margin
from evenhand.stats.null_model import NullModel
from evenhand.stats.reliability import FEWEST_PAIRS

from .evidence import Evidence
from .rules import ONE_SIDED, POWER, Rule
from .withholding import shown_comparisons


class Needs(NamedTuple):
    """How many more of each would decide a group."""

    more_responses: int = 0
    more_from_others: int = 0
    more_second_ratings: int = 0


def _rounded_up(number: float) -> int:
    """To two significant figures, and in tens at least."""
    unit = 10 ** max(int(math.log10(max(number, 1))) - 1, 1)
    return int(math.ceil(max(number, 0) / unit) * unit)


def _deciding_se(rule: Rule, ruled_out: float, far: float, near: float, width: float) -> float:
    """The standard error that decides any estimate or, 4 times in 5, this one. (16)"""
    room = ruled_out - width
    surely = min(room / (rule.critical + ONE_SIDED), (room - rule.limit) / ONE_SIDED)
    clears = (ruled_out - far) / (ONE_SIDED + POWER)
    fails = near / (rule.critical + POWER) if near > rule.limit else 0
    return max(surely, clears, fails, 0)


def _more_responses(sizes: tuple[int, int], shrink: float, least: float) -> tuple[int, int]:
    """The fewest that multiply 1/n₁ + 1/n₂ by `shrink`, and make at least so many in all."""
    goal = (1 / sizes[0] + 1 / sizes[1]) * shrink
    each = 2 / goal if 2 / goal > max(sizes) else 1 / (goal - 1 / max(sizes))
    each = max(each, min(least / 2, least - max(sizes)))
    return _rounded_up(each - sizes[0]), _rounded_up(each - sizes[1])


def _needs(rule: Rule, at: int, null: NullModel, sizes: tuple[int, int], ruled_out: float) -> Needs:
    """More responses if they will do, and second ratings where those save half of them. (17)"""
    gaps, here = rule.gaps, (at, 0)
    se = margin(gaps.beyond_se[here].max(), gaps.size[here], gaps.step[here], ONE_SIDED) / ONE_SIDED
    slope = float(gaps.sensitivity[here])
    doubt = (slope * null.factor_se) ** 2
    sampling = float(se) ** 2 - doubt
    far, near = float(np.abs(gaps.beyond[here]).max()), abs(float(gaps.excess[here]))
    width = float(gaps.high[here] - gaps.low[here])
    as_it_is = _deciding_se(rule, ruled_out, far, near, width) ** 2
    measured = as_it_is if null.factor_se else _deciding_se(rule, ruled_out, np.inf, 0, 0) ** 2
    if as_it_is - doubt >= measured / 2 > 0:
        return Needs(*_more_responses(sizes, min((as_it_is - doubt) / sampling, 0.9), 0))
    if measured <= 0:
        return Needs()

    def leaving(share: float) -> Needs:
        """If sampling may take up this share of the variance, and the reliability the rest."""
        kept = min(sampling, share * measured)
        pairs = max(slope**2 * null.variance_per_pair / (measured - kept), FEWEST_PAIRS)
        more = _more_responses(sizes, kept / sampling * (1 + 1e-9), pairs)
        return Needs(*more, _rounded_up(pairs - null.reliability.pairs))

    return min(map(leaving, (0.5, 0.7, 0.85, 0.95)), key=sum)


def true_shifts(evidence: Evidence, rule: Rule, ruled_out: float) -> dict[str, TrueShift]:
    """Each group against everyone else. One that is too small to show has no figures. (15)"""
    sample, contrasts, null = evidence.scored, evidence.contrasts, evidence.estimator.null
    gaps, shown = rule.gaps, shown_comparisons(contrasts) & ~np.isnan(rule.gaps.estimate[:, 0])
    cleared = np.abs(gaps.bounds(ONE_SIDED)).max(0)[:, 0] < ruled_out
    intervals = np.column_stack(gaps.bounds(Z95))
    rated, everyone = (
        large_groups(each.students * sample.reported, MUST_CLEAR)
        for each in (sample, evidence.everyone)
    )
    found = {}
    for code in np.flatnonzero(evidence.everyone.responses).tolist():
        name, required = sample.names[code], rated[code] or everyone[code]
        at, sign = contrasts.against_the_rest.get(name, (0, 0))
        if not (sign and shown[at]):
            found[name] = TrueShift(
                estimate=None, range=None, interval=None, cleared=False, required=required
            )
            continue
        own, possible, needs = int(sample.responses[code]), sign * gaps.beyond[at, 0], Needs()
        if not (cleared[at] or rule.fails[at, 0]):
            both = int(sample.responses @ (contrasts.first[at] | contrasts.second[at]))
            needs = _needs(rule, at, null, (own, both - own), ruled_out)
        found[name] = TrueShift(
            estimate=None if null.is_range else possible[1],
            range=(possible.min(), possible.max()),
            interval=(min(sign * intervals[at]), max(sign * intervals[at])),
            cleared=cleared[at],
            failed=rule.fails[at, 0],
            required=required,
            **needs._asdict(),
        )
    return found
