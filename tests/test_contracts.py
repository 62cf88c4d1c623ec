"""A contract that fails names the column, the count and the rows, and nothing is audited."""

import numpy as np
import pandas as pd
import pytest
from evenhand.data_contracts.splits import check_splits
from harness import scored, two_items, written
from hypothesis import given
from hypothesis import strategies as st

from evenhand import splits
from evenhand.api import _responses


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
        (changed(scored(), "machine", 99), "Column 'machine': 2 rows"),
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
        changed(scored(), "human", "", range(3)), "gender", "Prefer not to say", range(2, 7)
    )
    rows = project.audit(frame).report["rows"]
    assert rows == {
        "read": 300,
        "audited": 293,
        "set_aside": {"no human score": 3, "gender not reported": 4},
    }


def test_a_split_is_followed_and_long_answers_on_both_sides_are_reported(project):
    frame = written(every=2).assign(split=lambda f: np.where(f.index % 4, "Train", "test"))
    frame["text"] = frame.text.str[:70]
    frame.loc[[0, 1], "text"], frame.loc[[4, 5], "text"] = "a long answer " * 9, "I don't know"
    outcome = project.audit(frame, "--scorer=ngram")
    assert outcome.report["rows"]["set_aside"] == {"training split": (frame.split == "Train").sum()}
    (shared,) = (c for c in outcome.report["contracts"] if c["name"].startswith("long answers"))
    assert (shared["passed"], shared["rows"]) == (True, [2])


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
    return _responses({key: values.to_numpy() for key, values in columns.items()}, "gender", None)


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
        (frame.gender == "male").to_numpy(), frame.human.to_numpy()
    )
    table = pd.pivot_table(frame, "weight", "human", "gender", aggfunc="sum")
    assert table.male.tolist() == pytest.approx(table.female.tolist())
