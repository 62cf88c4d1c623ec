"""Which cases, scorers and contracts each test of `audits/` runs on."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .plan import ALL_AUDITS, Plan
from .scoring import Candidate


def _applies(plan: Plan, test: str, scorer: Candidate) -> bool:
    """Whether a test of a whole scorer has anything to do."""
    settings = plan.settings
    return {
        "latency": scorer.scorer is not None and (not scorer.learns or scorer.service is not None),
        "accuracy_across_items": "paper" in settings.policy and len(plan.items) > 1,
        "still_audited": plan.earlier is not None,
    }.get(test, True)


def parameters(
    plan: Plan, function: str, fixtures: Sequence[str]
) -> Iterator[tuple[str, list[tuple[str, Any]]]]:
    """Each fixture's ids and values. `test_NAME` runs on the cases that have the audit NAME."""
    test, settings = function.removeprefix("test_"), plan.settings
    scorers = list(plan.candidates.values()) if plan.data else []
    contracts = plan.split_contracts if test == "splits" else plan.contracts
    keys = [key for key in plan.keys if test not in ALL_AUDITS or test in plan.audits(key)]
    values: dict[str, list[tuple[str, Any]]] = {
        "case": [(key.id, key) for key in keys],
        "contract": [(each.name.replace(" ", "_"), each) for each in contracts],
        "scorer": [(s.name, s.name) for s in scorers if _applies(plan, test, s)],
        "study": [(s.name, s.name) for s in scorers if settings.study and s.learns],
        "waiver": [(f"{w.item or 'all_items'}-{w.audit[0]}", w) for w in settings.waivers],
    }
    return ((name, each) for name, each in values.items() if name in fixtures)


def needed_items(plan: Plan, tests: Sequence[Mapping[str, Any]]) -> set[str | None]:
    """The items that tests with these parameters need scores for."""
    items = {test["case"].item for test in tests if "case" in test}
    whole = None in items or any("study" in test or "scorer" in test for test in tests)
    return set(plan.items) if whole else items
