"""What a report says about the run itself: its rows, its scorers, and how to reproduce it."""

import datetime
import platform
from collections.abc import Mapping
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.config.settings import Settings
from evenhand.data.digest import digest, file_digest
from evenhand.data.labels import NOT_REPORTED, reported
from evenhand.results.document import (
    AuditedScorer,
    Comparison,
    DataFile,
    Reproduce,
    Rows,
    Traffic,
)

from .plan import Plan

LIBRARIES = (
    "numpy",
    "scipy",
    "scikit-learn",
    "great_expectations",
    "torch",
    "transformers",
    "openai",
)


@cache
def version() -> str:
    """evenhand's own."""
    return metadata.version("evenhand")


@cache
def _libraries() -> dict[str, str]:
    return {
        name: found.version for name in LIBRARIES for found in metadata.distributions(name=name)
    }


def rows(plan: Plan) -> Rows:
    """With `--item`, those of the chosen items."""
    if plan.data is None:
        aside = {"the data failed its contracts": plan.rows_read} if plan.rows_read else {}
        return Rows(read=plan.rows_read, audited=0, set_aside=aside)
    read = sum(len(plan.data.by_item[item]) for item in plan.items)
    aside = plan.data.set_aside_counts(plan.items, not plan.settings.item)
    if plan.footer and not plan.settings.item:
        read, aside = read + plan.footer, aside | {"footer": plan.footer}
    audited = np.concatenate([*map(plan.data.rows, plan.items if plan.settings.item else [None])])
    unreported = {
        by: count
        for by, labels in plan.data.groups.items()
        if (count := int(np.sum(~reported(labels.names)[labels.codes[audited]])))
    }
    more = {"unreported": unreported} if unreported else {}
    return Rows(read=read, audited=len(audited), set_aside=aside, **more)


def scorers(plan: Plan, traffic: Mapping[str, Traffic]) -> list[AuditedScorer]:
    """Each candidate, with its traffic if it is hosted."""
    return [
        AuditedScorer(
            name=name,
            audited="recipe" if scorer.learns else "as given",
            learns=scorer.learns,
            column=scorer.column,
            **scorer.details,
            **(traffic[name].to_dict() if name in traffic else {}),
        )
        for name, scorer in plan.candidates.items()
    ]


def data_digest(plan: Plan) -> str | None:
    """Identifies the audited rows' items, groups and human scores, in any order."""
    if (data := plan.data) is None:
        return None
    pieces: list[object] = []
    for labels in data.groups.values():
        names = tuple(name for name in labels.names if name != NOT_REPORTED)
        for item in data.items:
            own = (rows := data.rows(item))[labels.codes[rows] < len(names)]
            cells = np.unique(data.human[own] + 1e7 * labels.codes[own], return_counts=True)
            pieces += [item, names, *cells]
    return digest(*pieces)


def comparison(plan: Plan, data: str | None, traffic: Mapping[str, Traffic]) -> Comparison | None:
    """What the candidates were compared with. `data` is this run's digest."""
    if not (name := plan.settings.compare_with) or plan.data is None:
        return None
    same = plan.earlier is None or plan.earlier.data_digest == data
    more = {"reused": traffic[name].reused} if name in traffic and traffic[name].reused else {}
    return Comparison(baseline=name, paired=plan.earlier is None, same_data=same, **more)


def _file(path: Path) -> DataFile:
    return DataFile(path=str(path), sha256=file_digest(path) if path.is_file() else None)


def reproduce(settings: Settings) -> Reproduce:
    """The settings, less what is private: a hosted scorer's address, and the items' wording."""
    private: Any = dict.fromkeys(["scorers", "question", "rubric"], True)
    private["items"] = {"__all__": {"question", "rubric"}}
    return Reproduce(
        settings=settings.model_dump(mode="json", exclude=private, exclude_defaults=True),
        files=[_file(path) for path in (*settings.data, *settings.scores, *settings.suite)],
        date=datetime.date.today(),
        python=platform.python_version(),
        libraries=_libraries(),
    )
