"""An answer with every gendered word made female, and with every one made male."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from evenhand.config.settings import Section
from evenhand.data.errors import InputError
from evenhand.data.files import read_text

FEMALE, MALE = 0, 1
Pairs = tuple[tuple[str, str], ...]
WORD = re.compile(r"[^\W\d_]+")
# Before one of these, or the end of a clause, "her" is an object and "his" stands alone.
NO_NOUN_NEXT = re.compile(
    r"\s*($|[^\w\s]|(a|an|the|to|and|or|but|that|in|on|at|for|with|about|from|as|if|so|because|"
    r"when|what|how|up|down|out|off|is|was|some|this|my|it|again|too)\b)",
    re.IGNORECASE,
)
NEUTRAL = {  # before a noun, and standing alone
    **dict.fromkeys(["she", "he"], ("they", "they")),
    **dict.fromkeys(["herself", "himself"], ("themselves", "themselves")),
    "her": ("their", "them"),
    "him": ("them", "them"),
    "his": ("their", "theirs"),
    "hers": ("theirs", "theirs"),
}


class WordList(Section):
    """A file of [female, male] pairs."""

    pronouns: Pairs = ()
    names: Pairs = ()
    nouns: tuple[Pairs, ...] = ()


class Words:
    """The gendered words that are known, from these lists and the English one."""

    def __init__(self, extra: Sequence[Path] = ()) -> None:
        self.genders: dict[str, int] = {}
        self.swaps: dict[str, Pairs] = {}  # the pairs that can replace a word, the first by choice
        self.pronouns: set[str] = set()
        self.names: set[str] = set()
        for source in (*extra, Path(__file__).with_name("words.toml")):
            try:
                given = tomllib.loads(read_text(source))
            except (OSError, tomllib.TOMLDecodeError) as error:
                raise InputError(f"Cannot read the word list {source}: {error}") from None
            words = WordList.of(given, f"In {source}")
            self.pronouns |= {word.casefold() for pair in words.pronouns for word in pair}
            self.names |= {word.casefold() for pair in words.names for word in pair}
            for family in (*((pair,) for pair in words.pronouns), words.names, *words.nouns):
                for at, pair in enumerate(family, 1):
                    for gender, word in enumerate(pair):
                        self.genders.setdefault(word.casefold(), gender)
                        self.swaps.setdefault(word.casefold(), family[at:] + family[:at])


class Subjects(NamedTuple):
    """The words for the people whom an item is about, and the genders of their pronouns."""

    people: frozenset[str] = frozenset()
    genders: frozenset[int] = frozenset()


class Swapper:
    """Both versions are edits: names and nouns change even where their gender stays.

    An item's subjects are neither swapped out nor swapped in.
    """

    def __init__(self, words: Words, subjects: Subjects | None = None) -> None:
        self.words, self.subjects = words, subjects or Subjects()

    @property
    def left_alone(self) -> list[str]:
        """The subjects, in words."""
        people = [w.title() if w in self.words.names else w for w in sorted(self.subjects.people)]
        return people + [f"{('female', 'male')[g]} pronouns" for g in sorted(self.subjects.genders)]

    def _swappable(self, text: str) -> list[str]:
        words, (people, genders) = self.words, self.subjects
        found = [word for word in WORD.findall(text.casefold()) if word in words.genders]
        if not genders:
            return found
        # A pronoun is a subject's, unless the answer names only others of that gender.
        others = {words.genders[word] for word in found if word not in words.pronouns}
        theirs = genders - (others - {words.genders[word] for word in people.intersection(found)})
        return [
            word
            for word in found
            if word not in people and not (word in words.pronouns and words.genders[word] in theirs)
        ]

    def origin(self, text: str) -> int | None:
        """The gender of most of the words that can be swapped; None if it has none."""
        genders = [self.words.genders[word] for word in self._swappable(text)]
        return int(2 * sum(genders) > len(genders)) if genders else None

    def _replacement(self, word: str, gender: int, stands_alone: bool) -> str:
        words, (people, genders) = self.words, self.subjects
        pairs = ([each.lower() for each in pair] for pair in words.swaps[word])
        new = next((pair[gender] for pair in pairs if people.isdisjoint(pair)), word)
        if word in ("her", "his") and words.genders[word] != gender:
            new = {"her": ("his", "him"), "his": ("her", "hers")}[word][stands_alone]
        if word in words.pronouns and gender in genders:  # or it would read as a subject
            return NEUTRAL.get(new, (word, word))[stands_alone]
        return new

    def rewrite(self, text: str, gender: int) -> str:
        """The text with all those words in one gender."""
        swappable = set(self._swappable(text))

        def swap(match: re.Match[str]) -> str:
            if (key := (word := match.group()).casefold()) not in swappable:
                return word
            new = self._replacement(key, gender, bool(NO_NOUN_NEXT.match(text, match.end())))
            if word.isupper() and len(word) > 1:
                return new.upper()
            return new.capitalize() if word[0].isupper() else new

        # Where only pronouns stay as they were, a space keeps this an edit too.
        return edited if (edited := WORD.sub(swap, text)) != text else f"{text} "
