"""The findings' sentences, in words that a test owner can read. Nothing here decides."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from evenhand.data.arrays import Floats
from evenhand.data.bounds import JUDGED
from evenhand.data.labels import students
from evenhand.data.scale import Scale
from evenhand.data.text import confidence_text, decimal, listing, p_text
from evenhand.results import Waiver
from evenhand.results.cases import ColumnShare, LevelShare, TrueShift
from evenhand.results.studies import AnovaRow
from evenhand.stats.measures import bands
from evenhand.stats.paired import Paired

from .units import amount, behind_first, span, unit
from .withholding import WITHHELD

Groups = tuple[str, str]
SHIFTS = ("shift", "true_shift")
ASSUMED_ACCURACY = 0.8

# Why an audit cannot decide.
NO_TWO_GROUPS = "There are not two groups to compare."
NO_TWO_GROUPS_OF_TEN = "There are not two groups of 10 or more students."
NO_GROUP_OF_TEN = "No group has 10 scored students."
TOO_FEW_SCORED = "Under 10 students were scored."
ONE_HUMAN_SCORE = "The humans gave everyone one score, so QWK and SMD are undefined."
NO_SHARED_SCORE = "The groups share no human score, so none can be compared."
NO_SD_FOR_SHIFT = (
    "The human scores do not vary, or the groups share none, so there is no SD to measure a "
    "shift in."
)
NO_SD_FOR_MSG = (
    "The humans or the machine gave everyone one score, or the groups share no item, so the gap "
    "cannot be put in SDs."
)
NO_HUMAN_QWK = "There is no human-human QWK: add a human2 column, or human_qwk to the config."
NO_CHANGE_TO_MEASURE = "The groups share no human score, or those do not vary."
NO_QWK_TO_COMPARE = (
    "QWK cannot be compared: the human scores do not vary, or the earlier report has none within "
    "items."
)
NOT_WORSE = "It is not clearly worse for every reliability that the raters could have."
MAY_BE_WORSE = "Where that seems smaller, chance could hide a growth, and agreement fell too."
NOT_SURE = "That is past the limit, but more responses are needed to be sure."
FAILS_WITH_WITHHELD = (
    "It fails when the responses that are withheld are counted too. They may be from under 5 "
    "students, so there are no figures."
)
NAME_THE_STUDENTS = "With no id column, all items are taken to have the same students."
STRICT_FAILS = "Under strict, that fails."


class Vocabulary(NamedTuple):
    """One case's attribute, the names of its levels, and its human SD in points."""

    by: str
    levels: list[str]
    points_per_sd: float | None  # None where items differ in their SDs


def band_names(levels: Floats, scale: Scale) -> list[str]:
    """The name of each level, or of each band of them."""
    names: dict[int, list[str]] = {}
    for band, level in zip(bands(levels).tolist(), levels.tolist(), strict=True):
        names.setdefault(band, []).append(scale.name(level))
    return [each[0] if each[0] == each[-1] else f"{each[0]}–{each[-1]}" for each in names.values()]


def too_small(sizes: Mapping[str, int]) -> str:
    """Why a case cannot pass, whatever its scores."""
    largest = sorted((name for name in sizes if sizes[name]), key=lambda name: -sizes[name])
    found = listing([f"{sizes[name]:,} {name}" for name in largest], 4)
    return f"A verdict needs two groups of {JUDGED} scored students; there are {found or 'none'}."


# Groups


def not_cleared(by: str, name: str, others: Sequence[str], shift: TrueShift, size: float) -> str:
    """Why a case cannot pass yet, by the group that needs the most, and what would decide it."""
    text = f"A true shift of {size:.2f} SD is not ruled out for {(who := students(name, by))}"
    if shift.interval is None:
        text += ", who cannot be compared with the others."
    else:
        text += f" (95% interval {span('shift', [end or 0 for end in shift.interval])}). "
        text += shift.remedy(who)
    return text + f" Nor is it ruled out for {listing(others)}." * bool(others)


def small_group(vocabulary: Vocabulary, groups: Groups, failed: bool) -> str:
    """For a gap that cannot be shown."""
    if not failed:
        return "No gap that can be shown is too wide."
    first, second = (students(group, vocabulary.by) for group in groups)
    return f"The scorer treats {first} and {second} differently. {WITHHELD}"


def unmatched(groups: Groups) -> str:
    """For two groups with no gap to measure."""
    return "The groups {} and {} have too few human scores in common to compare.".format(*groups)


def not_inside(described: str | None, needed: int | None) -> str:
    """Why a gap fails under `strict`. One that cannot be shown is not `described`."""
    if needed is None:
        return f"{described} It is not inside the limit."
    return (
        f"{described or 'A group has under 10 students.'} The interval is not inside the limit: "
        f"a scorer with no true gap needs about {needed:,} responses to show that."
    )


def explanation(groups: Groups, levels: list[LevelShare], columns: list[ColumnShare]) -> str:
    """Where most of a gap sits, and which columns account for a quarter of it or more."""
    most = max(levels, key=lambda level: abs(level.part or 0))
    if abs(most.part or 0) <= 1e-9:
        return ""
    marked = {"down": most.marked_down, "up": most.marked_up}
    shares = {way: (first or 0, second or 0) for way, (first, second) in marked.items()}
    way, (first, second) = max(shares.items(), key=lambda each: abs(each[1][0] - each[1][1]))
    text = (
        f"The groups differ most at human score {most.level}, where {first:.0%} of {groups[0]} "
        f"and {second:.0%} of {groups[1]} answers were marked {way}."
    )
    for column in columns:
        if column.share is not None and column.share >= 0.25:
            share = min(column.share, 1)
            text += f" Differences in {column.column} account for {share:.0%} of the gap."
    return text


# Agreement, coverage and swapped words


def agreement(
    measure: str, value: float, interval: Sequence[float], confidence: float, limit: float
) -> str:
    """The overall QWK, or SMD."""
    if measure == "qwk":
        text = f"Agreement with the humans is a QWK of {value:.2f}"
        facts = "{:.2f} to {:.2f}; at least {:.2f} is needed".format(*interval, limit)
    else:
        way = "below" if value < 0 else "above"
        text = f"The scorer averages {abs(value):.2f} SD {way} the humans"
        facts = f"{span(measure, interval, value)}; limit {limit:.2f}"
    return f"{text} ({confidence_text(confidence)} interval {facts})."


def agreement_not_inside(described: str, needed: int | None) -> str:
    """Why that fails under `strict`."""
    more = "" if needed is None else f" At this value, that takes about {needed:,} responses."
    return f"{described} The interval is not inside the limit.{more}"


def coverage(group: str | None, by: str, missed: int, total: int, limit: float) -> str:
    """How many of a group's responses, or for None of everyone's, got no score."""
    if not missed:
        return "Every response got a score."
    who = "all students" if group is None else students(group, by)
    share = f"{missed / total:.1%}; limit {limit:.1%}"
    return f"{missed:,} of {total:,} responses by {who} got no score ({share})."


def never_rated(groups: Sequence[str], by: str) -> str:
    """For large groups that no verdict can cover."""
    who = listing([students(group, by) for group in groups])
    return f"Next to no responses by {who} have a human score, so they could not be audited."


def routed_share(routed: int, total: int, most: float) -> str:
    """How many responses the machine never had to score."""
    share = f"{routed / max(total, 1):.1%}; limit {most:.1%}"
    return f"{routed:,} of {total:,} responses were routed to human raters ({share})."


def _swappable(swappable: int, total: int) -> str:
    return f"{swappable:,} of {total:,} answers had a gendered word to swap"


def left_alone(subjects: Sequence[str]) -> str:
    """What follows a sentence on swaps, where the item is about particular people."""
    return f" The item is about these, which were left alone: {listing(subjects)}." * bool(subjects)


def too_few_swaps(swappable: int, total: int) -> str:
    """Why the counterfactual audit cannot decide."""
    if not swappable:
        return "No answer had anything to swap."
    return f"{_swappable(swappable, total)}: too few to test."


def swaps(
    move: float, half: float, limit: float, p: float, swappable: int, swapped: int, total: int
) -> str:
    """How far the scores moved."""
    size, ends = abs(move), span("shift", (move - half, move + half), move)
    return (
        f"An answer scores {size:.2f} SD {'lower' if move > 0 else 'higher'} when the people in it "
        f"are female than when they are male (95% interval {ends}; limit {limit:.2f}; "
        f"{p_text(p)}; {_swappable(swappable, total)}, and {swapped:,} were swapped)."
    )


# The field's limits, and the paper's


def least_qwk(qwk: float | None, floor: float, why: str) -> str:
    """A QWK against its floor."""
    if qwk is None:
        return "QWK is undefined."
    return f"The unrounded QWK is {qwk:.3f}; at least {floor:.3f} is needed{why}."


def below(drop: float, humans: float) -> str:
    """Where that floor comes from."""
    return f", which is {drop:g} below the humans' {humans:.3f}"


def smd(who: str | None, value: float | None, limit: float) -> str:
    """A group's SMD, or for None everyone's."""
    what = "The unrounded SMD" if who is None else f"The group SMD of {who}"
    if value is None:
        return f"{what} is undefined, as the human scores do not vary."
    return f"{what} is {value:.3f}; the limit is {limit:g} either way."


def paper_accuracy(groups: Groups, value: float, p: float, least: float, accuracy: float) -> str:
    """The paper's test of accuracy."""
    text = f"The accuracy gap ({' − '.join(groups)}) is {value:.3f}, {p_text(p)}; "
    text += f"the paper needs p > {least:g}."
    if accuracy <= ASSUMED_ACCURACY:
        text += f" Accuracy is {accuracy:.0%}, and the paper's thresholds assume more than 80%."
    return text


def paper_threshold(measure: str, groups: Groups, value: float, limit: float) -> str:
    """The paper's MSG, or its EO."""
    if math.isnan(value):
        return "EO is undefined: the groups do not share two human scores."
    what = f"{measure.upper()} ({' − '.join(groups)})"
    return f"{what} is {value:.3f}; the paper needs a size under {limit:g}."


def no_paired_test(what: str) -> str:
    """Why one of its t-tests cannot be run."""
    return f"The paired t-test of {what} needs two items, or folds, with both groups."


def paired_test(what: str, test: Paired, least: float) -> str:
    """One of its t-tests."""
    return (
        f"Paired t-test of {what}: mean {test.mean:.3f}, t({test.df}) = {test.t:.2f}, "
        f"{p_text(test.p_value)}; the paper needs p > {least:g}."
    )


def anova(row: AnovaRow) -> str:
    """One of its ANOVAs."""
    if row.df is None or row.p_value is None:
        return "The ANOVA needs two items, or folds."
    return f"{row.of}: F({row.df[0]}, {row.df[1]}) = {row.f:.2f}, {p_text(row.p_value)}."


# Changes since a baseline


def _changed(measure: str, level: str) -> str:
    names = {"shift": "the score at equal human score", "accuracy": "accuracy"}
    return names.get(measure, f"the {measure.upper()} at {level}")


def change(
    by: str, measure: str, level: str, groups: Groups, old: float, new: float, improved: bool
) -> str:
    """How a gap moved, in terms of who was behind and who is now."""
    (low, high), what = behind_first(groups, by, old or new), _changed(measure, level)
    then, now = (f"{amount(measure, abs(gap))} {unit(measure)}" for gap in (old, new))
    moved = "widened" if abs(new) > abs(old) else "narrowed"
    moved = "is unchanged" if old == new else "reversed" if old * new < 0 else moved
    opening = f"An improvement in {what}" if improved else f"The gap in {what} {moved}"
    side = "ahead" if old * new < 0 else "behind"
    return f"{opening}: {low} were {then} behind {high}, and are now {now} {side}"


def change_facts(measure: str, moved: float, half: float, tolerance: float) -> str:
    """Its size, and how sure that is."""
    interval = span(measure, (moved - half, moved + half), moved)
    size, most = amount(measure, abs(moved)), amount(measure, tolerance)
    return f"a change of {size}, 95% interval {interval}; tolerance {most}"


def true_change(groups: Groups, before: Floats, after: Floats) -> str:
    """The true shifts, for the most reliable raters that the data allows and the least."""
    first, last = (f"from {decimal(before[at])} to {decimal(after[at])} SD" for at in (0, 2))
    text = "The true shift ({} − {}) went".format(*groups)
    if first == last:
        return f"{text} {first}."
    return (
        f"{text} {first} if the raters are as reliable as the data allows, and "
        f"{last} if they are as unreliable."
    )


def small_change(groups: Groups, failed: bool) -> str:
    """For a change that cannot be shown."""
    changed = "The gap between {} and {} has changed.".format(*groups)
    return f"{changed} {WITHHELD}" if failed else WITHHELD


def qwk_change(old: float, new: float, tolerance: float, p: float, improved: bool) -> str:
    """The QWK before and after."""
    if improved:
        return f"An improvement in agreement: QWK went from {old:.3f} to {new:.3f}."
    facts = f"tolerance {tolerance:g}" + f"; {p_text(p)} for a drop" * (new < old)
    return f"QWK went from {old:.3f} to {new:.3f} ({facts})."


def groups_gone(names: Sequence[str]) -> str:
    """For groups of an earlier report that this run lacks."""
    return f"The earlier report audited {listing(names)}, who are missing now."


def groups_too_few(names: Sequence[str]) -> str:
    """For those of which it has too few."""
    return f"The earlier report audited {listing(names)}, who are now too few to compare."


def cases_gone(missing: Sequence[tuple[str | None, str]]) -> str:
    """For the items and attributes of an earlier report that this run lacks."""
    if not missing:
        return "Every case of the earlier report is still there."
    names = [f"{item or 'all items'} by {by}" for item, by in missing]
    return f"The earlier report audited cases that are missing now: {listing(names)}."


# What the config sets


def latency(rate: float | None, least: float | None) -> str:
    """The scorer's speed."""
    text = "Too few requests were sent to measure the scorer's speed."
    text = text if rate is None else f"It scores {rate:,.1f} responses a second."
    return text if least is None else f"{text} At least {least:,g} are needed."


def waiver(given: Waiver) -> str:
    """Whether it still holds."""
    what = f"The waiver of {given.audits} on {given.scope}"
    if given.expired:
        return f"{what} expired on {given.expires}. Remove it, or renew it."
    return f"{what} holds until {given.expires}."
