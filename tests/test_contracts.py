"""A contract that fails names the column, the count and the rows, and nothing is audited."""

import json
import re
from contextlib import nullcontext

import great_expectations as gx
import numpy as np
import pandas as pd
import pytest
from great_expectations.expectations.row_conditions import Column
from harness import scored, two_items, written
from hypothesis import given, settings
from hypothesis import strategies as st

import evenhand
from evenhand.data import splits
from evenhand.data.labels import Labels
from evenhand.data_contracts.arrays import from_arrays
from evenhand.data_contracts.split_contracts import check_splits


def changed(frame, column, value, rows=(3, 8)):
    return frame.assign(
        **{column: frame[column].astype(object).mask(frame.index.isin(rows), value)}
    )


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (scored().drop(columns="human"), "no column 'human'. It has: "),
        (scored().rename(columns={"gender": "sex"}), "no column 'gender'"),
        (scored().iloc[:0], "a header and no rows"),
        (
            changed(scored(), "id", "twin"),
            "Column 'id': 2 rows with an id that repeats within an item: rows 5, 10.",
        ),
        (
            changed(scored(), "human", 99),
            "Column 'human': 2 rows with a value that is off the scale",
        ),
        (changed(scored(), "human", -1), "rows 5, 10"),
        (changed(scored(), "human", 2.3), "rows 5, 10"),
        (changed(scored(human=np.arange(300) % 6), "human", 7), "rows 5, 10"),
        (changed(scored(), "human", "good"), "is not a number"),
        (
            changed(two_items().assign(human=lambda f: f.human / (1 + f.index // 300)), "human", 9),
            "rows 5, 10",
        ),
        (changed(scored(), "machine", 99), "Column 'machine': 2 rows"),
        (changed(scored(), "machine", -1), "Column 'machine': 2 rows"),
        (scored(id=lambda f: f.index // 2), "300 rows with an id that repeats"),
        (changed(scored(), "machine", "two"), "is not a number"),
        (changed(scored(human2=1), "human2", 9), "Column 'human2': 2 rows"),
        (changed(two_items(), "item", ""), "Column 'item': 2 rows with no item"),
        (scored(gender=""), "names no group"),
        (changed(scored(split="test"), "split", "maybe"), "neither train nor test"),
        (
            scored(split=["train", "test"] * 150, student=np.arange(300) // 2),
            "150 rows in a test set, from students",
        ),
        (
            scored(split=lambda f: np.where(f.gender == "male", "train", "test")),
            "could not be audited",
        ),
    ],
)
def test_a_broken_file(project, frame, message):
    outcome = project.audit(frame)
    assert (outcome.code, outcome.report["verdict"], outcome.report["cases"]) == (1, "fail", [])
    assert message in outcome.output
    assert outcome.report["rows"]["read"] == sum(outcome.report["rows"]["set_aside"].values())


def test_nothing_is_trained_on_a_broken_file(project):
    outcome = project.audit(changed(written(), "human", 99), "--scorer=ngram")
    assert outcome.code == 1
    assert not (project.path / ".evenhand-cache").exists()


def test_ids_are_text(project):
    frame = scored()
    frame.loc[:5, "id"] = ["007", "7", "1E5", "100000", "", ""]
    assert project.audit(frame).code == 0


def test_rows_are_set_aside_and_counted(project):
    frame = changed(
        changed(scored(), "human", "", range(3)), "gender", "Prefer not to say", range(2, 9)
    )
    rows = project.audit(frame).report["rows"]
    assert rows == {
        "read": 300,
        "audited": 297,
        "set_aside": {"no human score": 3},
        "unreported": {"gender": 6},
    }


def test_a_split_is_followed_and_long_answers_on_both_sides_are_reported(project):
    frame = written(every=2).assign(split=lambda f: np.where(f.index % 4, "Train", "test"))
    frame["text"] = frame.text.str[:70]
    frame.loc[[0, 1], "text"], frame.loc[[4, 5], "text"] = "a long answer " * 9, "I don't know"
    outcome = project.audit(frame, "--scorer=ngram")
    assert outcome.report["rows"]["set_aside"] == {"training split": (frame.split == "Train").sum()}
    (shared,) = (c for c in outcome.report["notes"] if c["name"].startswith("long answers"))
    assert (shared["count"], shared["rows"]) == (1, [2])


def test_holdout_is_a_fifth(project):
    rows = project.audit(written(), "--scorer=ngram", "--holdout").report["rows"]
    assert rows["audited"] == pytest.approx(rows["read"] / 5, abs=1)


def responses(seed):
    rng, frame = np.random.default_rng(seed), scored(seed=seed)
    student = rng.integers(0, 100, 300) + 100 * (frame.gender == "male")
    columns = {
        "human": frame.human,
        "machine": frame.machine,
        "group": frame.gender,
        "student": student,
    }
    return from_arrays(columns, "gender", None)


@given(st.integers(0, 1000), st.integers(2, 5))
def test_folds_keep_students_whole_and_groups_even(seed, folds):
    data = responses(seed)
    made = splits.mixed(data, None, False, "gender", folds, seed)
    assert sorted(np.concatenate([split.test for split in made])) == list(range(300))
    assert not any(set(data.student[s.train]) & set(data.student[s.test]) for s in made)
    for group in (0, 1):
        students = [
            len(set(data.student[s.test[data.groups["gender"].codes[s.test] == group]]))
            for s in made
        ]
        assert np.ptp(students) <= 1


def test_the_contracts_would_catch_a_faulty_split():
    data = responses(0)
    good = splits.mixed(data, None, False, "gender", 3, 0)
    stray = [splits.Split(None, False, "male", s.pool, s.train, s.test, group=0) for s in good]
    leaky = [splits.Split(None, False, "mixed", s.pool, s.pool, s.test) for s in good]
    for made, name in [
        (good, None),
        (stray, "only that group"),
        (leaky, "both train"),
        (good[1:], "tested once"),
    ]:
        broken = [c.name for c in check_splits(data, made, "gender", True) if not c.passed]
        assert [name in each for each in broken] == [True] * bool(name)


@given(st.integers(0, 1000))
def test_balancing_weights_make_the_groups_alike(seed):
    frame = scored(males=200, females=500, seed=seed)
    frame["weight"] = splits.balancing_weights(
        Labels((frame.gender == "male").to_numpy(int), ("female", "male")), frame.human.to_numpy()
    )
    table = pd.pivot_table(frame, "weight", "human", "gender", aggfunc="sum")
    assert table.male.tolist() == pytest.approx(table.female.tolist())


def test_an_item_with_nothing_to_train_on_fails_its_contract(project):
    frame = written().assign(item=lambda f: np.where(f.index < 2, "new", "gelatin"))
    assert (
        "2 rows of an item with under 2 rows to train on"
        in project.audit(frame, "--scorer=ngram").output
    )


@settings(max_examples=25)
@given(
    st.integers(0, 1000),
    st.sampled_from(["human", "machine", "human2"]),
    st.sampled_from([-9, -1, -0.5, 0.5, 2.3, 4, 5, 6.5, 7, 9, 10, 12, 99, np.inf]),
    st.sampled_from([None, "0:3", "0:10:0.5"]),
)
def test_great_expectations_refuses_the_scores_that_audit_does(seed, column, value, scale):
    frame = scored(seed=seed, item=np.arange(300) % 2, human2=lambda f: f.human).drop(columns="id")
    frame["human"] = frame.human / (1 + frame["item"] * (scale is None))
    frame[column] = frame[column].astype(float).mask(frame.index == seed % 300, value)
    columns = frame.human, frame.machine, frame.gender, frame["item"]
    refused = []
    for call in (
        lambda: evenhand.audit(*columns, human2=frame.human2, scale=scale),
        lambda: evenhand.evaluate(frame, scale=scale),
    ):
        try:
            refused.append(not call())
        except evenhand.InputError:
            refused.append(True)
    assert refused[0] == refused[1]


def suite_of(project, *expectations):
    """A file as Great Expectations itself writes it."""
    suite = gx.ExpectationSuite("ours", list(expectations))
    return "--suite=" + project.write("ours.json", json.dumps(suite.to_json_dict()))


AGES = scored(Age=lambda f: 14 + f.index % 4, school="007", text="MARKER")
GXE = gx.expectations


@pytest.mark.parametrize(
    ("expectation", "message"),
    [
        (GXE.ExpectColumnValuesToBeBetween(column="Age", min_value=14, max_value=17), None),
        (GXE.ExpectColumnValuesToBeBetween(column="Age", max_value=16, mostly=0.7), None),
        (GXE.ExpectColumnValuesToBeInSet(column="school", value_set=["007"]), None),
        (GXE.ExpectTableColumnsToMatchOrderedList(column_list=list(AGES)), None),
        (
            GXE.ExpectColumnValuesToBeBetween(column="Age", max_value=16),
            "75 rows against .*: rows 5, 9,",
        ),
        (GXE.ExpectColumnValuesToMatchRegex(column="text", regex="^a"), "Column 'text': 300 rows"),
        (GXE.ExpectColumnMeanToBeBetween(column="human", min_value=2.5), "does not meet .*mean"),
        (GXE.ExpectTableRowCountToBeBetween(min_value=1000), "does not meet .*row_count"),
        (GXE.ExpectColumnValuesToNotBeNull(column="grade"), "Could not check .*grade"),
        (
            GXE.ExpectColumnValuesToBeBetween(
                column="Age", max_value=16, row_condition=Column("gender") == "female"
            ),
            "38 rows against .*: rows 153, 157,",
        ),
    ],
)
def test_a_suite_of_the_users_own(project, expectation, message):
    outcome = project.audit(AGES, suite_of(project, expectation))
    assert (outcome.code, bool(outcome.report["cases"])) == (bool(message), not message)
    assert re.search(message or "^$", outcome.report["contracts"][-1]["message"])
    assert "MARKER" not in outcome.output + project.everything_written()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "not a suite"),
        ('{"expectations": []}', "not a suite"),
        (
            '{"expectations": [{"type": "expect_nothing", "kwargs": {}}]}',
            "expect_nothing not found",
        ),
        ('{"expectations": [{"type": "expect_column_to_exist", "kwargs": {}}]}', "cannot read"),
    ],
)
def test_a_faulty_suite_is_a_usage_error(project, content, message):
    project.write("ours.json", content)
    outcome = project.audit(scored(), config='suite = "ours.json"')
    assert (outcome.code, message in outcome.output) == (4, True)


def test_the_process_that_is_started_ahead_gives_the_same_contracts(project):
    option = suite_of(project, GXE.ExpectColumnValuesToBeBetween(column="Age", max_value=16))
    here = project.audit(changed(AGES, "human", 99), option).report["contracts"]
    assert project.spawn("evenhand", "audit", "data.csv", option).report["contracts"] == here
    assert sum(not contract["passed"] for contract in here) == 2


@pytest.mark.parametrize("source", ["frame", "parquet"])
@pytest.mark.parametrize("kind", ["in_set", "not_in_set"])
@pytest.mark.parametrize("value", [True, "101", 101, 1.5])
def test_a_suite_sees_the_types_that_the_data_has(project, source, kind, value):
    frame = scored(extra=value)
    frame.to_parquet("data.parquet")
    expectation = (
        GXE.ExpectColumnValuesToBeInSet if kind == "in_set" else GXE.ExpectColumnValuesToNotBeInSet
    )
    suite_of(project, expectation(column="extra", value_set=[value]))
    with (
        pytest.raises(evenhand.InputError, match="300 rows") if kind != "in_set" else nullcontext()
    ):
        evenhand.evaluate(frame if source == "frame" else "data.parquet", suite="ours.json")
