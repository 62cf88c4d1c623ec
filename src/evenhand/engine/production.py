"""`evenhand score`: a file again, with its machine scores. It needs no human score and no group."""

from pathlib import Path
from typing import TextIO

import numpy as np

from evenhand.config.settings import Settings
from evenhand.data.arrays import Floats
from evenhand.data.errors import InputError
from evenhand.data.labels import Labels, tidy
from evenhand.data.responses import Origin, Responses
from evenhand.data.rounding import rises
from evenhand.data.scale import Scale, Scales
from evenhand.data_contracts.unscored import Unscored, check_output
from evenhand.scorers.protocol import Candidate, Task
from evenhand.scorers.saved import Saved
from evenhand.scorers.specs import candidate
from evenhand.scorers.tasks import run_tasks

from .answers import Answers, Contexts

AT_A_TIME = 250  # answers, so that progress shows
UNKNOWN = Scale((-np.inf, np.inf))  # a function's numbers are then written as they are


def _scale(scorer: Candidate, settings: Settings, item: str | None) -> Scale:
    own = scorer.scorer.part(item).scale if isinstance(scorer.scorer, Saved) else None
    if found := own or settings.scale_of(item):
        return found
    if not scorer.details["spec"].startswith("python:"):
        raise InputError(f"To score with {scorer.name}, declare the scale with --scale.")
    return UNKNOWN


def _written(scores: Floats, scale: Scale, settings: Settings) -> list[str]:
    if scale is not UNKNOWN:
        down, up = (scale.nearest(scores, ties_up) for ties_up in (False, True))
        scores = np.where(rises(down, up, settings.ties), up, down)
    name = repr if scale is UNKNOWN else scale.name
    return ["" if score != score else name(score) for score in scores.tolist()]


def score_file(settings: Settings, target: Path, stream: TextIO) -> tuple[int, int]:
    """Write it, and say how many scores it has and how many are blank."""
    if len(settings.data) != 1 or len(settings.scorer) != 1:
        raise InputError("Name one file, and one scorer with --scorer, such as saved:DIR.")
    scorer = candidate(settings.scorer[0], settings)
    if scorer.learns or scorer.scorer is None:
        raise InputError(
            f"{scorer.name} cannot score a new file. Save a model with evenhand train."
        )
    check_output(target, settings.data[0])
    file, machine = Unscored(settings, scorer.columns), settings.column.get("machine", "machine")
    pattern = machine if "{item}" in machine else f"{machine}_{{item}}"
    columns = [pattern.replace("{item}", tidy(t)) for t in settings.item_columns] or [machine]
    file.refuse_existing(columns)

    item = file.items(settings)
    chosen = settings.chosen(item.names)
    again, size = np.tile(np.arange(len(file)), len(columns)), len(item.codes)
    known = {name: _scale(scorer, settings, name or None) for name in chosen}
    scales = tuple(known.get(name, UNKNOWN) for name in item.names)
    data = Responses(
        Origin(again),
        item,
        {},
        np.full(size, np.nan),
        Scales(scales, (True,) * len(scales)),
        Labels(np.full(size, -1), ()),
        text=file.answers.take(again),
        context={name: file.labels(name).take(again) for name in scorer.columns},
    )
    answers, contexts = Answers(data, scorer.columns), Contexts(data, settings)
    memo: dict[object, object] = {}
    chunks = [
        (name, own[at : at + AT_A_TIME])
        for name, own in data.by_item.items()
        if (name or "") in chosen
        for at in range(0, len(own), AT_A_TIME)
    ]
    tasks = []
    for name, rows in chunks:
        given = (answers.corpus(answers.codes[rows].tolist()), name, data.scale(name), 0)
        tasks.append(Task(*given, (np.arange(len(rows)),), context=contexts.of(name), memo=memo))
    cells = np.full(size, "", object)
    for (name, rows), found in zip(chunks, run_tasks(scorer, tasks, settings, stream), strict=True):
        cells[rows] = _written(found.values, data.scale(name), settings)
    file.write(target, dict(zip(columns, cells.reshape(len(columns), -1), strict=True)))
    if scorer.service:
        scorer.service.finish()
    return size, int((cells == "").sum())
