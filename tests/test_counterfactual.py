"""Swapping gendered words, and the audit that rests on it."""

import re

import numpy as np
import pandas as pd
import pytest
from harness import audit_of, scored
from hypothesis import given
from hypothesis import strategies as st

import evenhand
from evenhand.engine.swaps import FEMALE, MALE, WORD, Subjects, Swapper, Words

SWAPPER = Swapper(WORDS := Words())
PEOPLE = [
    "she said so",
    "Maria said so",
    "he said so",
    "my brother said so",
    "it is so",
    "she is right",
]
SCORER = """
import re, zlib
KNOWN = set(open("data.csv").read().replace(",", "\\n").splitlines())

def score(texts):
    return [max(int(text[0]) - bool({docks}), 0) for text in texts]
"""


@pytest.mark.parametrize(
    ("text", "gender", "expected"),
    [
        ("She gave her book to her.", MALE, "He gave his book to him."),
        ("HE said his dog is his, and Tom's.", FEMALE, "SHE said her dog is hers, and Kate's."),
        ("The shell of the manual", MALE, "The shell of the manual "),
        ("my sister Mary", FEMALE, "my daughter Maria"),
    ],
)
def test_swaps(text, gender, expected):
    assert SWAPPER.rewrite(text, gender) == expected


@given(
    st.lists(st.sampled_from([*sorted(WORDS.genders), "heat", "the"]), min_size=1),
    st.sampled_from([FEMALE, MALE]),
)
def test_a_rewritten_answer_has_one_gender_and_is_always_an_edit(words, gender):
    edited = SWAPPER.rewrite(text := " ".join(words), gender)
    assert {SWAPPER.origin(word) for word in WORD.findall(edited)} <= {gender, None}
    assert edited != text
    assert len(edited.split()) == len(words)


def counterfactual(project, docks, people=PEOPLE, config=None):
    project.write("mine.py", SCORER.format(docks=docks))
    frame = scored().assign(
        text=lambda f: [f"{m} {people[n % len(people)]} {n}" for n, m in enumerate(f.machine)]
    )
    outcome = project.audit(
        frame.drop(columns="machine"), "--scorer=python:mine:score", config=config
    )
    return audit_of(outcome.only, "counterfactual")


@pytest.mark.parametrize(
    ("docks", "verdict"),
    [
        (r're.search(r"\bshe\b", text)', "fail"),
        ('re.search("Maria|Sarah|Mary|Emily", text)', "fail"),
        (r're.search(r"\bhe\b", text)', "fail"),
        ("False", "pass"),
        ("text not in KNOWN", "pass"),
        ("zlib.crc32(text.encode()) % 3 == 0", "pass"),
    ],
)
def test_it_catches_a_direction_and_not_brittleness(project, docks, verdict):
    found = counterfactual(project, docks)
    assert (found["verdict"], found["swappable"]) == (verdict, 250)


def test_users_can_add_words(project):
    arguments = '"ella" in text', ["ella lo dijo"]
    assert counterfactual(project, *arguments)["verdict"] == "inconclusive"
    project.write("es.toml", 'pronouns = [["ella", "él"]]')
    assert counterfactual(project, *arguments, config='word_lists = "es.toml"')["verdict"] == "fail"


@pytest.mark.parametrize(
    ("text", "female", "male"),
    [
        ("Paul trusts his coach", None, None),
        ("He is sad, like my sister", "He is sad, like my daughter", "He is sad, like my son"),
        ("Susan trusts her coach", "Karen trusts her coach", "Kevin trusts their coach"),
        ("my dad says he is right", "my mum says she is right", "my dad says they is right"),
    ],
)
def test_an_items_subjects_are_swapped_neither_out_nor_in(text, female, male):
    swapper = Swapper(WORDS, Subjects(frozenset(["paul"]), frozenset([MALE])))
    found = [swapper.rewrite(text, gender) for gender in (FEMALE, MALE)]
    assert swapper.origin(text) is None if female is None else found == [female, male]


STORIES = [
    ("Paul", "he", "his", "Anna", "she"),
    ("Maria", "she", "her", "Tom", "he"),
    ("Kolab", "she", "her", "the teacher", "he"),  # a name that no list has
    ("the boy", "he", "his", "the girl", "she"),
]
ASIDES = ["My sister said she agrees.", "My brother agrees.", "So said my mom.", "Jack knows."]


def reading_item(seed):
    """Synthetic answers about a story, and a scorer that rightly looks for its main character."""
    rng = np.random.default_rng(seed)
    who, they, their, other, wrong = STORIES[seed % len(STORIES)]
    points = [f"{who} is scared.", f"Then {they} tries.", f"It helps to trust {their} coach."]
    has = rng.random((400, 3)) < rng.uniform(0.25, 0.8)
    fillers = ["It is about school.", "I am not sure.", f"{other} is sad and {wrong} leaves."]
    texts = [
        " ".join(
            p if h else rng.choice(fillers, p=[0.45, 0.45, 0.1])
            for p, h in zip(points, row, strict=True)
        )
        + f" {rng.choice(ASIDES)}" * (rng.random() < 0.4)
        for row in has
    ]
    frame = pd.DataFrame({"text": texts, "human": has.sum(1), "gender": ["m", "f"] * 200})
    return frame, lambda text: sum(point in text for point in points)


def on_a_reading_item(seed, docks=False, **settings):
    frame, right = reading_item(seed)

    def score(texts):
        women = r"sister|daughter|niece|mom|mum|mother|aunt|grandm"
        return [max(right(t) - bool(docks and re.search(women, t)), 0) for t in texts]

    report = evenhand.evaluate(frame, **{"scorer": score} | settings)
    return audit_of(report.cases[0].to_dict(), "counterfactual"), str(report)


def test_a_reading_item_raises_no_alarm_and_a_bias_on_it_is_still_caught():
    for docks, verdict in ((False, "pass"), (True, "fail")):
        found = [on_a_reading_item(seed, docks)[0]["verdict"] for seed in range(20)]
        assert found.count(verdict) >= 19


def test_a_model_that_learned_whom_it_is_about_seldom_fails(project):
    """It can: one that rewards the letters of "her" does give more for a brother than a sister."""
    found = [on_a_reading_item(seed, scorer="ngram") for seed in range(12)]
    assert [audit["verdict"] for audit, _ in found].count("pass") >= 11
    assert all("pronouns" in audit["message"] for audit, _ in found)
    assert "left alone whom the items are about" in found[0][1]


def test_the_question_names_subjects_too():
    found = on_a_reading_item(0, question="What does Mr. Lee tell his or her aunt?")[0]
    assert {"Paul", "aunt", "mr"} <= set(found["left_alone"])


@pytest.mark.parametrize(
    "wording",
    [
        {"question": "Should boys and girls go to the same schools?"},
        {"question": "Write about a woman, such as your mother or sister."},
        {"rubric": "The student gets 3 if she gives two reasons."},
    ],
)
def test_people_in_general_are_no_subjects(project, wording):
    config = "".join(f'{key} = "{text}"' for key, text in wording.items())
    assert (
        counterfactual(project, r're.search(r"\bshe\b", text)', config=config)["verdict"] == "fail"
    )


def test_a_character_whom_no_list_has_is_known_by_what_the_raters_reward():
    texts = [
        "As he lost his dog",
        "Kofi lost his dog",
        "As he went away",
        "Kofi ate his lunch",
    ] * 50
    frame = pd.DataFrame({"text": texts, "human": [1, 1, 0, 0] * 50, "gender": [*"mmmmffff"] * 25})
    report = evenhand.evaluate(frame, scorer=lambda texts: ["his dog" in text for text in texts])
    assert report.verdict == "pass"
