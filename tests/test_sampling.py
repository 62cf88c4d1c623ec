"""`evenhand sample`, and the audit of a weighted sample."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from monitoring import audit, responses, sampled
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.weightstats import DescrStatsW

import evenhand


def population(seed=0, size=8000, **more):
    rng = np.random.default_rng(seed)
    frame = responses(rng, size, share=0.1, **more).assign(id=lambda f: "s" + f.index.astype(str))
    return frame.assign(ses=rng.choice(["low", "high"], size, p=[0.3, 0.7]))


def draw(project, frame, *arguments):
    Path("s.csv").unlink(missing_ok=True)
    scored = project.write("scored.csv", frame.drop(columns=["human", "human2"]))
    outcome = project.run("sample", scored, "--out=s.csv", *arguments)
    return outcome, pd.read_csv("s.csv").dropna(axis=1) if outcome.code == 0 else None


@pytest.mark.parametrize("seed", range(4))
def test_it_spends_the_budget_and_its_weights_add_up_to_each_group(project, seed):
    frame, size = population(seed, abler=-0.3 * seed), 150 + 700 * seed
    outcome, chosen = draw(project, frame, f"--size={size}", "--by=gender", "--by=ses")
    assert (chosen.ratings.sum(), chosen.id.is_unique) == (size, True)
    assert list(chosen) == ["id", "sampling_weight", "ratings"]
    both = chosen.merge(frame, on="id")
    for by in ("gender", "ses"):
        totals = both.groupby(by).sampling_weight.sum().to_dict()
        assert totals == pytest.approx(frame[by].value_counts().to_dict())
    assert (both.gender == "male").mean() > 0.25
    for told in (both.gender == "male", both.machine, both.id.str[1:].astype(int)):
        assert abs(np.corrcoef(told, both.index)[0, 1]) < 3.5 / len(both) ** 0.5
    assert "male students" in outcome.output
    assert Path("s.csv").read_text().startswith("id,sampling_weight,ratings,human,human2\n")


def test_the_ratings_go_back_in_and_the_overall_figures_are_of_everyone(project):
    frame = population(abler=-1.0)
    outcome, chosen = draw(project, frame, "--size=1500")
    assert outcome.output.count("which clears them") == 2
    rated = chosen.merge(frame[["id", "human", "human2"]], on="id")
    project.write("rated.csv", rated.assign(human2=rated.human2.where(rated.ratings == 2)))
    outcome = project.audit("scored.csv", "--scores=rated.csv")
    assert (outcome.code, "weighted by their sampling weights" in outcome.output) == (0, True)
    both = rated.merge(frame[["id", "machine"]], on="id")
    given = {"weights": "quadratic", "sample_weight": both.sampling_weight}
    qwk = cohen_kappa_score(both.human, both.machine, **given)
    assert outcome.only["metrics"]["qwk"] == pytest.approx(qwk)
    assert outcome.only["standard"]["qwk"] == pytest.approx(qwk)
    spread = DescrStatsW(both.human, both.sampling_weight).std
    assert outcome.only["human_sd"] == pytest.approx(spread, rel=2e-3)
    assert abs(spread - frame.human.std()) < abs(both.human.std() - frame.human.std())


def test_equal_weights_change_nothing():
    frame = population(size=900, shift=0.3)
    plain, weighted = (
        evenhand.evaluate(f).table("groups") for f in (frame, frame.assign(sampling_weight=7))
    )
    pd.testing.assert_frame_equal(plain, weighted)


def hard_ones(seed, shift):
    """Humans read the boys' low machine scores four times as often as any other response."""
    frame = responses(rng := np.random.default_rng(seed), 20_000, shift).drop(columns="human2")
    chance = np.where((frame.gender == "male") & (frame.machine < 3), 0.2, 0.05)
    read = rng.random(len(frame)) < chance
    return frame.assign(human=frame.human.where(read), week=1, sampling_weight=1 / chance)


def test_a_selection_is_weighted_for_where_it_is_known_and_named_where_it_is_not():
    frame = hard_ones(0, 0)
    known = evenhand.evaluate(frame, period="week", report_dir=None)
    unknown = evenhand.evaluate(frame.drop(columns="sampling_weight"), period="week")
    assert [r.monitoring[0].selection for r in (known, unknown)] == ["weighted", "unknown"]
    assert (known.verdict, "how they were chosen is not known" in str(unknown)) == ("pass", True)
    off = [
        abs(r.table("groups").machine_mean[0] - frame.machine[frame.gender == "male"].mean())
        for r in (known, unknown)
    ]
    assert off[0] < 0.08 < 0.4 < off[1]


def test_a_weighted_report_is_saved_and_compared_with(tmp_path):
    evenhand.evaluate(hard_ones(0, 0)).save(tmp_path)
    worse = evenhand.evaluate(hard_ones(1, 0.4), compare_with=tmp_path, policy=["default", "paper"])
    assert "score_shift_regression" in [audit.name for audit in worse.cases[0].failures]


def test_weighted_intervals_cover_the_truth():
    rated = (hard_ones(seed, 0).dropna() for seed in range(60))
    cases = (
        audit(f.drop(columns="week"), f.sampling_weight.to_numpy(), reliability=0.85).cases[0]
        for f in rated
    )
    assert np.mean([np.prod(case.true_shift["male"].interval) < 0 for case in cases]) > 0.9


def test_half_the_ratings_clear_a_small_group_as_often(tmp_path):
    rng = np.random.default_rng(0)
    frames = [responses(rng, 5000, share=0.1) for _ in range(30)]
    chosen = sum(sampled(rng, frame, 400, tmp_path).verdict == "pass" for frame in frames)
    assert chosen >= sum(audit(f[:800].drop(columns="human2")).verdict == "pass" for f in frames)


@pytest.mark.parametrize(
    ("change", "size", "message"),
    [
        (lambda f: f.drop(columns="id"), 99, "no column 'id'"),
        (lambda f: f.assign(id=f.id.mask(f.index == 4, "s3")), 99, "repeats an id in row 6"),
        (lambda f: f.assign(gender="female"), 99, "not two groups"),
        (lambda f: f.assign(machine="good"), 99, "has no score in rows 2, 3"),
        (lambda f: f, 1, "Raise --size"),
    ],
)
def test_what_cannot_be_sampled_is_explained(project, change, size, message):
    outcome, _ = draw(project, change(population(size=300)), f"--size={size}")
    assert (outcome.code, message in outcome.output) == (4, True)


def test_a_large_budget_takes_everyone_and_no_sample_is_overwritten(project):
    _, chosen = draw(project, population(size=300), "--size=9999")
    assert (len(chosen), {*chosen.sampling_weight}) == (300, {1})
    assert (
        "a new .csv file" in project.run("sample", "scored.csv", "--size=9", "--out=s.csv").output
    )


@pytest.mark.parametrize("cell", ["", "0", "-1", "heavy"])
def test_every_rated_response_needs_its_weight(cell):
    frame = population(size=300).assign(sampling_weight=lambda f: np.where(f.index == 3, cell, "2"))
    with pytest.raises(evenhand.InputError, match="has none in row 5"):
        evenhand.evaluate(frame)


def test_item_narrows_the_sample(project):
    frame = population(size=600).assign(item=np.resize(["a", "b"], 600))
    assert {*draw(project, frame, "--size=80", "--item=b")[1]["item"]} == {"b"}


@pytest.mark.parametrize(("lost", "said"), [(3, False), (90, True)])
def test_ratings_that_did_not_come_back_are_named(lost, said):
    frame = population(size=600).assign(sampling_weight=2.0)
    frame.loc[300:, ["human", "human2", "sampling_weight"]] = np.nan
    frame.loc[: lost - 1, ["human", "human2"]] = np.nan
    assert (f"{lost} of the 300 responses that have" in str(evenhand.evaluate(frame))) == said


@pytest.mark.parametrize("prefix", ["s", "-", "=a", "+", "@"])
def test_each_weeks_sample_joins_from_a_folder_whatever_its_ids(project, prefix):
    frame = population(size=3000).assign(
        id=lambda f: prefix + f.index.astype(str), week=lambda f: 1 + f.index % 2
    )
    for week, part in frame.groupby("week"):
        assert draw(project, part, "--size=200")[0].code == 0
        chosen = pd.read_csv("s.csv", dtype=str)
        assert not chosen.id.str.match("[-+=@]").any()
        human = frame.set_index("id").human[chosen.id.str.lstrip("'")].to_numpy()
        project.write(f"rated/batch {'ab'[week - 1]}.csv", chosen.assign(human=human))
    report = evenhand.evaluate(frame.drop(columns=["human", "human2"]), scores="rated")
    assert ([case.item for case in report.cases], report.rows.read) == ([None], 3000)


def three_groups(seed, shifts, size=60_000):
    """Two groups of a tenth each are rated eight times as often as the third."""
    rng = np.random.default_rng(seed)
    group = rng.choice(3, size, p=[0.8, 0.1, 0.1])
    frame = responses(rng, size, np.array([0, *shifts])[group], share=1).drop(columns="human2")
    chance = np.where(group, 0.8, 0.1)
    return frame.assign(gender=np.array([*"abc"])[group]), chance, rng.random(size) < chance


@pytest.mark.parametrize("shifts", [(0.3, 0.3), (0, 0.5), (-0.4, 0.2)])
def test_all_other_students_count_by_their_numbers_and_not_by_their_ratings(shifts):
    frame, chance, read = three_groups(0, shifts)
    everyone = audit(frame, reliability=0.85).cases[0].true_shift
    sample = audit(frame[read], 1 / chance[read], reliability=0.85).cases[0].true_shift
    for group in "abc":
        assert sample[group].estimate == pytest.approx(everyone[group].estimate, abs=0.02)


def test_the_forecast_for_several_groups_comes_true(project):
    frame, _, _ = three_groups(1, (0, 0), 20_000)
    project.write("evenhand.toml", "reliability = 0.85")
    outcome, chosen = draw(project, frame.assign(id=frame.index, human2=0), "--size=600")
    case = audit(frame.loc[chosen.id], chosen.sampling_weight.to_numpy(), reliability=0.85).cases[0]
    forecast = [float(x) for x in re.findall(r"true shift of ([\d.]+) SD", outcome.output)]
    errors = [np.ptp(case.true_shift[group].interval) / 2 / 1.96 for group in "abc"]
    assert forecast == pytest.approx([2.93 * se for se in errors], rel=0.15)


def test_a_terminal_that_lacks_a_groups_letters_stops_nothing(project):
    project.write("scored.csv", population(size=300).replace({"low": "niedrig ü"}))
    given = ("sample", "scored.csv", "--by=ses", "--size=90", "--out=s.csv")
    outcome = project.spawn("evenhand", *given, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (outcome.code, "niedrig" in outcome.output) == (0, True)
