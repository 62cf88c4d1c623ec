"""True shifts, the raters' reliability, and what a pass rules out."""

from dataclasses import replace

import numpy as np
import pandas as pd
import plain_method
import pytest
import verdicts
from guarantees import Programme, verdict
from harness import audit_of, scored
from hypothesis import given
from hypothesis import strategies as st

import evenhand
from evenhand.stats.contrasts import Contrasts
from evenhand.stats.gaps import Fair, least_z
from evenhand.stats.group_gaps import GapEstimator
from evenhand.stats.reliability import Reliability, measured
from evenhand.stats.sample import Sample

seeds = st.integers(0, 2**32 - 1)
APART = Programme(6, 4000, (0.3, 0.7), (-0.56, 0.24), (1, 1), 0, 0, 5, 0.8, 0.85, 1)


def case_of(data, **more):
    return evenhand.audit(**data, **more).cases[-1]


def drawn(seed=0, shift=0, **settings):
    programme = replace(APART, **settings)
    programme = programme.shifted(0, shift) if shift else programme
    return programme.responses(np.random.default_rng(seed))


def sample_of(data):
    human, machine = data["human"] * 1.0, data["machine"] * 1.0
    names, group = np.unique(data["group"], return_inverse=True)
    ratings = np.column_stack([human, data["human2"]]) if "human2" in data else None
    return Sample(tuple(names), group, 0 * group, human, machine, machine, None, ratings)


@given(seeds, st.booleans())
def test_the_fast_method_is_the_plain_one(seed, declare):
    rng = np.random.default_rng(seed)
    share, apart, any_ = rng.uniform(0.2, 0.8), rng.uniform(-1.2, 1.2), Programme.draw(rng)
    two = {"shares": (share, 1 - share), "means": (apart / 2, -apart / 2), "variances": (1, 1.3)}
    data = replace(any_, rows=rng.integers(300, 1500), bias=rng.normal(0, 0.2), **two).responses(
        rng
    )
    declared = rng.uniform(0.5, 0.9) if declare else None
    plain, found = plain_method.judge(data, declared), case_of(data, reliability=declared)
    assert found.true_shift["a"].range == pytest.approx(plain["range"], abs=1e-3)
    assert found.true_shift["a"].interval == pytest.approx(plain["interval"], abs=1e-3)
    assert found.true_shift["a"].cleared == plain["cleared"]

    sample = sample_of(data)
    known = measured(sample).reliability
    known = Reliability("declared", declared) if declared and known.source == "range" else known
    estimator, contrasts = GapEstimator.of(sample, known), Contrasts.of(("a", "b"), sample.students)
    gaps = estimator.gaps(sample.counts, contrasts, estimator.design_effects(sample))
    for name in ("accuracy", "shift"):
        fair = Fair(gaps[name].fair, gaps[name].fair_variance, gaps[name].sensitivity)
        z = least_z(gaps[name].estimate, gaps[name].null_se, fair)
        assert abs(z.item()) == pytest.approx(plain[f"{name}_z"], abs=0.02)


@pytest.mark.parametrize("shift", [0, -0.2, 0.3])
@pytest.mark.parametrize("copies", [False, True])
def test_with_second_ratings_it_is_the_instrumental_estimate(shift, copies):
    data = drawn(1, shift, rows=60_000, copies=copies)
    rows = pd.DataFrame({name: data[name] for name in ("human", "machine", "human2")})
    means = rows.groupby(data["group"]).transform("mean")
    cov, gap = (rows - means).cov(), means.iloc[0] - means.iloc[-1]
    expected = (gap.machine - cov.machine.human2 / cov.human.human2 * gap.human) / rows.human.std()
    found = case_of(data).true_shift
    assert found["a"].estimate == -found["b"].estimate == pytest.approx(expected, abs=0.012)
    assert found["a"].estimate == pytest.approx(0 if copies else shift, abs=0.025)


@pytest.mark.parametrize("twice", [0.03, 0.2])
def test_the_interval_covers_the_true_shift_and_is_no_wider_than_it_must_be(twice):
    found = [case_of(drawn(n, -0.15, rows=2000, twice=twice)).true_shift["a"] for n in range(150)]
    low, high = np.array([each.interval for each in found]).T
    assert np.mean((low < -0.15) & (high > -0.15)) >= 0.91
    assert np.mean(high - low) < 1.25 * 2 * 1.96 * np.std([each.estimate for each in found])


def test_the_source_is_second_ratings_then_a_declared_value_then_a_range():
    data = drawn(means=(-0.84, 0.36))
    once = {key: value for key, value in data.items() if key != "human2"}
    real = np.corrcoef(data["human"], data["human2"])[0, 1]
    cases = [
        case_of(data, reliability=0.99),
        case_of(once, reliability=real, human_qwk=0.99),
        case_of(once, human_qwk=real),
        case_of(once),
        case_of(once, reliability=0.3),  # less than the machine's agreement allows
    ]
    sources = [case.reliability.source for case in cases]
    assert sources == ["second ratings", "declared", "declared", "range", "range"]
    assert [case.verdict for case in cases] == ["pass"] * 3 + ["inconclusive"] * 2
    assert cases[0].reliability.estimate == pytest.approx(real, abs=0.02)
    assert cases[3].true_shift["a"].estimate is None
    for case in cases:
        shift = case.true_shift["a"]
        assert shift.interval[0] < shift.range[0] <= shift.range[1] < shift.interval[1]
        assert shift.interval[0] < 0 < shift.interval[1]


def test_a_bias_that_is_hidden_at_equal_human_score_fails():
    case = case_of(drawn(shift=0.2, rows=8000))
    assert abs(case.standing["a"].shift) < 0.05
    assert "with the same true score" in audit_of(case.to_dict(), "score_shift")["message"]
    assert case.verdict == "fail"


@pytest.mark.parametrize("machine", ["human", "human2", "mean"])
@pytest.mark.parametrize("human", ["human", "mean", "sum"])
def test_no_rater_is_biased_and_nor_is_their_mean(human, machine):
    data = drawn(rows=30_000)
    data |= {"sum": data["human"] + data["human2"], "mean": (data["human"] + data["human2"]) / 2}
    times, ratings = 1 + (human == "sum"), {"human1": data["human"], "human2": data["human2"]}
    scale = np.arange(0, 5 * times + 0.1, times / 2)
    given = data[human], data[machine] * times, data["group"]
    case = evenhand.audit(*given, **ratings, scale=scale, by="cohort").cases[0]
    assert audit_of(case.to_dict(), "score_shift")["verdict"] != "fail"
    assert case.true_shift["a"].interval[0] < 0.02 > -case.true_shift["a"].interval[1]


def test_a_resolved_score_is_more_reliable_than_its_ratings():
    data = drawn(rows=30_000)
    one = np.corrcoef(data["human"], data["human2"])[0, 1]
    ratings = {"human1": data["human"], "human": (data["human"] + data["human2"]) / 2}
    case = case_of(data | ratings | {"scale": np.arange(0, 5.1, 0.5)})
    assert case.reliability.estimate == pytest.approx(2 * one / (1 + one), abs=0.005)
    assert case.true_shift["a"].estimate == pytest.approx(0, abs=0.03)


def test_second_ratings_that_were_asked_for_on_disagreement_do_not_mislead():
    data = drawn(rows=40_000)
    asked = (data["human"] != data["machine"]) & (data["human"] < 4)
    case = case_of(data | {"human2": np.where(asked, data["human2"], np.nan)})
    assert case.true_shift["a"].estimate == pytest.approx(0, abs=0.04)


@pytest.mark.parametrize("scorer", ["scores", "python:echo:score"])
def test_an_item_with_few_second_ratings_borrows_whichever_items_are_run(project, scorer):
    project.write("echo.py", "def score(texts):\n    return texts\n")
    parts = [
        pd.DataFrame({k: v for k, v in drawn(n, twice=twice).items() if k not in ("scale", "by")})
        for n, twice in enumerate((0.2, 0.002))
    ]
    frame = pd.concat([part.assign(item=name) for part, name in zip(parts, "xy", strict=True)])
    options = (f"--scorer={scorer}", "--by=group", "-k", "score_shift")
    whole = project.audit(frame.assign(text=frame.machine), *options)
    x, y = (whole.case(item)["reliability"] for item in "xy")
    assert (x["source"], y["source"]) == ("second ratings", "borrowed")
    assert y["interval"][0] < x["interval"][0] < x["interval"][1] < y["interval"][1]
    assert whole.case("y")["verdict"] == "pass"
    assert project.audit("data.csv", *options, "--item=y").report["cases"] == [whole.case("y")]


def test_thin_data_is_inconclusive_and_says_what_would_decide_it(project):
    outcome = project.audit(scored(males=22, females=24))
    assert (outcome.code, outcome.only["true_shift"]["male"]["cleared"]) == (5, False)
    assert "A true shift of 0.25 SD is not ruled out for male students" in outcome.output
    assert "more responses by male students and" in outcome.output
    assert project.audit("data.csv", config="limits.ruled_out = 0.6").code == 0


@pytest.mark.parametrize(
    "settings", [{"rows": 120}, {"rows": 300, "twice": 0}, {"twice": 0, "means": (-0.84, 0.36)}]
)
def test_what_it_asks_for_decides_the_case(settings):
    decided = []
    for seed in range(25):
        programme = replace(APART, **settings)
        case = case_of(drawn(seed, **settings))
        needs = case.true_shift["a"]
        if needs.cost:
            sizes = np.add([*case.groups.values()], [needs.more_responses, needs.more_from_others])
            pairs = case.reliability.rated_twice + needs.more_second_ratings
            more = {"rows": sizes.sum(), "shares": tuple(sizes / sizes.sum())}
            data = replace(programme, **more, twice=pairs / sizes.sum())
            after = case_of(data.responses(np.random.default_rng(seed + 100)))
            decided.append(after.true_shift["a"].cleared or after.verdict == "fail")
            assert sizes.sum() <= 4000
            assert pairs < 1500
    assert len(decided) >= 20
    assert np.mean(decided) >= 0.75


@pytest.mark.parametrize(("size", "verdict"), [(150, "pass"), (200, "inconclusive")])
def test_every_group_of_200_must_be_cleared_and_a_smaller_one_is_named(project, size, verdict):
    data = verdicts.fair(np.random.default_rng(1), 1500, 1500)
    data["group"][:size] = "other"
    frame = pd.DataFrame(data).rename(columns={"group": "gender"})
    outcome = project.audit(frame, config="limits.ruled_out = 0.06")
    assert [each["cleared"] for each in outcome.only["true_shift"].values()] == [True, True, False]
    assert outcome.only["verdict"] == verdict
    assert "Not cleared by gender: other." in outcome.output


def test_groups_that_barely_overlap_still_get_a_fit():
    table = [[139, 333, 7, 343, 3573, 1118, 9, 1098, 2933], [109, 71, 0, 70, 246, 35, 0, 33, 55]]
    group, human, machine = np.unravel_index(np.repeat(np.arange(18), np.ravel(table)), (2, 3, 3))
    data = {"human": human, "machine": machine, "group": np.array(["a", "b"])[group]}
    for declared in (0.55, 0.6, 0.65, 0.7):
        found = case_of(data, reliability=declared).true_shift["a"].range
        assert found == pytest.approx(plain_method.judge(data, declared)["range"], abs=2e-3)


@pytest.mark.parametrize("value", [0, 80, -0.5])
def test_a_reliability_is_a_share(value):
    with pytest.raises(evenhand.InputError, match="reliability"):
        case_of(drawn(rows=100), reliability=value)


@pytest.mark.parametrize("levels", [2, 3])
@pytest.mark.parametrize("declare", [False, True])
def test_a_fair_scorer_that_is_noisier_than_very_consistent_raters_does_not_fail(levels, declare):
    settings = {"levels": levels, "humans": 0.99, "machine": 0.83, "rows": 8000}
    runs = [drawn(seed, **settings) for seed in range(12)]
    for data in runs if declare else ():
        data["reliability"] = np.corrcoef(data["human"], data.pop("human2"))[0, 1]
    assert sum(verdict(data) == "fail" for data in runs) <= 1
    biased = [drawn(seed, 0.25, **settings) for seed in range(12)]
    assert "pass" not in map(verdict, biased)
    plain = plain_method.judge(runs[0], runs[0].get("reliability"))
    assert case_of(runs[0]).true_shift["a"].range == pytest.approx(plain["range"], abs=2e-3)
