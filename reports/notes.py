"""What qualifies a verdict: how the scorer was run, who was too few, and what could have shown."""

from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import median

from evenhand.data.labels import NOT_REPORTED, students
from evenhand.data.text import count, listing
from evenhand.results import Case, Document
from evenhand.results.cases import HumanReliability
from evenhand.results.document import AuditedScorer, TradeOff

from .shifts import points_per_sd, widest, worst_off
from .words import label


def _would_catch(cases: Sequence[Case], several: bool) -> str:
    """How small a bias would have shown, in these cases of one scorer and attribute."""

    def smallest(case: Case) -> tuple[float, str] | None:
        each = ((own.detectable, name) for name, own in case.standing.items() if own.detectable)
        return min(each, default=None)

    if not (known := [(case, *found) for case in cases if (found := smallest(case))]):
        return ""
    pooled = [size for case, size, _ in known if case.item is None]
    single = [size for case, size, _ in known if case.item is not None]
    sds = [case.human_sd for case, *_ in known if case.human_sd]

    def amount(sd: float) -> str:
        return f"{sd * median(sds):.2f} points ({sd:.2f} SD)" if sds else f"{sd:.2f} SD"

    parts = [amount(max(pooled)) + " across all items" * bool(single)] if pooled else []
    parts += [amount(median(single)) + " on a typical item" * (len(single) > 1)] if single else []
    first, _, group = min(known, key=lambda each: each[0].item is not None)
    scorer = "the scorer" + f" {first.scorer}" * several
    return (
        f"By {first.by}, the audits would catch {scorer} 4 times in 5 if it moved "
        f"{students(group, first.by)} by {', or by '.join(parts)}."
    )


def sensitivities(report: Document) -> list[str]:
    """That for each scorer and attribute."""
    questions: dict[tuple[str, str], list[Case]] = {}
    for case in report.cases:
        if case.gated:
            questions.setdefault((case.scorer, case.by), []).append(case)
    found = (_would_catch(cases, len(report.scorers) > 1) for cases in questions.values())
    return [*filter(None, found)]


def worst_groups(report: Document) -> Iterator[str]:
    """Who is worst off under each scorer, by each attribute."""
    for case in widest(report):
        if worst := worst_off([case]):
            where = label(case).removeprefix("all items, ")
            yield f"Worst off ({where}): {worst.sentence(points_per_sd(case, report))}"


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
    return (
        f"The human scores' reliability is {found.estimate:.2f}, {source}; {ends} is allowed for."
    )


def _before_and_after(rows: Sequence[TradeOff]) -> Iterator[str]:
    """What `fair = true` did for one scorer."""
    known = [row for row in rows if row.worst_shift is not None and row.qwk is not None]
    if len(both := [row for row in known if row.bound is None or row.chosen]) == 2:
        shifts = (f"{row.worst_shift:.2f} SD ({row.group})" for row in both)
        yield (
            f"With fair = true, the worst true shift of {rows[0].scorer} went from "
            f"{' to '.join(shifts)}, and its QWK from {both[0].qwk:.3f} to {both[1].qwk:.3f}."
        )


def _of_scorer(scorer: AuditedScorer, report: Document) -> Iterator[str]:
    name = scorer.name
    if scorer.audited == "recipe":
        yield (
            f"{name} was {scorer.learns} here and tested on responses that it had not seen, so the "
            "verdict is about the recipe, and not one saved model."
        )
    if scorer.input_tokens:
        tokens = f"{scorer.input_tokens:,} input and {scorer.output_tokens:,} output tokens"
        yield f"{name} used {tokens}, in {count(scorer.requests, 'request')}."
    if why := [f"{n:,} {what}" for what, n in (scorer.replies or {}).items() if what != "scored"]:
        again = " Run it again to ask for only those that got no reply." * bool(scorer.unanswered)
        yield f"Requests to {name} that gave no score: {', '.join(why)}.{again}"
    yield from _before_and_after([row for row in report.trade_offs if row.scorer == name])
    if scorer.reused:
        yield (
            f"{name} reused {scorer.reused:,} stored replies, after {scorer.rechecked:,} that were "
            "asked again matched the live model."
        )


def _of_case(case: Case, several: bool) -> Iterator[str]:
    doubtful = [name for name, own in case.true_shift.items() if own.range and not own.cleared]
    if doubtful and case.verdict != "fail":
        yield (
            f"Not cleared by {case.by}{f' under {case.scorer}' * several}: {listing(doubtful)}. "
            f"A true shift of {case.ruled_out:.2f} SD is not ruled out."
        )
    for audit in case.audits:
        if audit.improved:
            yield f"{label(case)}: {audit.message}"
        if who := audit.left_alone:
            yield f"The counterfactual audit left alone whom the items are about: {listing(who)}."
    if len(case.groups.keys() - {NOT_REPORTED}) == 1:
        yield f'{case.by} has one group. If a blank is another, map "" in [groups].'
    if small := [f"{name} ({n})" for name, n in case.too_small.items()]:
        yield f"Groups of under 20 students, by {case.by}: {listing(small)}."
    if unrated := [f"{name} ({n:,})" for name, n in case.unrated.items()]:
        yield f"With no human score at all, by {case.by}: {listing(unrated)}."


def _of_run(report: Document, gated: list[Case]) -> Iterator[str]:
    if withheld := sum({case.item: case.withheld for case in gated if case.item}.values()):
        yield (
            f"The items' figures leave out {count(withheld, 'response')}, as subtracting the "
            "groups from the totals would show the scores of under 5 students."
        )
    if known := next(filter(None, (case.reliability for case in widest(report) + gated)), None):
        yield reliability(known)
    if compared := report.comparison:
        how = (
            "on the same responses" if compared.same_data else "whose data differs from this run's"
        )
        yield f"Compared with {compared.baseline}, {how}."
        if compared.reused:
            yield f"{compared.baseline} reused {compared.reused:,} stored replies."
    if gated and not report.partial and all(case.item is None for case in gated):
        yield "All rows were taken for one item. Name an item column with --column item=NAME."
    if report.weighted:
        yield "The rated responses are weighted by their sampling weights."
    for watched in report.monitoring:
        whose = f"{watched.scorer}: " * (len(report.monitoring) > 1)
        said = (w for w in watched.warnings if w.settled or report.verdict == "fail")
        yield from (whose + w.message + f" {w.step}" * w.settled for w in islice(said, 3))
        if watched.unwatched:
            yield (
                f"{whose}The early warning does not watch {listing(watched.unwatched)}, for want "
                "of responses in the first periods."
            )
        yield from (
            whose + text
            for text in [watched.selection_message]
            if watched.selection == "representative"
        )
    if report.pooled_left_out:
        yield "--item leaves out the case that pools all items."
    if report.partial and report.cases:
        yield "Only some of the audits were run."


def notes(report: Document) -> list[str]:
    """All of them, each once."""
    gated = [case for case in report.cases if case.gated]
    found = [note for scorer in report.scorers for note in _of_scorer(scorer, report)]
    if given := [scorer.name for scorer in report.scorers if scorer.audited == "as given"]:
        was = "The scorer {} was audited as given: the verdict is about that very scorer."
        were = "The scorers {} were audited as given: the verdict is about those very scorers."
        found.insert(0, (were if given[1:] else was).format(listing([*map(repr, given)])))
    if len({case.item for case in widest(report)}) == 1:
        found += [n for case in widest(report) for n in _of_case(case, len(report.scorers) > 1)]
    return [*dict.fromkeys([*found, *_of_run(report, gated)])]
