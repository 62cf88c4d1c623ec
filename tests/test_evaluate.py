"""`evenhand.evaluate`, the report that it returns, and that all the ways in give the same one."""

import doctest
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness import failed, scored, two_items, written
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import evenhand
from evenhand.api import arrays, frames
from evenhand.engine import lookahead, run
from evenhand.engine.cases import Cases
from evenhand.gate.policies import POLICIES


def rich():
    """Two items, three attributes, two scorers, a second rater, codes and routed responses."""
    frame = two_items(0.3).assign(
        old=lambda f: f.human.mask(f.index % 7 == 0, 2),
        human2=lambda f: f.human.mask(f.index % 5 == 0, 1).mask(f.index % 3 == 0),
        gender=lambda f: f.gender.str[0].str.upper().mask(f.index % 10 == 0, "X"),
        ELL=lambda f: f.index % 4 == 0,
        grade=lambda f: (9.0 + f.index % 3).where(f.index % 50 > 0),
        flag=lambda f: np.where(f.index % 20 == 3, "REVIEW", None),
    )
    return frame.assign(machine=(frame.machine + 0.1).astype(object).mask(frame.index == 4, "OT"))


RICH = """
by = ["gender", "ELL", "grade+ELL"]
policy = ["default", "paper", "williamson"]
compare_with = "scores:old"
explain = "grade"
codes = { OT = "set aside" }
routing = { column = "flag", values = "REVIEW" }
items.gelatin.limits = { score_shift = 0.2 }
waivers = [{ audit = "score_shift", item = "gelatin", reason = "Known", expires = 2999-01-01 }]
"""
STUDY = 'scorer = "ngram"\nstudy = true\npredictions = true\nexperiment = { seeds = 2 }'


def contents(folder):
    """Every file of a report, less the run's own details."""

    def text(path):
        if path.suffix != ".xlsx":
            return path.read_text()
        return "".join(
            sheet.to_csv() for sheet in pd.read_excel(path, None, engine="calamine").values()
        )

    files = {
        path.relative_to(folder).as_posix(): re.sub(r"An audit of .*", "", text(path))
        for path in folder.rglob("[!.]*.*")
    }
    report = json.loads(files["report.json"])
    page = files["report.html"].partition('id="reproduce"')[0]
    return files | {"report.json": report | {"reproduce": None}, "report.html": page}


@pytest.mark.parametrize(("frame", "config"), [(rich(), RICH), (written(bias=True), STUDY)])
def test_pytest_the_command_line_and_python_write_the_same_files(project, frame, config):
    project.write("data.csv", frame)
    project.write("evenhand.toml", f'data = "data.csv"\n{config}')
    project.run("init")
    assert project.run("audit", "--report-dir=cli").code == 1
    assert project.pytest("audits", "--report-dir=pytest").code == 1
    assert project.pytest("audits", "--report-dir=xdist", "-n2").code == 1
    before = frame.copy()
    report = evenhand.evaluate(frame, audit_config="evenhand.toml")
    pd.testing.assert_frame_equal(frame, before)
    assert report.save("python") == Path("python/report.html")
    expected = contents(Path("cli"))
    for folder in ("pytest", "xdist", "python"):
        assert contents(Path(folder)) == expected, folder
    assert report.to_dict() == json.loads(Path("python/report.json").read_text())
    assert evenhand.load("python").to_dict() == report.to_dict()


@settings(max_examples=15)
@given(
    seed=st.integers(0, 2**32 - 1),
    labels=st.lists(st.sampled_from(["M", "F", "X", "O", "boy", "Girl", "", "NA"]), min_size=3),
    policy=st.sampled_from(list(POLICIES)),
    items=st.integers(1, 3),
)
def test_audit_and_evaluate_are_one_engine(seed, labels, policy, items):
    rng = np.random.default_rng(seed)
    frame = scored(0.2, seed=seed).drop(columns="id")
    frame = frame.assign(
        gender=rng.choice([*labels, "M", "F"], 300), item=rng.integers(items, size=300)
    )
    frame = frame.assign(
        student=frame.index // 2, machine=frame.machine + rng.uniform(-0.3, 0.3, 300)
    )
    columns = frame.human, frame.machine, frame.gender, frame["item"]
    direct = evenhand.audit(*columns, policy, student=frame.student)
    whole = evenhand.evaluate(frame, policy=policy)
    apart = {"contracts": None, "reproduce": None}
    assert direct.to_dict() | apart == whole.to_dict() | apart


def test_letters_are_read_as_the_attributes_name_suggests():
    frame = scored(gender=["M"] * 150 + ["F", "F", "F", "X", "O"] * 30)
    (case,) = evenhand.audit(frame.human, frame.machine, frame.gender).cases
    means = frame.groupby("gender").human.mean()
    assert case.msg_groups == ("male", "female")
    assert case.metrics.human_msg == pytest.approx(means["M"] - means["F"])
    (case,) = evenhand.audit(frame.human, frame.machine, frame.gender, by="form").cases
    assert list(case.groups) == ["F", "M", "O", "X"]


@pytest.mark.parametrize(
    "convert",
    [
        lambda f: f.convert_dtypes(),
        lambda f: f.convert_dtypes(dtype_backend="pyarrow"),
        lambda f: f.astype("category"),
        lambda f: f.astype(object),
        lambda f: f.astype({"machine": "float32"}),
        lambda f: f.set_index(["id", "item"]),
        lambda f: f.set_axis([7] * len(f)),
        lambda f: f.assign(notes=[[n] for n in f.index]).rename(columns={"notes": 0}),
    ],
)
def test_any_kind_of_dataframe_gives_the_report_of_its_csv(project, convert):
    frame = two_items(0.2).assign(
        id=lambda f: 1e12 + f.index % 300, machine=lambda f: f.machine + 0.1
    )
    frame.loc[3, "human"], frame.loc[4, "machine"], frame.loc[5, "gender"] = np.nan, np.nan, None
    expected = evenhand.evaluate(project.write("data.csv", frame))
    found = evenhand.evaluate(convert(frame))
    assert (found.cases, found.rows) == (expected.cases, expected.rows)


def by_first_digit(texts):
    return [int(text[0]) for text in texts]


def test_functions_are_scorers_and_can_be_compared(project):
    frame = scored(0.3).assign(text=lambda f: f.human.astype(str) + f.machine.astype(str))
    scorers = [
        by_first_digit,
        lambda texts: [t[0] for t in texts],
        lambda texts: [t[1] for t in texts],
    ]
    report = evenhand.evaluate(frame, scorer=scorers)
    assert report.scorers[0].name == f"python:{__name__}:by_first_digit"
    assert report.table("scorers").verdict.tolist() == ["pass", "pass", "fail"]
    compared = evenhand.evaluate(frame, scorer={"new": scorers[2]}, compare_with=by_first_digit)
    assert "score_shift_regression" in failed(compared.cases[0].to_dict())
    earlier = evenhand.evaluate(frame, scorer=by_first_digit)
    compared = evenhand.evaluate(frame, compare_with=earlier)
    assert "score_shift_regression" in failed(compared.cases[0].to_dict())
    assert (compared.comparison.paired, compared.comparison.same_data) == (False, True)
    assert list(project.path.iterdir()) == []


def test_an_unfitted_estimator_is_a_recipe_and_a_fitted_one_is_audited_as_given(project):
    frame, other = written(), written(every=2).iloc[1::3]
    recipe = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10))
    fitted = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10)).fit(other.text, other.human)
    weights = fitted[-1].coef_.copy()
    report = evenhand.evaluate(frame, scorer={"recipe": recipe, "fitted": fitted}, predictions=True)
    assert [scorer.audited for scorer in report.scorers] == ["recipe", "as given"]
    assert not hasattr(recipe[-1], "coef_")
    assert (fitted[-1].coef_ == weights).all()
    given = report.table("predictions").query("scorer == 'fitted'").score
    assert given.tolist() == fitted.predict(frame.text).tolist()


def test_a_scorer_that_raises_fails_and_its_message_is_withheld():
    report = evenhand.evaluate(scored(text="MARKER"), scorer=lambda texts: {}[texts[0]])
    assert (report.verdict, "raised KeyError" in str(report)) == ("fail", True)
    assert "MARKER" not in report.to_json() + report._repr_html_()
    assert report.table("scorers").verdict.tolist() == ["fail"]


def test_scores_can_be_a_second_dataframe():
    frame = two_items(0.3)
    scores = frame[["id", "item", "machine"]].iloc[::-1]
    joined = evenhand.evaluate(frame.drop(columns="machine"), scores=scores)
    assert joined.cases == evenhand.evaluate(frame).cases


def test_the_tables_are_those_of_pandas():
    frame = two_items(0.3).assign(gender=lambda f: f.gender.mask(f.index % 300 < 6, "x"))
    report = evenhand.evaluate(frame)
    groups = report.table("groups").dropna(subset="item").set_index(["item", "group"]).sort_index()
    plain = frame.groupby(["item", "gender"]).agg(
        n=("human", "size"),
        human_mean=("human", "mean"),
        human_sd=("human", "std"),
        machine_mean=("machine", "mean"),
        machine_sd=("machine", "std"),
    )
    plain.loc[plain.n < 10, "human_mean":] = np.nan
    assert groups[plain.columns].to_numpy() == pytest.approx(plain.to_numpy(), nan_ok=True)
    assert report.table("items").verdict.tolist() == ["fail", "fail", "pass"]
    failures = report.table("audits").query("item == 'gelatin' and verdict == 'fail'").audit
    assert set(failures) == failed(report.cases[1].to_dict())
    for name, remedy in [("group", "Near it: 'groups'"), ("grid", "study=True")]:
        with pytest.raises(evenhand.InputError, match=remedy):
            report.table(name)


def test_the_studys_tables_are_its_files(project):
    report = evenhand.evaluate(
        written(), scorer="ngram", study=True, experiment={"seeds": 2}, report_dir="out"
    )
    for name in ("grid", "disparity", "t_tests", "anovas", "effects", "sweep", "noise_floor"):
        table, file = report.table(name), pd.read_csv(f"out/study/{name}.csv")
        assert (list(table), len(table)) == (list(file), len(file))


@pytest.mark.parametrize(
    ("data", "keywords", "message"),
    [
        (scored().drop(columns="human"), {}, "no column 'human'"),
        (scored().iloc[:0], {}, "no rows"),
        (pd.DataFrame(), {}, "no column 'human'"),
        (scored(human=lambda f: f.human.mask(f.index == 3, 99)), {}, "off the scale.*row 5"),
        (scored(gender=[["m"]] * 300), {}, "one number or one text"),
        (pd.concat([scored(), scored().human], axis=1), {}, "2 columns named 'human'"),
        (pd.concat({"a": scored()}, axis=1), {}, "several rows of column names"),
        (scored().human, {}, "one pandas DataFrame"),
        (scored().to_numpy(), {}, "one pandas DataFrame"),
        (None, {}, "no data to audit"),
        ("nowhere.csv", {}, "no file or folder"),
        (scored(), {"polcy": "strict"}, "Did you mean 'policy'"),
        (scored(), {"limits": {"qkw": 0.5}}, "Unknown limit"),
        (scored(), {"limits": 0.5}, "limits"),
        (scored(), {"scale": 3}, "A scale is"),
        (scored(), {"by": scored().gender}, "takes names"),
        (scored(), {"column": "human=Overall"}, "column"),
        (scored(), {"by": scored().id.tolist()}, "at most 50"),
        (scored(), {"audit_config": 3}, "A path is needed"),
        (scored(), {"scorer": scored().machine}, "scores:COLUMN"),
        (scored(), {"scorer": 3}, "neither a function nor"),
        (scored(), {"scorers": [len]}, "use scorer="),
        (scored(), {"scorer": len}, "no column 'text'"),
    ],
)
def test_bad_input_is_an_input_error(project, data, keywords, message):
    with pytest.raises(evenhand.InputError, match=message):
        evenhand.evaluate(data, **keywords)


def test_a_failed_contract_carries_the_command_lines_report(project):
    frame = scored(id="same")
    with pytest.raises(evenhand.InputError, match="id that repeats") as raised:
        evenhand.evaluate(frame)
    apart = {"reproduce": None}
    assert raised.value.report.to_dict() | apart == project.audit(frame).report | apart


def test_the_report_in_a_notebook_keeps_names_as_text(project, browser):
    markup = "<img src=x onerror=alert(1)>"
    report = evenhand.evaluate(two_items(0.4).replace({"item": {"gelatin": f'"{markup}'}}))
    page = browser.new_page()
    page.goto(Path(project.write("notebook.html", report._repr_html_())).resolve().as_uri())
    assert "do not ship" in page.locator("h3").inner_text()
    assert markup in page.locator("table").inner_text()
    page.click("summary")
    inner = page.frame_locator("iframe")
    inner.locator("nav a").last.click()
    assert "do not ship" in inner.locator("h1").inner_text()
    assert page.locator("img").count() == inner.locator("img").count() == 0
    page.close()


def test_the_example_notebook_runs(project):
    import nbclient
    import nbformat

    source = shutil.copy(Path(__file__).parents[1] / "docs/example.ipynb", project.path)
    notebook = nbclient.execute(nbformat.read(source, 4), cwd=project.path)
    shown = [out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", [])]
    assert any("FAIL: do not ship" in each.get("text/html", "") for each in shown)
    assert evenhand.load("reports/out").verdict == "fail"


@pytest.mark.parametrize("module", [arrays, frames])
def test_the_examples_in_the_docstrings_run(module):
    result = doctest.testmod(module)
    assert (bool(result.attempted), result.failed) == (True, 0)


def test_a_second_core_changes_nothing(monkeypatch):
    if not lookahead.has_spare_core():
        pytest.skip("needs Linux and two cores")
    frame, judged, judge = scored(0.2, 900, 900, item=np.arange(1800) % 45), [], Cases.judge
    monkeypatch.setattr(Cases, "judge", lambda self, key: judged.append(key) or judge(self, key))
    shared = evenhand.evaluate(frame)
    assert len(judged) < len(shared.cases)
    monkeypatch.setattr(run, "has_spare_core", lambda: False)
    assert evenhand.evaluate(frame).to_dict() == shared.to_dict()


def test_keywords_add_to_the_configs_tables_and_leave_no_old_pass(project):
    config = project.write("mine.toml", "limits.qwk = 0.99")
    assert evenhand.evaluate(scored(), audit_config=config, limits={"smd": 0.1}).verdict == "fail"
    assert evenhand.evaluate(scored(), report_dir="out").verdict == "pass"
    assert evenhand.evaluate(scored(), compare_with=Path("out")).comparison.same_data
    with pytest.raises(evenhand.InputError, match="polcy"):
        evenhand.evaluate(scored(0.5), report_dir="out", polcy="strict")
    assert not Path("out/report.json").exists()
