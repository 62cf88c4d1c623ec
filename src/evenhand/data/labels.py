"""Names of groups and items, however they were typed."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import Bools, Ints
from .bounds import MOST, SHOWN, TESTED, within
from .errors import InputError

GENDERS = {
    **dict.fromkeys(["m", "male", "males", "man", "men", "boy", "boys"], "male"),
    **dict.fromkeys(["f", "female", "females", "woman", "women", "girl", "girls"], "female"),
    **dict.fromkeys(["nb", "nonbinary", "non-binary", "non binary"], "nonbinary"),
}
MAIN_GENDERS = ("male", "female")
EMPTY = frozenset(["", "na", "n/a", "#n/a", "<na>", "nan", "null", "#null!", "."])
UNREPORTED = EMPTY | {
    *("-", "--", "–", "?", "unknown", "missing", "unspecified", "undisclosed", "unreported"),
    *("not reported", "not specified", "not stated", "not provided", "no answer", "no response"),
    *("declined", "decline to state", "prefer not to say", "prefer not to answer"),
}
FAILED_FORMULA = re.compile(r"#(REF|VALUE|DIV/0|NUM|SPILL|CALC|ERROR)!|#NAME\?|Err:\d{3}")
NOT_REPORTED = "not reported"  # the group of the students who have none
RARE = "rare labels"  # the group of those whose label is not printed
PROSE = 5  # words
OTHER_MALE = {"h", "hombre", "homem", "v", "varón", "varon", "masculino"}  # then M may be mujer
LONGEST_NAME = {"groups": 100, "items": 300}


def tidy(label: str) -> str:
    """Without stray spaces, and with a whole number such as 1.0 written as 1."""
    label = " ".join(unicodedata.normalize("NFKC", label).split())
    label = label if label.isprintable() else "".join(filter(str.isprintable, label)).strip()
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", label)


def fold(label: str) -> str:
    """What two spellings of one label have in common."""
    return tidy(label).casefold()


def slug(label: str) -> str:
    """Looser than `fold`, for names that are typed in a shell: `_`, `-` and a space are alike."""
    return re.sub(r"[\s_-]+", "_", fold(label))


def find(name: str, known: Iterable[str]) -> list[str]:
    """The known names that the user may mean, by the strictest comparison that finds any."""
    names = list(known)
    for key in (str, fold, slug):
        if found := [other for other in names if key(other) == key(name)]:
            return found
    return []


def choose(name: str, known: Sequence[str], what: str) -> str:
    """The one known name that the user means, or an error that lists the near ones."""
    if len(found := find(name, known)) == 1:
        return found[0]
    folded = {fold(other): other for other in known}
    near = found or [folded[key] for key in difflib.get_close_matches(fold(name), folded, 5, 0.5)]
    hint = "Near it" if near else "There are"
    listed = ", ".join(map(repr, near or known[:15])) or "none"
    raise InputError(f"Unknown {what} {name!r}. {hint}: {listed}.")


def refuse_misspelt(given: Iterable[str], known: Sequence[str], what: str) -> None:
    """A misspelt name would silently lose its settings. One that this run lacks is no fault."""
    spare = [slug(name) for name in known if not find(name, given)]
    for name in given:
        if not find(name, known) and difflib.get_close_matches(slug(name), spare, 1, 0.8):
            choose(name, known, what)


def refuse_misspelt_values(given: Collection[str], raw: "Labels", what: str) -> None:
    """The same for a value of a column. Only a label that is common is offered in its place."""
    sizes, wanted = np.bincount(raw.codes, minlength=len(raw.names)), {*map(fold, given)}
    present = {fold(name) for name in raw.names[:100_000]}
    common = {fold(raw.names[at]) for at in np.flatnonzero(sizes >= TESTED)[:1000]} - wanted
    for value in sorted(wanted - present):
        alike = [c for c in common if re.findall(r"\d+", c) == re.findall(r"\d+", value)]
        for near in difflib.get_close_matches(value, alike, 1, 0.8 if len(value) > 4 else 0.75):
            raise InputError(f"No row has the value {value!r} of {what}. Did you mean {near!r}?")


def students(group: str, by: str) -> str:
    """Such as `female students`, or `students with SES 2` where the name alone says little."""
    if group == NOT_REPORTED:
        return f"students with no reported {by}"
    is_code = len(group) <= 3 or group[0].isdigit()
    return f"students with {by} {group}" if is_code else f"{group} students"


def reported(names: Sequence[str]) -> Bools:
    """Which of these groups are real ones."""
    return np.array([name != NOT_REPORTED for name in names], bool)


@dataclass(frozen=True, repr=False)
class Labels:
    """A column of labels: each row's index into `names`, or -1 where it has none."""

    codes: Ints
    names: tuple[str, ...]

    def take(self, rows: Ints | Bools) -> "Labels":
        """Only these rows, with the same names."""
        return Labels(self.codes[rows], self.names)

    def renamed(self, new: Sequence[str | None]) -> "Labels":
        """Give each name a new one, or none. Spellings that differ in case alone are merged."""
        sizes = np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]
        spellings: dict[str, Counter[str]] = {}
        for name, size in zip(new, sizes, strict=True):
            if name is not None and size:
                spellings.setdefault(name.casefold(), Counter())[name] += size
        keys = sorted(spellings, key=lambda key: (key != "male", key != "female", key))
        names = [
            key if key in (used := spellings[key]) else max(sorted(used), key=used.__getitem__)
            for key in keys
        ]
        position = {key: code for code, key in enumerate(keys)}
        codes = [-1 if name is None else position.get(name.casefold(), -1) for name in new]
        return Labels(np.array([*codes, -1], np.int32)[self.codes], tuple(names))

    def completed(self) -> "Labels":
        """With a last group for the rows that have none."""
        if (known := self.codes >= 0).all():
            return self
        return Labels(np.where(known, self.codes, len(self.names)), (*self.names, NOT_REPORTED))

    def crossed(self, other: "Labels") -> "Labels":
        """The intersection of two attributes."""
        codes = self.codes * len(other.names) + other.codes
        names = tuple(f"{a} + {b}" for a in self.names for b in other.names)
        known = (self.codes >= 0) & (other.codes >= 0)
        return Labels(np.where(known, codes, -1), names).renamed(names)


def _refuse_free_text(raw: Labels, what: str, column: str) -> None:
    """Labels are printed, so a column of answers or ids must never be taken for them."""
    names = {fold(name) for name in raw.names[:100_000]}
    mostly_unique = len(names) > max(len(raw.codes) / 2, 6)
    sizes = np.bincount(raw.codes)
    rare = sizes[sizes < TESTED]  # short answers repeat, but most are rarer than any group
    scattered = what == "groups" and len(rare) > 20 and rare.sum() > len(raw.codes) / 4
    longest = max((len(raw.names[at]) for at in np.flatnonzero(sizes >= TESTED)), default=0)
    if mostly_unique or scattered or longest > LONGEST_NAME[what]:
        raise InputError(f"Column {column!r} looks like free text or ids, and not like {what}.")
    within(what, len(names), f"Column {column!r}", "Is it free text?")


def _refuse_failed_formulas(names: Iterable[str], column: str) -> None:
    """`#N/A` is a lookup that found nobody, and so a blank. These say that the sheet is broken."""
    for name in filter(FAILED_FORMULA.fullmatch, names):
        raise InputError(f"Column {column!r} has the spreadsheet error {name}. Mend its formula.")


def unprintable(
    labels: Labels, known: Iterable[str], student: Ints | None, copies: int = 1
) -> Bools:
    """Which names could be an answer or an id that slipped into the column.

    `known` has names that are surely none, and each row of the file is here `copies` times.
    """
    sizes = np.bincount(labels.codes + 1, minlength=len(labels.names) + 1)[1:] // copies
    safe = {*map(slug, known), *GENDERS.values(), "other"}

    def is_rare(code: int, name: str) -> bool:
        size, words = int(sizes[code]), name.split()
        if len(name) <= 3 or slug(name) in safe:
            return False
        if student is not None and size <= MOST["items"]:
            size = len(np.unique(student[labels.codes == code]))
        is_prose = len(words) >= PROSE or sum(map(str.islower, words[1:])) > 1
        return size < (TESTED if is_prose or len(name) > LONGEST_NAME["groups"] else 2)

    return np.array([is_rare(code, name) for code, name in enumerate(labels.names)], bool)


def _undotted(names: Sequence[str]) -> list[str]:
    """Tidy, and without a full stop that the same label lacks in other rows."""
    tidied = [tidy(name) for name in names]
    known = {name.casefold() for name in tidied}
    return [n[:-1] if n[-1:] == "." and n[:-1].casefold() in known else n for n in tidied]


def _genders(labels: list[str], column: str) -> list[str]:
    """One name for each gender, in a column that has genders."""
    keys = [label.casefold().rstrip(".") for label in labels]
    reported = {*keys} - UNREPORTED
    is_gender = re.search("gender|sex", column.casefold())
    if not (is_gender or 2 * len(reported & GENDERS.keys()) > len(reported)):
        return labels
    names = GENDERS | {"none": ""}
    if reported & OTHER_MALE or "female" not in map(GENDERS.get, reported):
        del names["m"]
    return [names.get(key, label) for key, label in zip(keys, labels, strict=True)]


def groups(raw: Labels, column: str, given: Mapping[str, str] | None = None) -> Labels:
    """One group for all spellings of a label. Codes keep their names unless `given` maps them."""
    _refuse_free_text(raw, "groups", column)
    mapping = {fold(code): tidy(name) for code, name in (given or {}).items()}
    if mapping:
        refuse_misspelt_values(mapping, raw, f"[groups.{column}]")
    for name in {*map(fold, mapping.values())} - GENDERS.keys():
        for near in difflib.get_close_matches(name, MAIN_GENDERS, 1, 0.8):
            raise InputError(f"[groups.{column}] names the group {name!r}. Did you mean {near!r}?")
    labels = _genders([mapping.get(fold(n), n) for n in _undotted(raw.names)], column)
    _refuse_failed_formulas(labels, column)
    kept = {name.casefold() for name in mapping.values() if name} - {NOT_REPORTED}
    return raw.renamed([None if name.casefold() in UNREPORTED - kept else name for name in labels])


def without_rare(labels: Labels, rare: Bools) -> Labels:
    """With one group for all of these names."""
    names = [RARE if hidden else name for name, hidden in zip(labels.names, rare, strict=True)]
    return labels.renamed(names) if rare.any() else labels


def items(raw: Labels, column: str) -> Labels:
    """One item for all spellings of a name."""
    _refuse_free_text(raw, "items", column)
    _refuse_failed_formulas(names := _undotted(raw.names), column)
    return raw.renamed([name or None for name in names])


def large_groups(sizes: Ints, enough: int, least: int = 1) -> Bools:
    """Those of this size, and the two largest if they have the `least`."""
    return np.asarray(sizes >= np.clip(np.sort(np.r_[0, sizes])[-2], least, enough))


def main_pair(names: Sequence[str], sizes: Ints) -> tuple[int, int] | None:
    """Male and female if both can be shown, else the two largest groups, in sorted order."""
    large = [int(g) for g in np.argsort(-sizes, kind="stable") if sizes[g] >= SHOWN]
    large = [g for g in large if names[g] != NOT_REPORTED]
    genders = [g for g in large if names[g] in MAIN_GENDERS]
    chosen = sorted(genders if len(genders) == 2 else large[:2])
    return (chosen[0], chosen[1]) if len(chosen) == 2 else None
