"""Mistakes that a newcomer makes. Each gets the right result, or a message that names its cause."""

import numpy as np
import pandas as pd
import pytest
from harness import scored, two_items, written

import evenhand


@pytest.mark.parametrize("scale", [[0, 3], (0, 3), "0,3", [0, 3, 0.5], ["0", "3"]])
def test_a_list_of_the_scales_ends_is_not_taken_for_its_levels(scale):
    frame = scored(0.5)
    with pytest.raises(evenhand.InputError, match='MIN:MAX:STEP, such as "0:3"'):
        evenhand.evaluate(frame, scale=scale, ties="up")
    with pytest.raises(evenhand.InputError, match="MIN:MAX"):
        evenhand.audit(frame.human, frame.machine, frame.gender, scale=scale)


def test_two_levels_that_are_far_apart_are_a_scale():
    frame = scored().assign(human=lambda f: f.human // 2 * 5, machine=lambda f: f.machine // 2 * 5)
    assert evenhand.evaluate(frame, scale=[0, 5]).cases[0].levels == [0, 5]


@pytest.mark.parametrize("key", ["id", "student"])
def test_a_roster_gives_each_of_a_students_responses_their_group(key):
    frame = two_items(0.4).rename(columns={"id": key})
    roster = frame[[key, "gender"]].drop_duplicates()
    roster = pd.concat([roster, pd.DataFrame({key: ["absent"], "gender": "male"})])[::-1]
    joined = evenhand.evaluate(frame.drop(columns="gender"), scores=roster)
    assert joined.cases == evenhand.evaluate(frame).cases
    assert "1 row of the scores have no partner" in str(joined)


def test_one_score_for_a_students_several_responses_is_still_refused():
    frame = two_items()
    scores = frame[["id", "machine"]].drop_duplicates("id")
    with pytest.raises(evenhand.InputError, match="both files need the item column"):
        evenhand.evaluate(frame.drop(columns="machine"), scores=scores)


@pytest.mark.parametrize("more", [{}, {"column": {"human1": "human"}}])
def test_zeros_that_stand_for_no_second_rating_are_named(more):
    frame = scored().assign(human2=lambda f: np.where(f.index % 4, 0, f.machine))
    with pytest.raises(evenhand.InputError, match="stands for no rating"):
        evenhand.evaluate(frame, **more)


def test_second_ratings_of_the_lowest_scores_alone_are_no_such_zeros():
    frame = scored(males=900, females=900).assign(human2=lambda f: f.machine.where(f.human < 1))
    assert evenhand.evaluate(frame, column={"human1": "human"}).cases


def test_a_model_that_is_audited_on_its_training_file_says_so_in_the_headline(project):
    project.run("train", project.write("data.csv", written()), "--scorer=ngram", "--out=m")
    headline = project.audit("data.csv", "--scorer=saved:m").output.split("INCONCLUSIVE:")[-1]
    assert "Audit it on responses that it has not seen" in headline.split("\n\n")[0]


@pytest.mark.parametrize(
    ("given", "remedy"),
    [
        ({"scale": "0-3"}, "such as 0:4"),
        ({"scorer": "machine"}, "scores:machine"),
        ({"column": {"gender": "sex"}}, "--by"),
        ({"fair": True}, r"\[scorers.ngram\]"),
        ({"human": "Overall"}, "the table `column`"),
        ({"qwk": 0.8}, "the table `limits`"),
        ({"explain": "length"}, "Check --explain"),
        ({"every": "month"}, "without --period"),
    ],
)
def test_a_setting_in_the_wrong_place_or_form_names_the_right_one(given, remedy):
    with pytest.raises(evenhand.InputError, match=remedy):
        evenhand.evaluate(scored(), **given)


def test_tables_of_the_config_that_apply_to_nothing_are_named():
    given = {"items": {"q9": {"reliability": 0.8}}, "groups": {"sex": {"1": "male"}}}
    assert "name of [items.q9], [groups.sex]" in str(evenhand.evaluate(two_items(), **given))


def test_a_score_column_is_not_told_to_set_what_it_cannot():
    assert "retrain the scorer; evenhand's own" in str(evenhand.evaluate(scored(0.5)))


def test_row_numbers_that_are_called_id_pair_no_student_with_another():
    frame = scored(0.5).rename(columns={"id": "student"}).assign(id=lambda f: f.index)
    shuffled = frame.sample(frac=1, random_state=0).assign(id=frame.index)
    joined = evenhand.evaluate(
        frame.drop(columns="gender"), scores=shuffled[["id", "student", "gender"]]
    )
    assert joined.cases == evenhand.evaluate(frame).cases
    with pytest.raises(evenhand.InputError, match="differ in the column 'student'"):
        evenhand.evaluate(frame.drop(columns="machine"), scores=shuffled.drop(columns="human"))


def test_a_roster_beside_the_ratings_adds_no_response_for_an_absent_student(project):
    frame = scored(males=900, females=900).assign(week=1)
    frame["human"] = frame.human.where(frame.index % 2 == 0)
    absent = pd.DataFrame({"id": [f"x{n}" for n in range(300)], "gender": "male"})
    files = {
        "roster.csv": pd.concat([frame[["id", "gender"]], absent]),
        "rated.csv": frame[["id", "human"]].dropna(),
    }
    scores = [project.write(*each) for each in files.items()]
    joined = evenhand.evaluate(
        frame.drop(columns=["gender", "human"]), scores=scores, period="week"
    )
    assert joined.cases == evenhand.evaluate(frame, period="week").cases


def test_files_of_scores_name_their_items_and_files_of_a_roster_do_not(project):
    frame = two_items(0.4).assign(id=lambda f: f.index)
    for (item, school), part in frame.groupby(["item", frame.index % 2]):
        project.write(f"rosters/{item[0]} school {school}.csv", part[["id", "gender"]])
    for item, part in frame.groupby("item"):
        project.write(f"scores/{item}.csv", part[["id", "machine"]])
    whole = evenhand.evaluate(frame).cases
    assert evenhand.evaluate(frame.drop(columns="gender"), scores="rosters").cases == whole
    assert evenhand.evaluate(frame[["id", "human"]], scores=["rosters", "scores"]).cases == whole
