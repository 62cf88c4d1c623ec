"""Each group's true shift: in a picture's rows, and in a sentence."""

from collections.abc import Iterable, Iterator
from statistics import median
from typing import NamedTuple

from evenhand.data.labels import students
from evenhand.data.text import decimal, sentence
from evenhand.results import Case, Document
from evenhand.results.cases import TrueShift

ALIKE = 2  # items whose SDs differ by more than this factor have no common size of a point


class Shift(NamedTuple):
    """One group of one case."""

    case: Case
    group: str
    found: TrueShift

    @property
    def fails(self) -> bool:
        """Against all the others or, with all its range past the limit, against one of them."""
        failed = [a for a in self.case.audits if a.name == "score_shift" and a.verdict == "fail"]
        low, high = (end or 0 for end in self.found.ends or (0, 0))
        past = max(low, -high) > (self.case.shift_limit or 0)
        return any(self.found.failed or (past and self.group in (a.groups or ())) for a in failed)

    @property
    def state(self) -> str:
        """In a word or two."""
        if self.found.range is None:
            return "not compared" if self.group in self.case.tables else "withheld"
        return "fails" if self.fails else "cleared" if self.found.cleared else "not cleared"

    def sentence(self, points_per_sd: float | None) -> str:
        """Who gets how much more or less."""
        (low, high), sd = (end or 0 for end in self.found.ends or (0, 0)), points_per_sd
        about = "" if self.case.human_sd else "about "

        def span(ends: Iterable[float | None]) -> str:
            return " to ".join(dict.fromkeys(map(decimal, sorted(end or 0 for end in ends))))

        def size(*ends: float) -> str:
            in_sds, way = f"{span(map(abs, ends))} SD", "less" if sum(ends) < 0 else "more"
            points = sd and f"{about}{span(abs(end) * sd for end in ends)} points"
            return f"{points} ({in_sds}) {way}" if points else f"{in_sds} {way}"

        gets = f"between {size(low)} and {size(high)}" if low < 0 < high else size(low, high)
        gets = f"{gets} than" if round(low, 2) or round(high, 2) else "the same as"
        least, most = (end or 0 for end in self.found.interval or (0, 0))
        if least < 0 < most:
            interval = f"{decimal(-least)} SD less to {decimal(most)} SD more"
        else:
            interval = f"{span([abs(least), abs(most)])} SD {'less' if least < 0 else 'more'}"
        return sentence(
            f"{students(self.group, self.case.by)} get {gets} other students with the same "
            f"true score (95% interval {interval})."
        )


def shifts(case: Case) -> Iterator[Shift]:
    """Those of all its groups."""
    return (Shift(case, group, found) for group, found in case.true_shift.items())


def worst_off(cases: Iterable[Case]) -> Shift | None:
    """The lowest, among the groups that failed if any did, and otherwise among the large ones."""
    known = [shift for case in cases for shift in shifts(case) if shift.found.range]
    return min(
        known, key=lambda s: (not s.fails, not s.found.required, s.found.middle), default=None
    )


def widest(report: Document) -> list[Case]:
    """The cases that pool all items or, where there are none, those of each item."""
    gated = [case for case in report.cases if case.gated]
    return [case for case in gated if case.item is None] or gated


def points_per_sd(case: Case, report: Document) -> float | None:
    """Its own human SD, or that of a typical item."""
    if case.human_sd or case.item is not None:
        return case.human_sd
    sds = sorted({c.item: c.human_sd for c in report.cases if c.human_sd}.values())
    tail = len(sds) // 10
    return median(sds) if sds and sds[-1 - tail] <= ALIKE * sds[tail] else None
