"""An answer with every gendered word made female, and with every one made male."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path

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


class WordList(Section):
    """A file of [female, male] pairs."""

    pronouns: Pairs = ()
    names: Pairs = ()
    nouns: tuple[Pairs, ...] = ()


class Swapper:
    """Both versions are edits: names and nouns change even where their gender stays."""

    def __init__(self, extra: Sequence[Path] = ()) -> None:
        self.known: dict[str, tuple[int, tuple[str, str]]] = {}  # a word's gender, and its swaps
        for source in (*extra, Path(__file__).with_name("words.toml")):
            try:
                given = tomllib.loads(read_text(source))
            except (OSError, tomllib.TOMLDecodeError) as error:
                raise InputError(f"Cannot read the word list {source}: {error}") from None
            words = WordList.of(given, f"In {source}")
            for family in (*([pair] for pair in words.pronouns), words.names, *words.nouns):
                for pair, following in zip(family, [*family[1:], *family[:1]], strict=True):
                    for gender, word in enumerate(pair):
                        self.known.setdefault(word.casefold(), (gender, following))

    def origin(self, text: str) -> int | None:
        """The gender of most of the text's gendered words; None if it has none."""
        genders = [
            self.known[word][0] for word in WORD.findall(text.casefold()) if word in self.known
        ]
        return int(2 * sum(genders) > len(genders)) if genders else None

    def rewrite(self, text: str, gender: int) -> str:
        """The text with all its gendered words in one gender."""

        def swap(match: re.Match[str]) -> str:
            word, key = match.group(), match.group().casefold()
            if key not in self.known:
                return word
            new = self.known[key][1][gender].lower()
            if key in ("her", "his") and self.known[key][0] != gender:
                alone = bool(NO_NOUN_NEXT.match(text, match.end()))
                new = {"her": ("his", "him"), "his": ("her", "hers")}[key][alone]
            if word.isupper() and len(word) > 1:
                return new.upper()
            return new.capitalize() if word[0].isupper() else new

        # Where only pronouns stay as they were, a space keeps this an edit too.
        return edited if (edited := WORD.sub(swap, text)) != text else f"{text} "
