"""`evenhand train`: train on each item's rows, less those of a test split, and save."""

import secrets
import tempfile
from pathlib import Path
from typing import TextIO

import numpy as np

from evenhand.data.arrays import Floats, Ints
from evenhand.data.errors import InputError
from evenhand.data.splits import balancing_weights, pool
from evenhand.reports.model_card import model_card
from evenhand.scorers.progress import Progress
from evenhand.scorers.protocol import Candidate, Task
from evenhand.scorers.record import FORMAT, RECORD, Part, Record, marks

from . import provenance
from .answers import Answers
from .constraints import fairness
from .plan import Plan


def _task(plan: Plan, scorer: Candidate, answers: Answers, item: str | None, rows: Ints) -> Task:
    data, settings = plan.responses, plan.settings
    if len(rows) < 2:
        raise InputError(f"There are under 2 rows to train on{f' in {item}' if item else ''}.")
    codes, train = np.unique(answers.codes[rows], return_inverse=True)
    scores = data.human[rows]
    weights: Floats = np.ones(len(rows))
    if scorer.balanced:
        weights = balancing_weights(data.groups[plan.by].take(rows), scores)
    bound = fairness(data, rows, item, settings, [scorer.bound]) if scorer.fair else None
    given = (answers.corpus(codes.tolist()), item, data.scale(item), settings.seed, ())
    return Task(*given, train, scores, weights, fairness=bound)


def train(plan: Plan, target: Path, stream: TextIO) -> int:
    """Train the plan's one scorer, and say on how many responses. The folder is whole or absent."""
    (scorer,), data = plan.candidates.values(), plan.responses
    if scorer.save is None:
        raise InputError(
            "Name a scorer to train with --scorer: ngram, embed, bert, gpt or sklearn:."
        )
    answers, salt, seen, parts = Answers(data, ()), secrets.token_hex(8), set[str](), list[Part]()
    shares = [plan.items] if scorer.one_model else [[item] for item in plan.items]
    target.parent.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=target.parent, prefix=".partial") as scratch,
        Progress(f"evenhand: {scorer.name}", len(shares), stream).shown() as progress,
    ):
        for number, items in enumerate(shares, 1):
            rows = data.canonical(np.concatenate([pool(data, item) for item in items]))
            rows = rows if data.test is None else rows[~data.test[rows]]
            task = _task(plan, scorer, answers, items[0] if len(items) == 1 else None, rows)
            folder = f"item-{number}" if len(shares) > 1 else "."
            (Path(scratch, "model") / folder).mkdir(parents=True)
            scorer.save(task, Path(scratch, "model", folder))
            seen.update(marks(salt, task.corpus[task.train], data.id_names(rows)))
            names = [data.unprinted.get(item, item) for item in items if item]
            parts.append(Part(items=names, folder=folder, scale=task.scale, responses=len(rows)))
            progress.finish_one()
        about = scorer.details
        record = Record(
            format=FORMAT,
            kind=about["spec"].partition(":")[0],
            base=about.get("model"),
            base_sha256=about.get("sha256"),
            settings=about["settings"],
            models=parts,
            salt=salt,
            trained_on=sorted(seen),
        )
        Path(scratch, "model", RECORD).write_text(record.model_dump_json(), "utf-8")
        models = [(p.items, p.responses or 0, p.scale.names if p.scale else ()) for p in parts]
        by = plan.settings.by if scorer.fair else []
        card = model_card(about["spec"], provenance.version(), models, by, plan.settings.demo)
        Path(scratch, "model", "README.md").write_text(card, "utf-8")
        Path(scratch, "model").replace(target)
    return sum(part.responses or 0 for part in parts)
