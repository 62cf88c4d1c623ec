"""One run. It does each piece of its plan once, and reports on the pieces that have been done."""

import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, TextIO, TypeVar

from evenhand.data.errors import EvenhandError, InputError, in_full
from evenhand.gate import Audit, EarlyWarning
from evenhand.gate.evidence import CaseKey
from evenhand.gate.verdicts import run_verdict
from evenhand.results import Case, Check, Document, Finding, Study
from evenhand.results.document import FORMAT, Prediction, TradeOff
from evenhand.results.periods import Monitoring

from . import provenance
from .cases import Cases
from .checks import RunCheck, judge_check, planned_checks
from .differences import differences
from .lookahead import Lookahead, has_spare_core
from .memo import Memo
from .monitoring import Monitor
from .plan import Plan
from .private import private_rows
from .scoring import Repeat, Scoring, call_repeatedly
from .study.study import run_study
from .trade_off import trade_off

K = TypeVar("K")
V = TypeVar("V")
MANY_CASES = 40  # fewer do not repay a second process


class OwnFailure(NamedTuple):
    """A test of the user's own that failed, and the case that it was given, if any."""

    name: str
    message: str
    case: CaseKey | None

    @property
    def finding(self) -> Finding:
        """As the report shows it."""
        check = Check(measure=self.name, verdict="fail", message=self.message)
        return Finding.of(
            self.name, "own", [check], scorer=self.case and self.case.scorer, gated=True
        )


class Run:
    """`Run(plan).complete().report()` does it all. pytest asks for the pieces, test by test.

    `declared` has the audits that tests name. `wanted` has the cases and checks that they will ask
    for, so that no other item is scored. `shared` is a folder through which xdist's processes hand
    each other their work.
    """

    def __init__(
        self,
        plan: Plan,
        declared: Sequence[Audit] = (),
        wanted: Collection[CaseKey | RunCheck] | None = None,
        shared: Path | None = None,
        stream: TextIO | None = None,
    ) -> None:
        self.plan, self.checks = plan, list(planned_checks(plan))
        pieces = {*plan.keys, *self.checks} if wanted is None else set(wanted)
        self._wanted, self._alone = [key for key in plan.keys if key in pieces], shared is None
        items = {key.item for key in self._wanted}
        if None in items or any(check.needs_scores for check in self.checks if check in pieces):
            items = set(plan.items)
        self.scoring = Scoring(plan, items, shared, stream or sys.stderr)
        self.cases = Cases(self.scoring, declared)
        self._cases = Memo[CaseKey, Case]("cases", shared)
        self._checks = Memo[tuple[int, str], Finding]("checks", shared)
        self._studies = Memo[str, Study]("studies", shared)
        self._predictions = Memo[str, list[Prediction]]("prediction_rows", shared)
        self._trade_offs = Memo[str, list[TradeOff]]("trade_offs", shared)
        self._monitoring = Memo[str, Monitoring]("monitoring", shared)
        self._failures = Memo[str, OwnFailure]("failures", shared)

    def case(self, key: CaseKey) -> Case:
        """One case, with all its audits."""
        case = self._cases.get(key, lambda: self._judge(key))
        self._list_predictions(key.scorer)
        if (scorer := self.plan.candidates[key.scorer]).fair:
            self._trade_offs.get(scorer.name, lambda: [*trade_off(self.scoring, scorer)])
        return case

    @cached_property
    def _judge(self) -> Callable[[CaseKey], Case]:
        if self._alone and len(self._wanted) >= MANY_CASES and has_spare_core():
            names = {key.scorer for key in self._wanted}
            with suppress(EvenhandError, OSError):
                for scorer in self.plan.scorers:  # first, so that none is run by both processes
                    if scorer.name in names or scorer is self.plan.baseline:
                        self.scoring.predictions(scorer)
                return Lookahead(self.cases.judge, self._wanted)
        return self.cases.judge

    def finding(self, key: CaseKey, audit: Audit, policy: str) -> Finding:
        """One finding of one case, which is `gated` if the case is."""
        case = self.case(key)
        audits: Sequence[tuple[Audit, str]] = self.cases.audits(key)
        found = case.audits[audits.index((audit, policy))]
        return found if case.gated else found.model_copy(update={"gated": False})

    def study(self, name: str) -> Study:
        """A scorer's training-data study."""
        study = self._studies.get(name, lambda: run_study(self.scoring, self.plan.candidates[name]))
        self._list_predictions(name)
        return study

    def monitoring(self, name: str, audit: EarlyWarning) -> Monitoring:
        """A scorer over time."""
        scorer = self.plan.candidates[name]
        return self._monitoring.get(name, lambda: Monitor(self.scoring, scorer, audit).monitoring())

    def _list_predictions(self, name: str) -> None:
        if self.plan.settings.predictions:
            self._predictions.get(name, lambda: list(self.scoring.rows(self.plan.candidates[name])))

    def check(
        self, planned: RunCheck, audit: Audit | None = None, repeat: Repeat = call_repeatedly
    ) -> Finding:
        """One of `checks`, perhaps by an `audit` of its kind with other limits."""
        check = planned._replace(audit=audit or planned.audit)
        key = self.checks.index(planned), repr(check.audit)
        return self._checks.get(
            key, lambda: judge_check(check, self.scoring, self.study, self.monitoring, repeat)
        )

    def has_checked(self, planned: RunCheck) -> bool:
        """Whether a test has asked for this check, with whatever limits."""
        return any(at == self.checks.index(planned) for at, _ in self._checks.finished())

    def has_error(self, error: BaseException) -> bool:
        """Whether a piece of the run raised this error, so that the report has it already."""
        return any(memo.raised(error) for memo in (self._cases, self._checks, self._predictions))

    def add_failure(self, test: str, failure: OwnFailure) -> None:
        """Put the failure of a user's own test into the report."""
        self._failures.get(test, lambda: failure)

    def complete(self) -> "Run":
        """Do every piece. One that fails is an error in the report, and stops no other."""
        pieces: list[Callable[[], object]] = [partial(self.case, key) for key in self.plan.keys]
        pieces += [partial(self.check, check) for check in self.checks]
        failures: dict[int, EvenhandError] = {}
        for piece in pieces:
            try:
                piece()
            except EvenhandError as error:
                failures[id(error)] = error
        if self.plan.settings.show_errors:
            print(*map(in_full, failures.values()), sep="\n", file=self.scoring.stream)
        return self

    def report(self, selected: bool = False, errors: Iterable[str] = ()) -> Document:
        """In the plan's order, however the pieces were run. `selected` says that some were not."""
        plan, problems = self.plan, list(errors)

        def done(pieces: Mapping[K, V | EvenhandError], order: Iterable[K]) -> dict[K, V]:
            found: dict[K, V] = {}
            for key in (key for key in order if key in pieces):
                if isinstance(piece := pieces[key], InputError):
                    raise piece
                if isinstance(piece, EvenhandError):
                    problems.append(str(piece))
                else:
                    found[key] = piece
            return found

        cases = done(self._cases.finished(), plan.keys)
        judged = done(found := self._checks.finished(), sorted(found))
        checks, all_checked = [*judged.values()], len({at for at, _ in found}) == len(self.checks)
        studies = done(self._studies.finished(), sorted(plan.candidates))
        predictions = done(self._predictions.finished(), sorted(plan.candidates))
        trade_offs = done(self._trade_offs.finished(), sorted(plan.candidates))
        traffic = done(self.scoring.traffic.finished(), [scorer.name for scorer in plan.scorers])
        for failure in done(failed := self._failures.finished(), sorted(failed)).values():
            if failure.case in cases and (case := cases[failure.case]).gated:
                update = {"verdict": "fail", "audits": [*case.audits, failure.finding]}
                cases[failure.case] = case.model_copy(update=update)
            else:
                checks.append(failure.finding)
        settings = plan.settings
        more: dict[str, Any] = {}
        if compared := [*differences(self.scoring, cases)]:
            more["differences"] = compared
        if plan.data and plan.data.weight is not None:
            more["weighted"] = True
        if watched := done(self._monitoring.finished(), plan.candidates):
            more["monitoring"] = [*watched.values()]
        if settings.private_rows and plan.data:
            more["private"] = private_rows(self.scoring, cases)
        return Document(
            format=FORMAT,
            verdict=run_verdict([*cases.values()], checks, bool(problems) or plan.data is None),
            policies=settings.policy,
            seed=settings.seed,
            version=provenance.version(),
            rows=provenance.rows(plan),
            cases=[*cases.values()],
            checks=checks,
            synthetic=settings.demo,
            partial=selected or len(cases) < len(plan.keys) or not all_checked,
            pooled_left_out=bool(settings.item and plan.data and len(plan.data.items) > 1),
            errors=list(dict.fromkeys(problems)),
            scorers=provenance.scorers(plan, traffic),
            contracts=plan.contracts,
            notes=plan.notes,
            waivers=plan.waivers,
            comparison=provenance.comparison(plan, digest := provenance.data_digest(plan), traffic),
            data_digest=digest,
            reproduce=provenance.reproduce(settings),
            studies=[*studies.values()],
            trade_offs=[row for rows in trade_offs.values() for row in rows],
            predictions=[row for rows in predictions.values() for row in rows],
            **more,
        )

    def finish(self) -> None:
        """The verdict is out, so a hosted scorer that gave all its scores next starts afresh."""
        finished = self.scoring.traffic.finished()
        for scorer in self.plan.scorers:
            if scorer.service and scorer.name in finished:
                scorer.service.finish()
