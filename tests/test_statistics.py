"""The statistics, against scipy, statsmodels and scikit-learn."""

import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
import verdicts
from harness import audit_of
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from statsmodels.stats.anova import AnovaRM, anova_lm
from statsmodels.stats.contingency_tables import StratifiedTable
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep

import evenhand
from evenhand.stats.fisher import fisher_exact
from evenhand.stats.gaps import gaps
from evenhand.stats.measures import audit_measures
from evenhand.stats.paired import holm, paired_t, repeated_anova
from evenhand.stats.sign_flip import sign_flip

seeds = st.integers(0, 2**32 - 1)


def case_of(data, **more):
    return evenhand.audit(**data, **more).to_dict()["cases"][-1]


def tables(data):
    frame = pd.DataFrame(data)
    each = (frame[frame.group == group] for group in ("male", "female"))
    return [
        metrics.confusion_matrix(f.human, f.machine, labels=range(4))[None, None] * 1.0
        for f in each
    ]


def matched(data):
    return gaps(*tables(data), audit_measures((0.0, 1.0, 2.0, 3.0)), np.ones(1))


@given(seeds)
def test_the_metrics_are_scikit_learns(seed):
    data = verdicts.biased(np.random.default_rng(seed), "docked", 0.3)
    human, machine, male = data["human"], data["machine"], data["group"] == "male"
    found = case_of(data)
    rates = [
        metrics.multilabel_confusion_matrix(human[g], machine[g], labels=range(4))
        for g in (male, ~male)
    ]
    shared = np.intersect1d(human[male], human[~male])
    tpr, fpr = (
        [(r[shared, side, 1] / r[shared, side].sum(1)).mean() for r in rates] for side in (1, 0)
    )
    msg = [scores[male].mean() - scores[~male].mean() for scores in (human, machine)]
    assert found["metrics"] == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(human, machine),
            "mae": metrics.mean_absolute_error(human, machine),
            "precision": metrics.precision_score(human, machine, average="macro", zero_division=0),
            "qwk": metrics.cohen_kappa_score(human, machine, weights="quadratic"),
            "human_msg": msg[0],
            "machine_msg": msg[1],
            "delta_msg": msg[0] - msg[1],
            "eo": max(abs(tpr[0] - tpr[1]), abs(fpr[0] - fpr[1])),
        }
    )
    assert found["standard"]["kappa"] == pytest.approx(metrics.cohen_kappa_score(human, machine))
    assert found["standard"]["pearson"] == pytest.approx(stats.pearsonr(human, machine)[0])


@given(seeds)
def test_the_score_shift_is_the_groups_coefficient_at_equal_human_score(seed):
    data = verdicts.biased(np.random.default_rng(seed), "docked", 0.2)
    fitted = smf.ols("machine ~ group + C(human)", pd.DataFrame(data)).fit()
    shift = audit_of(case_of(data), "score_shift")["estimate"]
    assert shift == pytest.approx(fitted.params["group[T.male]"] / data["human"].std(ddof=1))


def test_the_accuracy_test_is_mantel_haenszels():
    data = verdicts.biased(np.random.default_rng(0), "docked", 0.02, males=40000, females=40000)
    frame = pd.DataFrame(data).assign(right=lambda f: f.human == f.machine)
    strata = [pd.crosstab(f.group, f.right).to_numpy() for _, f in frame.groupby("human")]
    expected = StratifiedTable(strata).test_null_odds()
    found = matched(data)
    assert (found.estimate[0, 0] / found.null_se[0, 0]) ** 2 == pytest.approx(expected.statistic)
    assert found.p_value[0, 0] == pytest.approx(expected.pvalue, rel=1e-3)


@pytest.mark.parametrize(("males", "share"), [(8, 0.8), (25, 0.4), (86, 0.25)])
def test_the_saddlepoint_follows_a_permutation_test(males, share):
    rng = np.random.default_rng(3)
    data = verdicts.biased(rng, "docked", share, "male", males=males, females=300)
    found, male = matched(data), data["group"] == "male"
    drawn, observed = np.zeros(400_000), data["machine"][male].sum()
    for level in range(4):
        at = data["human"] == level
        counts = np.bincount(data["machine"][at], minlength=4)
        drawn += rng.multivariate_hypergeometric(counts, male[at].sum(), len(drawn)) @ np.arange(4)
    at_most, below = (drawn <= observed).mean(), (drawn < observed).mean()
    assert 0 < at_most < 0.02
    assert 0.8 * below <= found.p_value[0, 1] / 2 <= 2 * at_most


def test_an_interval_has_newcombes_width_where_no_error_was_seen():
    scores = [0, 1] * 100
    data = {"human": scores, "machine": scores, "group": ["male"] * 80 + ["female"] * 120}
    low, _ = confint_proportions_2indep(80, 80, 120, 120, method="newcomb")
    assert audit_of(case_of(data), "accuracy_gap")["interval"] == pytest.approx([low, -low])


def test_the_interval_of_qwk_is_statsmodels():
    data = verdicts.fair(np.random.default_rng(0), 3000, 3000)
    expected = cohens_kappa(sum(tables(data))[0, 0], wt="quadratic")
    found = audit_of(case_of(data), "agreement")["interval"]
    assert found == pytest.approx([expected.kappa_low, expected.kappa_upp], abs=1e-4)


def knows_only_the_item(rng, items=20, each=30):
    item = np.repeat(np.arange(items), each)
    scores = {
        name: 3 * (item % 3) + rng.integers(0, 3, len(item))
        for name in ("human", "machine", "human2")
    }
    return scores | {"group": ["m", "f"] * (len(item) // 2), "item": item, "scale": "0:8"}


@pytest.mark.parametrize("policy", ["default", "strict", "williamson", "naep"])
def test_a_scorer_that_knows_only_the_item_has_no_pooled_agreement(policy):
    data = knows_only_the_item(np.random.default_rng(0))
    assert metrics.cohen_kappa_score(data["human"], data["machine"], weights="quadratic") > 0.85
    pooled = case_of(data, policy=policy, human_qwk=0.8)
    assert audit_of(pooled, "agreement")["verdict"] == "fail"
    standard = pooled["standard"]
    figures = [pooled["metrics"], *pooled["tables"].values(), *standard["groups"].values()]
    for each in (*figures, standard, standard["human_human"]):
        assert all(abs(each.get(name, 0)) < 0.15 for name in ("qwk", "pearson", "kappa"))


@given(seeds)
def test_pooled_agreement_is_that_of_scores_standardised_within_items(seed):
    rng = np.random.default_rng(seed)
    data = knows_only_the_item(rng, items=4, each=60)
    data["machine"] = np.where(rng.random(240) < 0.6, data["human"], data["machine"])
    human = pd.Series(data["human"]).groupby(data["item"])
    h, m = ((data[k] - human.transform("mean")) / human.transform("std") for k in list(data)[:2])
    qwk = 2 * np.cov(h, m, ddof=0)[0, 1] / (np.var(h) + np.var(m) + np.mean(m - h) ** 2)
    pooled, audit = (found := case_of(data)), audit_of(found, "agreement")
    (gated,) = (c["estimate"] for c in (audit, *audit["also"]) if c["measure"] == "qwk")
    assert [pooled["metrics"]["qwk"], pooled["standard"]["qwk"], gated] == pytest.approx([qwk] * 3)
    assert pooled["standard"]["pearson"] == pytest.approx(stats.pearsonr(h, m)[0])


@given(seeds)
def test_the_fairness_regressions_are_statsmodels(seed):
    rng = np.random.default_rng(seed)
    data = verdicts.five_groups(rng)
    data["machine"] = data["machine"] + rng.uniform(-0.4, 0.4, 206)
    frame, found = (
        pd.DataFrame(data).assign(e=data["machine"] - data["human"]),
        case_of(data)["standard"],
    )
    for name, y, base in [
        ("overall_score_accuracy", "I(e**2)", "1"),
        ("overall_score_difference", "e", "1"),
        ("conditional_score_difference", "e", "C(human)"),
    ]:
        small, large = (smf.ols(f"{y} ~ {base}{more}", frame).fit() for more in ("", " + group"))
        expected = {
            "r2": large.rsquared_adj - small.rsquared_adj,
            "p_value": anova_lm(small, large)["Pr(>F)"][1],
        }
        assert found[name] == pytest.approx(expected)


@given(st.integers(1, 300), st.integers(1, 300), st.floats(0, 1), st.floats(0, 1))
def test_fishers_test_is_scipys(first, second, a, b):
    right, total = np.array([round(a * first), round(b * second)]), np.array([first, second])
    expected = stats.fisher_exact([right, total - right]).pvalue
    assert fisher_exact(right * 1.0, total * 1.0) == pytest.approx(expected, rel=1e-6)


@given(seeds)
def test_the_papers_test_of_accuracy_is_fishers(seed):
    data = verdicts.biased(np.random.default_rng(seed), "docked", 0.1)
    expected = stats.fisher_exact(pd.crosstab(data["group"], data["human"] == data["machine"]))
    assert case_of(data)["paper"][0]["p_value"] == pytest.approx(expected.pvalue)


@pytest.mark.parametrize("n", [2, 3, 6, 44])
def test_the_paired_tests_are_scipys_and_statsmodels(n):
    values = np.random.default_rng(n).normal(size=(n, 3))
    expected, found = (
        stats.ttest_rel(values[:, 0], values[:, 1]),
        paired_t(values[:, 0] - values[:, 1]),
    )
    assert (found.t, found.df, found.p_value) == pytest.approx(
        (expected.statistic, n - 1, expected.pvalue)
    )
    assert found.interval == pytest.approx(tuple(expected.confidence_interval()))
    long = pd.DataFrame(values).reset_index().melt("index")
    table, anova = (
        AnovaRM(long, "value", "index", ["variable"]).fit().anova_table,
        repeated_anova(values),
    )
    assert (anova.f, *anova.df, anova.p_value) == pytest.approx(tuple(table.iloc[0]))
    p = stats.norm.cdf(values.ravel())
    assert holm(p) == pytest.approx(multipletests(p, method="holm")[1])


def test_no_difference_gives_p_of_one_and_overlapping_folds_give_a_larger_p():
    assert paired_t(np.zeros(6)).p_value == repeated_anova(np.ones((6, 3))).p_value == 1
    assert paired_t(np.ones(1)) is None
    folds = np.array([0.02, 0.03, 0.05])
    assert paired_t(folds, overlap=0.5).t == pytest.approx(paired_t(folds).t / np.sqrt(2.5))


@pytest.mark.parametrize(
    "values", [[1] * 12, [1] * 11 + [-1], [2, 1, 1, 1, 3, 1, -1, 2, 1, 1, 0, 2]]
)
def test_the_sign_flip_test_lies_within_the_exact_one(values):
    sums = np.abs(np.array(list(itertools.product([-1, 1], repeat=12))) @ values)
    assert (
        (sums > sum(values)).mean()
        <= sign_flip(np.array(values, float))
        <= 1.01 * (sums >= sum(values)).mean()
    )


@given(seeds)
def test_a_groups_figures_are_of_trimmed_scores_and_by_each_sources_formula(seed):
    rng = np.random.default_rng(seed)
    data = verdicts.five_groups(rng)
    data["machine"] = data["machine"] + rng.normal(0, 0.6, 206).clip(-1.9, 1.9)
    frame = pd.DataFrame(data).assign(machine=data["machine"].clip(-0.4998, 3.4998))
    case = case_of(data, policy=["williamson", "naep"])

    def pooled_sd(rows):
        return np.sqrt((rows.human.var() + rows.machine.var()) / 2)

    gaps = frame.groupby("group").apply(lambda rows: (rows.machine - rows.human).mean())
    expected = {
        "smd": gaps / pooled_sd(frame),
        "naep_smd": gaps / frame.groupby("group").apply(pooled_sd),
    }
    gated = [audit for audit in case["audits"] if audit["name"] == "group_smd"]
    for audit, (key, smds) in zip(gated, expected.items(), strict=True):
        found = {name: group[key] for name, group in case["standard"]["groups"].items()}
        assert found == pytest.approx(smds.to_dict())
        assert abs(audit["estimate"]) == pytest.approx(smds.abs().max())
    fitted = smf.ols("I(machine - human) ~ group", frame).fit()
    assert case["standard"]["overall_score_difference"]["r2"] == pytest.approx(fitted.rsquared_adj)


@pytest.mark.parametrize(("spread", "docked", "verdict"), [(3, 0.25, "fail"), (0.5, 0.08, "pass")])
def test_a_groups_own_spread_does_not_move_williamsons_limit(spread, docked, verdict):
    rng, small = np.random.default_rng(0), np.arange(4000) < 400
    human = (10 + rng.normal(size=4000) * np.where(small, spread, 1.5)).round().clip(1, 20)
    data = {"human": human, "machine": human - docked * small, "group": np.where(small, "a", "b")}
    assert audit_of(case_of(data, policy="williamson"), "group_smd")["verdict"] == verdict
