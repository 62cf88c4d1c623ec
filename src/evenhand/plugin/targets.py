"""Which contracts, cases and findings a test runs on."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from evenhand.engine.checks import RunCheck, planned_checks
from evenhand.engine.plan import Plan
from evenhand.gate import Audit
from evenhand.gate.evidence import CaseKey


class OfCase(NamedTuple):
    """One audit of one case, under one policy."""

    key: CaseKey
    audit: Audit
    policy: str


class OfRun(NamedTuple):
    """One audit that belongs to no one case."""

    planned: RunCheck
    audit: Audit


def findings(plan: Plan, audit: Audit) -> Iterator[tuple[str, OfCase | OfRun]]:
    """The id and the target of each finding that the plan has for an audit of this kind."""
    for key in plan.keys:
        policies = [each.policy for each in plan.audits(key) if isinstance(audit, type(each.audit))]
        for policy in policies:
            yield plan.ids[key] + f"-{policy}" * (len(policies) > 1), OfCase(key, audit, policy)
    for planned in planned_checks(plan):
        if isinstance(audit, type(planned.audit)):
            yield planned.id, OfRun(planned, audit)


def case_of(target: object) -> CaseKey | None:
    """The case that a test with this parameter is about."""
    if isinstance(target, OfCase):
        return target.key
    return target if isinstance(target, CaseKey) else None


def pieces(targets: Iterable[object]) -> Iterator[CaseKey | RunCheck]:
    """What tests with these parameters will ask the run for."""
    for target in targets:
        if key := case_of(target):
            yield key
        elif isinstance(target, OfRun):
            yield target.planned
