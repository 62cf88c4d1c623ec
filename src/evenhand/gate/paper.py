"""The `paper` policy: the thresholds of Latif, Zhai and Liu, on point estimates, as written."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from ..arrays import Floats, ratio
from ..bounds import SHOWN
from ..stats import metrics
from ..stats.paired import Paired, paired_t
from ..stats.sample import Sample
from ..text import p_text
from .findings import Check, Finding, judge
from .limits import Limits

AUDITS = ("accuracy_gap", "mean_score_gap", "equalized_odds")
ASSUMED_ACCURACY = 0.8


def fisher_exact(right: Floats, total: Floats) -> float:
    """Two-sided p for equal accuracy: the chance of all tables no likelier than this one."""
    from scipy.special import gammaln

    hits = right.sum()
    k = np.arange(max(hits - total[1], 0), min(hits, total[0]) + 1)
    weight = -sum(gammaln(n + 1) for n in (k, total[0] - k, hits - k, total[1] - hits + k))
    chance = np.exp(weight - np.max(weight))
    return float(chance[chance <= chance[k == right[0]] * (1 + 1e-7)].sum() / chance.sum())


def thresholds(sample: Sample, limits: Limits) -> list[Finding]:
    """The paper's three questions, each on the pair of groups that does worst."""
    pairs = np.array(list(combinations(np.flatnonzero(sample.students >= SHOWN), 2)))
    if not len(pairs):
        reason = "There are not two groups of 10 or more students."
        return [Finding.open(name, "paper", reason) for name in AUDITS]
    tables = sample.tables
    right, total = np.trace(tables, axis1=1, axis2=2)[pairs], tables.sum((1, 2))[pairs]
    gap, pooled = -np.diff(right / total)[:, 0], right.sum(1) / total.sum(1)
    z = ratio(gap, np.sqrt(pooled * (1 - pooled) * (1 / total).sum(1)), 0)
    # One pair at a time: all pairs of long scales at once would not fit in memory.
    msg = np.array([metrics.machine_msg(tables[a], tables[b], sample.levels) for a, b in pairs])
    eo = np.array([metrics.equalized_odds(tables[a], tables[b]) for a, b in pairs])

    def worst(values: Floats) -> tuple[int, tuple[str, str], str]:
        at = int(np.nan_to_num(np.abs(values), nan=-1).argmax())
        first, second = (sample.names[group] for group in pairs[at])
        return at, (first, second), f"{first} − {second}"

    at, groups, label = worst(z)
    p = min(fisher_exact(right[at], total[at]) * len(pairs), 1)
    text = f"The accuracy gap ({label}) is {gap[at]:.3f}, {p_text(p)}; "
    text += f"the paper needs p > {limits.paper_p:g}."
    if (accuracy := float(metrics.accuracy(tables.sum(0)))) <= ASSUMED_ACCURACY:
        text += f" Accuracy is {accuracy:.0%}, and the paper's thresholds assume more than 80%."
    verdict = judge(p > limits.paper_p)
    checks = [
        Check("accuracy", verdict, text, gap[at], p_value=p, alpha=limits.paper_p, groups=groups)
    ]
    for name, values, limit in (("msg", msg, limits.paper_msg), ("eo", eo, limits.paper_eo)):
        at, groups, label = worst(values)
        value = float(values[at])
        text = f"{name.upper()} ({label}) is {value:.3f}; the paper needs a size under {limit:g}."
        if np.isnan(value):
            text = "EO is undefined: the groups do not share two human scores."
        verdict = judge(round(abs(value), 12) < limit, value)
        checks.append(Check(name, verdict, text, value, limit=limit, groups=groups))
    return [Finding(name, "paper", (check,)) for name, check in zip(AUDITS, checks, strict=True)]


def across_items(name: str, what: str, test: Paired | None, limits: Limits) -> Finding:
    """One of the paper's paired t-tests, as a gate."""
    if test is None:
        reason = f"The paired t-test of {what} needs two items, or folds, with both groups."
        return Finding.open(name, "paper", reason, required=False)
    text = (
        f"Paired t-test of {what}: mean {test.mean:.3f}, t({test.df}) = {test.t:.2f}, "
        f"{p_text(test.p_value)}; the paper needs p > {limits.paper_p:g}."
    )
    verdict = judge(test.p_value > limits.paper_p)
    check = Check(
        name,
        verdict,
        text,
        test.mean,
        test.interval,
        0.95,
        p_value=test.p_value,
        alpha=limits.paper_p,
    )
    return Finding(name, "paper", (check,), details={"t": test.t, "df": test.df})


def accuracy_across_items(
    samples: Sequence[Sample], pair: tuple[int, int], limits: Limits
) -> Finding:
    """Pair the two groups' accuracies by item."""
    usable = [s for s in samples if s.students[list(pair)].min() >= SHOWN]
    gaps = np.array([np.subtract(*metrics.accuracy(s.tables[list(pair)])) for s in usable])
    what = "{} − {} accuracy across items".format(*(samples[0].names[g] for g in pair))
    return across_items("accuracy_across_items", what, paired_t(gaps), limits)
