"""The audits that belong to no one case: which a run needs, and what each is given."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from evenhand import gate
from evenhand.results import Finding, Study
from evenhand.results.periods import Monitoring
from evenhand.results.studies import QUESTIONS, Question
from evenhand.stats.sample import Sample

from .plan import Plan
from .scoring import Repeat, Scoring

RUN_AUDITS = (
    gate.PaperAccuracyAcrossItems,
    gate.EarlyWarning,
    gate.Latency,
    gate.MixAtEqualSize,
    gate.MixedModel,
    gate.StillAudited,
    gate.TrainingSetsAgree,
    gate.WaiverInDate,
)


class RunCheck(NamedTuple):
    """An audit of a scorer, of one question of its study, or of a waiver."""

    audit: gate.Audit
    id: str
    scorer: str | None = None
    question: Question | None = None
    waiver: int | None = None

    @property
    def needs_scores(self) -> bool:
        """Whether a scorer has to be run for it."""
        return not isinstance(self.audit, gate.StillAudited | gate.WaiverInDate)

    @property
    def always_runs(self) -> bool:
        """Whether it holds even if the file of its test is left out."""
        return isinstance(self.audit, gate.EarlyWarning) or not self.needs_scores


def planned_checks(plan: Plan) -> Iterator[RunCheck]:
    """In the report's order, at their default limits."""
    scorers = plan.candidates if plan.data else {}
    studied = [name for name in plan.studied if name in scorers]

    def of_studies(audit: gate.Audit, questions: tuple[Question, ...]) -> list[RunCheck]:
        return [RunCheck(audit, f"{name}-{q}", name, q) for name in studied for q in questions]

    if "paper" in plan.settings.policy and len(plan.items) > 1:
        yield from (RunCheck(gate.PaperAccuracyAcrossItems(), name, name) for name in scorers)
    for name, each in scorers.items():
        if each.scorer and (each.service or not each.learns):
            yield RunCheck(gate.Latency(), name, name)
    if plan.settings.period:
        yield from (RunCheck(gate.EarlyWarning(), name, name) for name in scorers)
    yield from of_studies(gate.MixAtEqualSize(), QUESTIONS)
    yield from of_studies(gate.MixedModel(), ("bias", "disparity"))
    if plan.earlier:
        yield from (RunCheck(gate.StillAudited(), name, name) for name in scorers)
    yield from of_studies(gate.TrainingSetsAgree(), QUESTIONS)
    for at, waiver in enumerate(plan.waivers):
        name = f"{waiver.item or 'all_items'}-{waiver.audit[0]}"
        yield RunCheck(gate.WaiverInDate(), name, waiver=at)


def judge_check(
    check: RunCheck,
    scoring: Scoring,
    study: Callable[[str], Study],
    monitoring: Callable[[str, gate.EarlyWarning], Monitoring],
    repeat: Repeat,
) -> Finding:
    """Give the audit what it judges."""
    plan, settings = scoring.plan, scoring.plan.settings
    match check._replace(audit=check.audit.under(settings.limits)):
        case RunCheck(gate.PaperAccuracyAcrossItems() as across, scorer=str(name)):
            data, scores = plan.responses, scoring.scores(plan.candidates[name])
            items = (Sample.of(data, data.rows(i), plan.by, *scores) for i in plan.items)
            finding = across.judge([item.scored for item in items], plan.pair)
        case RunCheck(gate.Latency() as latency, scorer=str(name)):
            scorer = plan.candidates[name]
            finding = latency.judge(scoring.responses_per_second(scorer, repeat), scorer.min_rate)
        case RunCheck(gate.StillAudited() as still, scorer=str(name)) if plan.earlier:
            # What `--item` leaves out is still there, so this goes by the whole file.
            there = plan.responses.items + [None] * (len(plan.responses.items) > 1)
            finding = still.judge(plan.earlier.missing(name, there, settings.by))
        case RunCheck(gate.MixedModel() as mixed, scorer=str(name)) if check.question:
            finding = mixed.judge(study(name), check.question, "paper" in settings.policy)
        case RunCheck(
            (gate.MixAtEqualSize() | gate.TrainingSetsAgree()) as of_study, scorer=str(name)
        ) if check.question:
            finding = of_study.judge(study(name), check.question)
        case RunCheck(gate.EarlyWarning() as early, scorer=str(name)):
            finding = early.judge(monitoring(name, early))
        case RunCheck(gate.WaiverInDate() as in_date, waiver=int(at)):
            finding = in_date.judge(plan.waivers[at])
        case _:
            raise NotImplementedError(check.audit)
    # Both keys are written for every such finding, even at their defaults.
    return finding.model_copy(update={"scorer": check.scorer, "gated": finding.gated})
