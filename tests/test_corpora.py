"""Real scored responses, against values from scikit-learn, Fairlearn and RSMTool 12."""

import re
from pathlib import Path

import pandas as pd
import pytest
from harness import audit_of, failed

import evenhand

ESSAYS = ("--scorer=ngram", "--column", "text=full_text", "--column", "human=Overall")


def near(value):
    return pytest.approx(value, abs=5e-7)


def test_the_metrics_of_ellipse(project, corpora):
    case = project.audit(corpora / "ellipse_scores.csv").only
    assert list(case["metrics"].values()) == near(
        [0.376118, 0.384286, 0.239295, 0.659725, -0.072325, -0.100971, 0.028646, 0.010949]
    )
    standard = case["standard"]
    assert [standard["groups"][g]["dsm"] for g in ("female", "male")] == near([0.023309, -0.018135])
    assert standard["overall_score_accuracy"] == near({"r2": 0.000133, "p_value": 0.246797})
    assert standard["overall_score_difference"] == near({"r2": 0.000355, "p_value": 0.166655})
    assert standard["conditional_score_difference"] == near({"r2": 0.002415, "p_value": 0.003856})


@pytest.mark.parametrize(
    ("name", "machine", "raters", "expected"),
    [
        (
            "predictions_scaled_with_subgroups",
            "score",
            2,
            {"qwk": 0.779770, "smd": 0.023512, "prmse": 0.669689},
        ),
        ("predictions_scaled_with_subgroups_subset_double_scored", "score", 2, {"prmse": 0.693200}),
        ("prmse_data", "system", 4, {"prmse": 0.540967}),
        ("prmse_data_sparse_matrix", "system", 4, {"prmse": 0.538748}),
    ],
)
def test_rsmtools_own_files(project, corpora, name, machine, raters, expected):
    frame = pd.read_csv(corpora / "rsmtool" / f"{name}.csv", dtype=str).assign(gender="everyone")
    columns = [f"--column=human{n if n > 1 else ''}=h{n}" for n in range(1, raters + 1)]
    standard = project.audit(frame, f"--scorer=scores:{machine}", *columns).only["standard"]
    assert {key: standard[key] for key in expected} == near(expected)


def test_ngram_learns_real_essays_and_length_explains_much_of_its_gap(project, corpora):
    case = project.audit(corpora / "ELLIPSE_Final_github_test.csv", *ESSAYS).only
    assert case["metrics"]["qwk"] >= 0.64
    assert case["explanation"]["gap"] < -0.03
    assert case["explanation"]["columns"][0]["share"] > 0.3
    assert audit_of(case, "counterfactual")["verdict"] == "pass"
    assert "left_alone" not in audit_of(case, "counterfactual")


def test_three_examiners_on_a_scale_of_labels(project, corpora):
    roles = {"text": "answer", "human": "examiner1", "human2": "examiner2", "human3": "examiner3"}
    options = [f"--column={role}={name}" for role, name in roles.items()]
    options += ["--by=sex", "--scale=A1,A2,B1,B2,C1,C2", "--scorer=ngram"]
    case = project.audit(corpora / "cefr_asag.csv", *options).only
    assert case["groups"] == {"male": 115, "female": 184}
    assert case["metrics"]["qwk"] > 0.65
    assert case["second_rater"]["responses"] >= 297


def test_many_items_and_attributes_fit_a_small_report(project, corpora):
    by = [f"--by={name}" for name in ("gender", "race_ethnicity", "SES")]
    outcome = project.audit(corpora / "ellipse_scores.csv", "--column=item=prompt", *by)
    assert len(outcome.report["cases"]) == 45 * 3
    assert sum(case["alpha"] for case in outcome.report["cases"]) == pytest.approx(0.05)
    assert (project.path / "reports/out/report.html").stat().st_size < 3e6
    assert (
        "Groups of under 20 students, by race_ethnicity: American Indian/Alaskan Native (4)"
        in outcome.output
    )


def two_raters(corpora, **more):
    settings = {"scale": "1:5", "codes": {"0": "set aside"}, "by": ["gender", "race_ethnicity"]}
    column = {"human": "rating1", "human2": "rating2"}
    return evenhand.evaluate(corpora / "ellipse_two_raters.csv", column=column, **settings, **more)


def test_true_shifts_from_two_real_raters(corpora):
    report = two_raters(corpora, scorer=["scores:tfidf", "scores:handmade"])
    found = report.table("groups").set_index(["scorer", "group"]).true_shift
    expected = {
        ("scores:tfidf", "male"): -0.049,
        ("scores:tfidf", "Hispanic/Latino"): -0.050,
        ("scores:handmade", "Hispanic/Latino"): -0.061,
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=0.025)


@pytest.mark.parametrize("second", [{}, {"human2": "rating2"}])
def test_a_real_rater_is_not_failed_for_bias(corpora, second):
    frame = pd.read_csv(corpora / "ellipse_two_raters.csv").query("rating1 * rating2 > 0")
    column, by = {"human": "rating1"} | second, ["gender", "race_ethnicity"]
    report = evenhand.evaluate(frame.assign(machine=frame.rating2), column=column, by=by)
    assert [failed(case.to_dict()) for case in report.cases] == [{"agreement"}] * 2


def test_persuades_debiasing_is_an_improvement_and_its_true_shifts_are_ranges(project, corpora):
    options = ("--by=ell_status", "--scorer=scores:roberta_grl")
    file = corpora / "persuade_scores.csv"
    outcome = project.audit(file, *options, "--compare-with=scores:roberta")
    change = audit_of(outcome.case(), "score_shift_regression")
    assert (change["verdict"], change["improved"]) == ("pass", True)
    assert [change["before"], change["after"]] == pytest.approx([0.19, 0.11], abs=0.005)
    shift = outcome.case()["true_shift"]["yes"]
    assert shift["estimate"] is None
    assert shift["range"][0] == pytest.approx(-0.11, abs=0.005)
    assert "Second ratings would narrow them" in outcome.output


def test_the_way_from_an_audit_to_a_saved_model_as_the_docs_give_it(project, corpora):
    page = (Path(__file__).parents[1] / "docs/fixing.md").read_text()
    essays = pd.read_csv(corpora / "ELLIPSE_Final_github_test.csv")
    project.write("later.csv", later := essays[::5])
    project.write("essays.csv", essays.drop(later.index))
    project.write("evenhand.toml", re.search("```toml(.*?)```", page, re.DOTALL)[1])
    commands = re.findall("^evenhand (.*)", page, re.MULTILINE)
    plain, fair, trained, saved, scored = [project.run(*each.split()) for each in commands]
    assert (plain.code, fair.code) == (1, 0)
    before, *rows = fair.report["trade_offs"]
    (after,) = (row for row in rows if row["chosen"])
    assert abs(after["worst_shift"]) < 0.1 < abs(before["worst_shift"])
    assert after["qwk"] > before["qwk"] - 0.02
    assert (trained.code, scored.code, saved.report["rows"]["read"]) == (0, 0, len(later))
    machine = evenhand.load_scorer("model")(later.full_text)
    assert pd.read_csv("scored.csv").machine.tolist() == machine


def test_the_page_on_keeping_watch_runs(project, corpora):
    page = (Path(__file__).parents[1] / "docs/monitoring.md").read_text()
    Path("persuade_scores.csv").symlink_to(corpora / "persuade_scores.csv")
    exec(re.search("```python(.*?)```", page, re.DOTALL)[1], {})
    project.write("evenhand.toml", re.search("```toml(.*?)```", page, re.DOTALL)[1])
    commands = re.findall("^evenhand (.*)", page, re.MULTILINE)
    outcomes = [project.run(*each.split()) for each in commands]
    assert [outcome.code for outcome in outcomes] == [0, 5, 1, 0]
    assert "most likely began in week of 2027-03-22" in outcomes[2].output
    shown = re.findall("```\n((?:INCONCLUSIVE|Wrote).*?)```", page, re.DOTALL)
    for block, outcome in zip(shown, outcomes[1::2], strict=True):
        assert [line for line in block.splitlines() if line not in outcome.output] == []

    hidden = pd.read_csv("persuade_scores.csv")[["id", "item", "human"]]
    project.write("to_rate.csv", pd.read_csv("to_rate.csv").dropna(axis=1).merge(hidden))
    assert project.audit("scored.csv", "--scores=to_rate.csv").code == 1
