"""The people whom an item is about, such as the characters of a reading passage.

Swapping them makes a right answer wrong, so the counterfactual audit leaves them alone.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np

from evenhand.data.arrays import Floats, quotient
from evenhand.data.bounds import SHOWN

from .swaps import FEMALE, MALE, WORD, Subjects, Words

COMMON = 0.4  # the share of answers that shows a main character
LOPSIDED = 3  # times as often as any such word of the other gender
LEAST_R, LEAST_Z = 0.15, 3.5  # of a mention with the human score, at equal length
# "The boy" and "Mr. Lee" are someone, where "a boy" and "your mother" are anyone.
PARTICULAR = re.compile(r"(?:\bthe|\bhis|\bher|\w['’]s) \w+|\b(?:Mr|Mrs|Ms)\b", re.IGNORECASE)


def _people(words: Words, text: str) -> set[str]:
    return words.genders.keys() & WORD.findall(text.casefold())


def find_subjects(words: Words, wording: str, texts: Sequence[str], human: Floats) -> Subjects:
    """From the question and rubric, and from whom most answers name or the raters look for."""
    found = [_people(words, text) for text in texts]
    counts = Counter(word for own in found for word in own - words.pronouns)
    if not any(found):
        return Subjects()
    each = (pairwise(WORD.findall(text.casefold())) for text in texts)
    phrases = [{pair for pair in own if pair[0] in words.pronouns} for own in each]  # "his dog"
    length = np.vander(np.log1p([len(text) for text in texts]), 3)
    basis = np.linalg.qr(length)[0]
    score = human - basis @ (basis.T @ human)

    def bearing(wanted: set[Any], among: Sequence[set[Any]] = found) -> int:
        """1 if the raters reward a mention of any of these, and -1 if they mark it down."""
        mention = np.array([bool(own & wanted) for own in among], float)
        if mention.sum() < SHOWN:
            return 0
        mention -= basis @ (basis.T @ mention)
        r = quotient(mention @ score, np.sqrt(round((mention @ mention) * (score @ score), 9)), 0)
        return int(np.sign(r)) * bool(abs(r) > max(LEAST_R, LEAST_Z / len(texts) ** 0.5))

    def is_main(word: str) -> bool:
        rivals = (n for w, n in counts.items() if words.genders[w] != words.genders[word])
        return counts[word] >= max(COMMON * len(texts), LOPSIDED * max(rivals, default=0), SHOWN)

    asked = _people(words, wording) & words.names
    asked |= _people(words, " ".join(PARTICULAR.findall(wording))) - words.pronouns
    people = asked | {word for word in counts if is_main(word) or bearing({word}) > 0}
    people |= {word for word in counts if people and bearing({word})}  # the wrong character
    sides = [{w for w in words.pronouns if words.genders[w] == g} for g in (FEMALE, MALE)]
    genders = {words.genders[word] for word in people}
    genders |= {gender for gender, side in enumerate(sides) if bearing(side) > 0}
    common = (pair for pair, number in Counter(chain(*phrases)).items() if number >= SHOWN)
    genders |= {words.genders[pair[0]] for pair in common if bearing({pair}, phrases) > 0}
    genders |= {gender for gender, side in enumerate(sides) if genders and bearing(side)}
    return Subjects(frozenset(people), frozenset(genders))
