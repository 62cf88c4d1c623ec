"""The document that `report.json` holds, from what the tests sent."""

import datetime
import hashlib
import platform
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

from evenhand.gate import waivers
from evenhand.gate.findings import plain
from evenhand.gate.outcome import document, run_verdict
from evenhand.plan import Plan
from evenhand.scoring import Candidate
from evenhand.session import Session

LIBRARIES = (
    "numpy",
    "scipy",
    "scikit-learn",
    "great_expectations",
    "torch",
    "transformers",
    "openai",
)


def _scorer(scorer: Candidate, found: dict[str, Any]) -> dict[str, Any]:
    """One that is trained here gets a verdict on its recipe; any other, on the very scorer."""
    kind = "recipe" if scorer.learns else "as given"
    about = {"name": scorer.name, "audited": kind, "learns": scorer.learns, "column": scorer.column}
    return about | dict(scorer.details) | found


def _file(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {"path": str(path), "sha256": None}
    with path.open("rb") as file:
        return {"path": str(path), "sha256": hashlib.file_digest(file, "sha256").hexdigest()}


def _reproduce(plan: Plan) -> dict[str, Any]:
    """The settings, less what is private: a hosted scorer's address, and the items' wording."""
    private: Any = dict.fromkeys(["scorers", "question", "rubric"], True)
    private["items"] = {"__all__": {"question", "rubric"}}
    given = plan.settings.model_dump(exclude=private, exclude_defaults=True, warnings=False)
    libraries = {name: d.version for name in LIBRARIES for d in metadata.distributions(name=name)}
    return {
        "settings": _written(given),
        "files": [_file(path) for path in (*plan.settings.data, *plan.settings.scores)],
        "python": platform.python_version(),
        "libraries": libraries,
    }


def _written(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _written(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_written(each) for each in value]
    return str(value) if isinstance(value, Path | datetime.date) else value


def _comparison(plan: Plan) -> dict[str, Any] | None:
    if not plan.settings.compare_with or plan.data is None:
        return None
    same = plan.earlier is None or plan.earlier.data_digest == plan.data_digest
    return {"with": plan.settings.compare_with, "paired": plan.earlier is None, "same_data": same}


def assemble(session: Session, partial: bool) -> dict[str, Any]:
    """Cases and checks are in the plan's order, however the tests were run."""
    plan, results = session.run.plan, session.results
    settings, data = plan.settings, plan.data
    cases = [results["cases"][repr(key)] for key in plan.keys if repr(key) in results["cases"]]
    checks = [results["checks"][name] for name in sorted(results["checks"])]
    contracts = plan.contracts + plan.split_contracts
    failed = any(c["gated"] and c["verdict"] == "fail" for c in checks)
    failed = failed or bool(session.failures) or data is None
    known = {c.message for c in contracts} | {c["message"] for c in checks}
    errors = [
        message
        for message in dict.fromkeys(session.failures[name] for name in sorted(session.failures))
        if message not in known and "\nDetails: " not in message
    ]
    found = document(
        run_verdict(cases, failed), settings.policy, plan.rows, cases, checks, settings.seed
    )
    more = {
        "synthetic": settings.demo,
        "partial": partial or len(cases) < len(plan.keys),
        "pooled_left_out": bool(settings.item and data and len(data.items) > 1),
        "errors": errors,
        "scorers": [
            _scorer(s, results["scorers"].get(s.name, {})) for s in plan.candidates.values()
        ],
        "contracts": [asdict(contract) for contract in contracts],
        "waivers": [waivers.describe(waiver) for waiver in settings.waivers],
        "comparison": _comparison(plan),
        "data_digest": plan.data_digest if data else None,
        "reproduce": _reproduce(plan),
    }
    return (
        found
        | dict(plain(more))
        | {"studies": [results["studies"][n] for n in sorted(results["studies"])]}
    )
