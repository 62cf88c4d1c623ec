"""What a `python:` scorer is told, and one call for several traits."""

import numpy as np
import pandas as pd
import pytest
from harness import scored

import evenhand

TRAITS = ["Ideas", "Grammar"]
WIDE = pd.concat(
    [
        scored(males=30, females=30, seed=n, prompt=name, grade=[7, 8] * 30)
        for n, name in enumerate(["Cars", "Venus"])
    ],
    ignore_index=True,
).assign(Ideas=lambda f: f.human, Grammar=lambda f: 3 - f.human)
WIDE = WIDE.assign(text=WIDE.machine.astype(str) + " " + WIDE.index.astype(str))
WIDE = WIDE.drop(columns=["human", "machine"])
BY_TRAIT = {"item_columns": TRAITS, "column": {"item": "prompt"}}


def both(text):
    return {"ideas": int(text[0]), "grammar": 3 - int(text[0])}


def tables(report):
    return {case.item: case.tables for case in report.cases}


@pytest.fixture(scope="module")
def expected():
    frame = WIDE.assign(mIdeas=WIDE.text.str[0].astype(int), mGrammar=lambda f: 3 - f.mIdeas)
    return tables(evenhand.evaluate(frame, scorer="scores:m{item}", **BY_TRAIT))


@pytest.mark.parametrize(
    "form",
    [
        list,
        pd.DataFrame,
        lambda rows: pd.DataFrame(rows).to_dict("list"),
        lambda rows: pd.DataFrame(rows).to_numpy(),
    ],
)
def test_one_call_scores_every_trait(expected, form):
    calls = []

    def score(texts, item):
        calls.append((item, len(texts)))
        return form([*map(both, texts)])

    assert tables(evenhand.evaluate(WIDE, scorer=score, **BY_TRAIT)) == expected
    assert [call for call in calls if call[1] > 32] == [("Cars", 60), ("Venus", 60)]


def test_a_long_table_has_its_traits_in_a_column(expected):
    long = WIDE.melt(["id", "prompt", "gender", "text"], TRAITS, "Dimension", "human")
    column = {"item": "prompt", "trait": "Dimension"}
    report = evenhand.evaluate(long, column=column, scorer=lambda texts: [*map(both, texts)])
    assert tables(report) == expected


def test_it_is_told_what_it_names_and_what_its_config_lists():
    told = set()

    def score(texts, *, trait, item, rubric, question, grade, speed=1):
        assert grade == [7 + int(text.split()[1]) % 2 for text in texts] or len(texts) <= 32
        told.add((item, trait, question, rubric))
        return [both(text)[trait.lower()] for text in texts]

    items = {"Cars": {"question": "Why?"}, "Ideas": {"rubric": "Depth."}}
    settings = {"scorers": {"mine": {"columns": "grade"}}, "items": items, "rubric": "Any."}
    report = evenhand.evaluate(WIDE, scorer={"mine": score}, item="cars", **settings, **BY_TRAIT)
    assert (report.errors, len(report.cases)) == ([], 2)
    assert told == {("Cars", "Ideas", "Why?", "Depth."), ("Cars", "Grammar", "Why?", "Any.")}


def test_equal_answers_with_other_cells_are_scored_apart():
    frame = scored(text="same").assign(code=lambda f: f.machine)
    scorers = {"mine": {"columns": ["code"]}}
    report = evenhand.evaluate(frame, scorer={"mine": lambda texts, code: code}, scorers=scorers)
    assert tables(report) == tables(evenhand.evaluate(frame))


@pytest.mark.parametrize("column", ["Gender", "school", "Ideas", "race_code", "StudentSex"])
def test_it_is_never_shown_a_group_or_a_human_score(column):
    settings = {"scorer": {"m": lambda texts, **more: 0}, "scorers": {"m": {"columns": column}}}
    with pytest.raises(evenhand.InputError, match="No scorer is shown"):
        evenhand.evaluate(WIDE.assign(school=1, race_code=1), by="school", **settings, **BY_TRAIT)


@pytest.mark.parametrize("function", [lambda: 0, lambda texts, gender: 0, lambda text, prompt: 0])
def test_a_wrong_signature_is_explained(function):
    with pytest.raises(evenhand.InputError, match="has the wrong signature"):
        evenhand.evaluate(WIDE, scorer=function, **BY_TRAIT)


def test_one_of_several_traits_is_chosen_by_its_column_or_its_key():
    def qwk(frame, **settings):
        report = evenhand.evaluate(frame, scorer={"m": lambda t: [*map(both, t)]}, **settings)
        return report.errors[0] if report.errors else report.cases[0].metrics.qwk

    frame = WIDE.assign(human=WIDE.Grammar, id=np.arange(120))
    by_key = qwk(frame, scorers={"m": {"trait": "Grammar"}})
    assert qwk(frame, column={"human": "Grammar"}) == by_key > 0.8
    assert "returned the traits ideas, grammar; choose one" in qwk(frame)


def test_an_item_whose_name_is_not_printed_still_reaches_the_scorer():
    told = set()

    def score(texts, item):
        told.add(item)
        return [*map(both, texts)]

    frame = WIDE.assign(prompt=WIDE.prompt.mask(WIDE.index == 3, "Moons"))
    report = evenhand.evaluate(frame, scorer=score, **BY_TRAIT)
    assert (report.errors, told) == ([], {"Cars", "Venus", "Moons"})
    assert "Moons" not in report.to_json()


def test_the_order_of_the_answers_does_not_tell_the_group():
    seen = []
    frame = scored().assign(text=lambda f: np.random.default_rng(0).permutation(300).astype(str))
    evenhand.evaluate(frame, scorer=lambda texts: seen.append(texts) or [1] * len(texts))
    assert frame.set_index("text").gender[seen[0][:150]].value_counts().min() > 50


@pytest.mark.parametrize(
    "score",
    [
        lambda texts: pd.DataFrame({"Ideas": [1] * len(texts)}),
        lambda texts: [{f"MARKER {text}": 1} for text in texts],
    ],
)
def test_a_table_without_the_trait_is_refused_and_not_quoted(score):
    (error,) = evenhand.evaluate(WIDE, scorer=score, **BY_TRAIT).errors
    assert ("none is 'Grammar'" in error, "MARKER" in error) == (True, False)


@pytest.mark.parametrize(("key", "refused"), [("Ideas", True), ("score", False), (None, False)])
def test_a_function_that_takes_the_trait_must_return_that_one(key, refused):
    def score(texts, trait):
        return [{key or trait: both(text)[trait.lower()]} for text in texts]

    errors = evenhand.evaluate(WIDE, scorer=score, **BY_TRAIT).errors
    assert ["none is 'Grammar'" in error for error in errors] == [True] * refused
