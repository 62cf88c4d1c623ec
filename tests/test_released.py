"""What users stored with a released version still opens, whole.

`released/format1` was written by 04f61bb, from synthetic data, and is never written again.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from harness import audit_of

import evenhand
from evenhand.results.model import Model

STORED = Path(__file__).parent / "released/format1"
REPORTS = ["scores.report.json", "study.report.json", "model.report.json"]
GAP_AUDITS = ("accuracy_gap", "mean_score_gap", "equalized_odds", "score_shift")
KEPT = {"name", "policy", "waiver"}


@pytest.fixture
def stored(project):
    shutil.copytree(STORED, project.path, dirs_exist_ok=True)
    return project


def untyped_keys(value):
    if isinstance(value, Model):
        return [*value.model_extra, *untyped_keys(vars(value))]
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
    return [key for part in parts for key in untyped_keys(part)]


def figures(value, path=()):
    """Each number, text and null of a JSON value, by its path."""
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, part in parts for at, leaf in figures(part, (*path, key)).items()}


def changed_on_purpose(path, stored):
    """The figures that the changelog says are now computed otherwise."""
    of_a_group = path[1:3] == ("standard", "groups") and path[-1] == "smd"
    audit = next(filter(None, (stored.get((*path[:n], "name")) for n in (3, 4))), None)
    by_the_null_model = str(audit).startswith(GAP_AUDITS) and not KEPT & {*path[3:5]}
    if path[1:] == ("verdict",) and stored.get((path[0], "gated")) is False:
        return True  # these experiments are too small to rule a large shift out
    at_equal_score = audit == "routing" and not {*KEPT, "routed"} & {*path[3:5]}
    return (
        of_a_group
        or at_equal_score
        or audit == "group_smd"
        or by_the_null_model
        or "detectable" in path
        or path[-1:] == ("message",)  # which now gives its units
    )


def assert_same(old, new):
    then, now = figures(old), figures(new)
    for path, value in then.items():
        if changed_on_purpose(path, then):
            continue
        expected = pytest.approx(value, rel=1e-6, abs=1e-9) if type(value) is float else value
        assert now[path] == expected, path


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_opens_whole_and_typed(tmp_path, name):
    report, stored = evenhand.load(STORED / name), json.loads((STORED / name).read_text())
    assert report.to_dict() == stored
    assert untyped_keys(report) == []
    report.save(tmp_path)
    assert json.loads((tmp_path / "report.json").read_text()) == stored
    assert len(report.table("groups")) == sum(len(case["groups"]) for case in stored["cases"])


def test_the_config_gives_the_verdicts_and_figures_that_it_gave(stored):
    old, new = json.loads(Path("scores.report.json").read_text()), stored.run("audit").report
    for key in ("verdict", "rows", "checks", "waivers", "data_digest", "comparison"):
        assert_same(old[key], new[key])
    # Pooled agreement has since been measured within items.
    assert_same([c for c in old["cases"] if c["item"]], [c for c in new["cases"] if c["item"]])
    assert [case["verdict"] for case in old["cases"]] == [case["verdict"] for case in new["cases"]]


def test_the_study_gives_the_figures_that_it_gave(stored):
    old = json.loads(Path("study.report.json").read_text())
    new = stored.run("audit", "--audit-config=study.toml").report
    for key in ("verdict", "rows", "cases", "checks", "scorers"):
        assert_same(old[key], new[key])
    # The sweep and the noise floor have since been computed on whole items.
    for key in ("grid", "disparity", "t_tests", "anovas", "effects"):
        assert_same(old["studies"][0][key], new["studies"][0][key])


def test_a_report_is_still_a_baseline(stored):
    outcome = stored.run("audit", "--compare-with=scores.report.json")
    assert outcome.report["comparison"]["same_data"]
    for case in outcome.report["cases"]:
        assert audit_of(case, "score_shift_regression")["estimate"] == pytest.approx(0)
        assert audit_of(case, "agreement_regression")["estimate"] == pytest.approx(0)


@pytest.mark.parametrize("kind", ["hf", "saved"])
def test_a_saved_model_gives_its_scores_and_knows_its_training_rows(stored, kind):
    pytest.importorskip("transformers", reason="needs the torch extra")
    old = json.loads(Path("model.report.json").read_text())
    report = evenhand.evaluate(
        "answers.csv", scorer={"hf:model": f"{kind}:model"}, predictions=True
    )
    assert report.rows.to_dict() == old["rows"]
    assert report.rows.set_aside["hf:model was trained on it"] > 0
    assert kind == "saved" or report.scorers[0].sha256 == old["scorers"][0]["sha256"]
    expected = pd.read_csv("model.predictions.csv").score
    assert report.table("predictions").score.tolist() == expected.tolist()
    assert expected.nunique() > 1
