"""The training-data study, and training on a Dask cluster."""

import os
import signal
import time
from xml.etree import ElementTree

import claims
import numpy as np
import pandas as pd
import pytest
from harness import written
from scipy import stats
from sklearn import metrics
from statsmodels.stats.anova import AnovaRM

import evenhand
from evenhand.config.settings import Settings
from evenhand.engine.plan import Plan

ITEMS = ("gelatin", "bathtub", "sandwater1")
STUDY = ("--scorer=ngram", "--study")
FEW_SEEDS = "[experiment]\nseeds = 2\n"


def test_the_tables_follow_from_the_predictions(project):
    frame = written(ITEMS)
    outcome = project.audit(frame, *STUDY, "--predictions", config=FEW_SEEDS)
    out, (study,) = project.path / "reports/out", outcome.report["studies"]
    scores = pd.read_csv(out / "predictions.csv").query(
        "seed == 0 and training in ['mixed', 'male', 'female']"
    )
    scores = scores.join(frame[["gender", "human"]].set_axis(frame.index + 2), on="row")
    assert set(scores.groupby("training").size()) == {len(frame)}

    grid = pd.read_csv(out / "study/grid.csv")
    assert len(grid) == 3 * 3 * 3
    for cell in grid.itertuples():
        own = scores[(scores["item"] == cell.item) & (scores.training == cell.training)]
        own = own if cell.test == "mixed" else own[own.gender == cell.test]
        assert cell.accuracy == pytest.approx(metrics.accuracy_score(own.human, own.score))
        assert cell.mae == pytest.approx(metrics.mean_absolute_error(own.human, own.score))

    accuracy = grid.set_index(["training", "test", "item"]).accuracy.sort_index()
    msg = scores.groupby(["training", "gender", "item"])[["human", "score"]].mean()
    msg = msg.loc["male", "male"] - msg.loc["male", "female"]
    found = {(test["training"], test["of"]): test["p_value"] for test in study["t_tests"]}
    for key, pair in {
        ("mixed", "male − female accuracy"): (
            accuracy["mixed", "male"],
            accuracy["mixed", "female"],
        ),
        ("female", "mixed − female model's accuracy"): (
            accuracy["mixed", "mixed"],
            accuracy["female", "mixed"],
        ),
        ("male", "ΔMSG"): (msg.human, msg.score),
    }.items():
        assert found[key] == pytest.approx(stats.ttest_rel(*pair).pvalue)
    anova = AnovaRM(grid[grid.test == "mixed"], "accuracy", "item", ["training"]).fit().anova_table
    assert study["anovas"][0]["p_value"] == pytest.approx(anova["Pr > F"].iloc[0])

    assert all(test["student_interval"] for test in study["t_tests"] + study["effects"])
    assert {row["effect"] for row in study["effects"]} == {"mix", "size", "remedy"}
    assert study["noise_floor"]["low"] < study["noise_floor"]["high"]
    assert {path.name for path in (out / "study").glob("*.svg")} == {"msg-1.svg", "dose-1.svg"}
    for path in (out / "study").glob("*.svg"):
        assert ElementTree.parse(path).findall(".//{*}path[@clip-path]")


def test_matched_sets_differ_in_their_mix_alone(project):
    project.write("data.csv", written(every=1))
    plan = Plan(Settings.of({"data": "data.csv", "scorer": "ngram", "study": True}, ""))
    data, seen = plan.responses, {}
    for split in plan.splits(plan.candidates["ngram"]):
        assert not set(split.train) & set(split.test)
        if split.training.startswith("matched"):
            levels = np.bincount(data.human[split.train].astype(int)).tolist()
            assert seen.setdefault((split.fold, split.repeat), levels) == levels
            share = data.groups["gender"].codes[split.train].mean()
            assert share == pytest.approx(float(split.training[8:-1]) / 100, abs=0.01)
    assert len(seen) == 3 * 5


def test_it_finds_groups_that_write_apart_and_not_groups_that_write_alike():
    def claimed(apart, runs):
        data = (claims.responses(seed, apart, (90, 150)) for seed in range(runs))
        return sum(claims.claims_an_effect(each, 0, seeds=2) for each in data)

    assert claimed(True, 3) == 3
    assert claimed(False, 12) <= 1


def test_findings_fail_no_build_but_the_mixed_models_tests_gate_under_paper(project):
    frame = claims.responses(0, True, (500, 500))
    wide = "".join(f"{name} = 0.99\n" for name in ("accuracy_gap", "equalized_odds", "score_shift"))
    config = f"[limits]\n{wide}{FEW_SEEDS}"  # which only a model that cannot score a group is past
    outcome = project.audit(frame, *STUDY, "-rx", config=config)
    assert outcome.code == 0
    assert outcome.case(training="male")["verdict"] == "fail"
    assert "XFAIL audits/test_study.py::test_mix_at_equal_size" in outcome.output
    assert project.audit("data.csv", *STUDY, config=config + "gate = true").code == 1

    biased = written(ITEMS, bias=True)
    checks = project.audit(biased, *STUDY, "--policy=paper", config=FEW_SEEDS).report["checks"]
    gates = {check["name"]: check["verdict"] for check in checks if check["gated"]}
    assert gates.keys() == {"study_bias", "study_disparity", "accuracy_across_items"}
    assert gates["study_disparity"] == "fail"


def test_one_item_is_paired_by_fold_and_one_split_cannot_be_tested(project):
    (study,) = project.audit(written(), *STUDY, config=FEW_SEEDS).report["studies"]
    assert (study["paired_by"], study["t_tests"][0]["df"]) == ("folds", 2)
    (study,) = project.audit("data.csv", *STUDY, "--holdout").report["studies"]
    assert "cannot be run" in study["answers"]["bias"]["paper"]
    assert {row["claim"] for row in study["effects"]} == {"cannot be tested"}


def test_any_attribute_and_a_wide_file(project):
    frame = written().drop(columns=["item", "id", "gender"])
    frame = frame.assign(
        L1=["Thai", "Urdu", "Igbo", "Urdu"] * 85 + ["Thai"] * (len(frame) - 340), B=3 - frame.human
    )
    outcome = project.audit(frame, *STUDY, "--by=L1", "--item-columns=human,B", config=FEW_SEEDS)
    (study,) = outcome.report["studies"]
    assert (study["trainings"], study["groups"]) == (
        ["mixed", "Igbo", "Thai", "Urdu"],
        ["Thai", "Urdu"],
    )
    shuffled = project.audit(
        frame.drop_duplicates("text").sample(frac=1, random_state=0),
        *STUDY,
        "--by=L1",
        "--item-columns=human,B",
    )
    assert (
        shuffled.report["studies"]
        == project.audit(
            frame.drop_duplicates("text"), *STUDY, "--by=L1", "--item-columns=human,B"
        ).report["studies"]
    )


def test_a_cluster_gives_the_same_results_when_a_worker_is_killed(project):
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    project.write("data.csv", written(ITEMS))
    given = {"data": "data.csv", "scorer": "ngram", "study": True, "cache_dir": "local"}
    expected = evenhand.evaluate(**given).studies[0].to_dict()
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        cluster.get_client() as client,
    ):
        victim, _ = client.run(os.getpid).values()
        process = project.start(
            "evenhand", "audit", "data.csv", *STUDY, f"--cluster={cluster.scheduler_address}"
        )
        while len(list(project.path.glob(".evenhand-cache/predictions/*"))) < 20:
            assert process.poll() is None
            time.sleep(0.01)
        os.kill(victim, signal.SIGKILL)
        done_by_then = len(list(project.path.glob(".evenhand-cache/predictions/*")))
        outcome = project.finish(process)
    assert outcome.report["studies"] == [expected]
    assert done_by_then < 378
    assert "needs 378 trainings" in outcome.output


def test_with_one_item_the_sweep_and_the_noise_floor_are_of_the_whole_item(project):
    frame = written(every=1)
    report = evenhand.evaluate(frame, scorer="ngram", study=True, experiment={"seeds": 1})
    (swept,) = report.table("sweep").query("training == 'mixed' and metric == 'eo'")["mean"]
    assert swept == pytest.approx(report.cases[0].metrics.eo)
    rng, counts, fair = np.random.default_rng(0), np.zeros((4, 4)), []
    for table in report.cases[0].tables.values():
        for human, machine, n in table.counts:
            counts[human, machine] += n
    chances = (counts / counts.sum(1, keepdims=True)).cumsum(1)[frame.human]
    for _ in range(200):
        machine = (rng.random((len(frame), 1)) > chances).sum(1)
        fair.append(evenhand.audit(frame.human, machine, frame.gender).cases[0].metrics.eo)
    assert report.studies[0].noise_floor.median == pytest.approx(np.median(fair), rel=0.25)
