"""What a verdict rests on, and what this much data could have shown."""

from collections.abc import Iterator, Sequence
from statistics import median

from evenhand.data.text import listing
from evenhand.results import Case
from evenhand.results.cases import HumanReliability, TrueShift
from evenhand.results.document import TradeOff


def would_catch(cases: Sequence[Case], policies: Sequence[str]) -> str:
    """How small a bias would have shown, in these cases of one scorer and attribute."""

    def smallest(case: Case) -> float | None:
        return min(filter(None, (g.detectable for g in case.standing.values())), default=None)

    if not (known := [(case, size) for case in cases if (size := smallest(case))]):
        return ""
    pooled = [size for case, size in known if case.item is None]
    single = [size for case, size in known if case.item is not None]
    sds = [case.human_sd for case, _ in known if case.human_sd]

    def amount(sd: float) -> str:
        return f"{sd * median(sds):.2f} points ({sd:.2f} SD)" if sds else f"{sd:.2f} SD"

    parts = [amount(max(pooled)) + " across all items" * bool(single)] if pooled else []
    parts += [amount(median(single)) + " on a typical item" * (len(single) > 1)] if single else []
    first = known[0][0]
    who = "one group" if len(first.groups) == 2 else "one of the largest groups"
    return (
        f"By {first.by}, the {' and '.join(policies)} policy would catch {first.scorer} 4 times in "
        f"5 if it moved {who} by {', or by '.join(parts)}."
    )


def true_shift(found: TrueShift | None) -> str:
    """The estimate, or the range where there is none."""
    if found is None or found.range is None:
        return "–"
    if found.estimate is None:
        return " to ".join(dict.fromkeys(f"{end:.2f}" for end in found.range))
    return f"{found.estimate:.2f}"


def reliability(found: HumanReliability) -> str:
    """Where the raters' reliability comes from."""
    ends = "{:.2f} to {:.2f}".format(*found.interval)
    if found.source == "range":
        return (
            f"The human scores' reliability is not known, so true shifts are ranges that allow "
            f"anything from {ends}. Second ratings would narrow them, as would a declared "
            "reliability that the machine's agreement does not contradict."
        )
    source = {
        "second ratings": f"from {found.rated_twice:,} responses rated twice",
        "borrowed": f"from all items' second ratings, {found.rated_twice:,} of them this item's",
        "declared": "as declared",
    }[found.source]
    return f"The human scores' reliability is {found.estimate:.2f} ({ends}), {source}."


def standing(case: Case, where: str) -> Iterator[str]:
    """Who is worst off in a case, and which groups a large bias is not ruled out for."""
    if worst := case.worst_off:
        text = f"Worst off {where}: {worst}, {-case.standing[worst].shift:.2f} SD below the others "
        found = case.true_shift.get(worst)
        true = f"; the true shift is {true_shift(found)} SD" if found and found.range else ""
        yield f"{text}at equal human score{true}."
    shifts = case.true_shift.items()
    if case.verdict != "fail" and (names := [n for n, s in shifts if s.range and not s.cleared]):
        size = f"{case.ruled_out:.2f} SD"
        yield f"Not cleared {where}: {listing(names)}. A true shift of {size} is not ruled out."


def before_and_after(rows: Sequence[TradeOff]) -> Iterator[str]:
    """What `fair = true` did for one scorer."""
    known = [row for row in rows if row.worst_shift is not None and row.qwk is not None]
    if len(both := [row for row in known if row.bound is None or row.chosen]) == 2:
        shifts = (f"{row.worst_shift:.2f} SD ({row.group})" for row in both)
        yield (
            f"With fair = true, the worst true shift of {rows[0].scorer} went from "
            f"{' to '.join(shifts)}, and its QWK from {both[0].qwk:.3f} to {both[1].qwk:.3f}."
        )
