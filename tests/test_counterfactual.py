"""Swapping gendered words, and the audit that rests on it."""

import pytest
from harness import audit_of, scored
from hypothesis import given
from hypothesis import strategies as st

from evenhand.engine.swaps import FEMALE, MALE, WORD, Swapper

SWAPPER = Swapper()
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
    st.lists(st.sampled_from([*sorted(SWAPPER.known), "heat", "the"]), min_size=1),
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
