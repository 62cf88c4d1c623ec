"""`evenhand train`: fine-tune on one item's rows, less those of a test split, and save."""

from pathlib import Path
from typing import TextIO

import numpy as np

from evenhand.data.errors import InputError
from evenhand.data.splits import balancing_weights
from evenhand.scorers.progress import Progress
from evenhand.scorers.protocol import Corpus, Task

from .plan import Plan


def train(plan: Plan, target: Path, stream: TextIO) -> int:
    """Train the plan's one scorer, and say on how many responses."""
    (scorer,), data = plan.candidates.values(), plan.responses
    if scorer.save is None or data.text is None:
        raise InputError("evenhand train saves bert and gpt models. Name one with --scorer.")
    if len(plan.items) > 1 and not scorer.one_model:
        raise InputError("Name one item with --item, or set one_model = true for the scorer.")
    rows = np.concatenate([data.by_item[item] for item in plan.items])
    rows = data.canonical(rows[data.kept[rows] & (True if data.test is None else ~data.test[rows])])
    if len(rows) < 2:
        raise InputError("There are under 2 rows to train on.")
    codes, train_rows = np.unique(data.text.codes[rows], return_inverse=True)
    corpus, scores = Corpus(tuple(data.text.names[c] for c in codes), len(codes)), data.human[rows]
    group = data.groups[plan.by].take(rows)
    weights = balancing_weights(group, scores) if scorer.balanced else np.ones(len(rows))
    item = plan.items[0] if len(plan.items) == 1 else None
    task = Task(corpus, item, data.scale(item), plan.settings.seed, (), train_rows, scores, weights)
    with Progress(f"evenhand: {scorer.name}", 1, stream).shown():
        scorer.save(task, target, data.id_names(rows))
    return len(rows)
