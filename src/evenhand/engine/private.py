"""`--private-rows`: the responses behind a failure, which name single students."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from evenhand.data.arrays import Floats, Ints
from evenhand.data.responses import Responses
from evenhand.gate.evidence import CaseKey
from evenhand.results import Case
from evenhand.results.document import PrivateRows
from evenhand.scorers.protocol import Candidate

from .scoring import Scoring

Row = dict[str, Any]


def _worst_first(rows: Ints, *errors: Floats) -> Ints:
    """A response with no score comes last."""
    return rows[np.lexsort([-np.abs(each[rows]) for each in errors[::-1]])]


def _table(data: Responses, scorer: Candidate, rows: Ints, **columns: list[Any]) -> Iterator[Row]:
    items = [data.unprinted.get(name, name) for name in data.item.names]
    groups = {by: np.array(g.names, object)[g.codes[rows]] for by, g in data.groups.items()}
    first, *others = groups
    found = {
        "id": data.id_names(rows),
        "row": [*map(data.origin.name, rows.tolist())],
        "item": np.array(items, object)[data.item.codes[rows]],
        "scorer": [scorer.name] * len(rows),
        "group": groups[first],
        **{f"group by {by}": groups[by] for by in others},
        **columns,
    }
    return (dict(zip(found, cells, strict=True)) for cells in zip(*found.values(), strict=True))


def _numbers(values: Floats) -> list[float | None]:
    return [None if value != value else value for value in values.round(9).tolist()]


def _levels(data: Responses, rows: Ints, scores: Floats) -> list[Any]:
    """In each item's own labels, if it has any."""
    scales = (data.scales.each[code] for code in data.item.codes[rows].tolist())
    each = zip(scales, _numbers(scores[rows]), strict=True)
    return [scale.name(x) if scale.labels and x is not None else x for scale, x in each]


def _responses(scoring: Scoring, scorer: Candidate, rows: Ints) -> Iterator[Row]:
    data, (placed, raw) = scoring.plan.responses, scoring.scores(scorer)
    rows = _worst_first(rows, error := placed - data.human, raw - data.human)
    human, machine = (_levels(data, rows, scores) for scores in (data.human, placed))
    scores = {"human": human, "machine_raw": _numbers(raw[rows]), "machine": machine}
    return _table(data, scorer, rows, **scores, error=_numbers(error[rows]))


def _pairs(scoring: Scoring, scorer: Candidate, rows: Ints) -> Iterator[Row]:
    data, given = scoring.plan.responses, scoring.predictions(scorer)
    if given.swapped is None:
        return iter(())
    female, male = (data.scales.place(scores, data.item.codes) for scores in given.swapped.T)
    rows = rows[np.isin(rows, [*given.versions])]
    rows = _worst_first(rows, female - male, given.swapped[:, 0] - given.swapped[:, 1])
    return _table(
        data,
        scorer,
        rows,
        human=_levels(data, rows, data.human),
        female_score=_levels(data, rows, female),
        male_score=_levels(data, rows, male),
        difference=_numbers((female - male)[rows]),
        female_text=[given.versions[row][0] for row in rows.tolist()],
        male_text=[given.versions[row][1] for row in rows.tolist()],
    )


def private_rows(scoring: Scoring, cases: Mapping[CaseKey, Case]) -> PrivateRows:
    """Those of the cases that failed or, if none did, of them all."""
    data, responses, pairs = scoring.plan.responses, list[Row](), list[Row]()
    gated = [key for key, case in cases.items() if case.gated]
    keys = [key for key in gated if cases[key].outcome in ("fail", "waived")] or gated
    for scorer in scoring.plan.candidates.values():
        if items := {key.item for key in keys if key.scorer == scorer.name}:
            rows = np.unique(np.concatenate([data.among(item, data.audited) for item in items]))
            responses += _responses(scoring, scorer, rows)
            pairs += _pairs(scoring, scorer, rows)
    return PrivateRows(responses, pairs)
