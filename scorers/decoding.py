"""From a shipped model's outputs to scores. What its config leaves in doubt is refused."""

import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.special import expit

from evenhand.data.arrays import Floats
from evenhand.data.errors import ScorerError
from evenhand.data.scale import Scale
from evenhand.data.text import listing

from .checkpoints import USE_PYTHON
from .options import Pretrained
from .protocol import Task

Decode = Callable[[Floats], Floats]  # from answer × output
MOST_OFF_SCALE = 0.05
SET_OUTPUT = (
    'Set output = "points" in its table of the config if they are scores, or "sigmoid" if their '
    f"sigmoid spans the scale. {USE_PYTHON}"
)


def label_scores(labels: Sequence[str], given: Mapping[str, str], scale: Scale) -> Floats:
    """The score that each of a classifier's labels stands for."""
    unnamed = all(re.fullmatch(r"LABEL_\d+", label) for label in labels)
    if unnamed and not given and not scale.labels and scale.levels == tuple(range(len(labels))):
        return np.array([float(label.removeprefix("LABEL_")) for label in labels])
    scores = np.array([scale.read(given.get(label, label)) for label in labels], float)
    if np.isnan(scores).any():
        raise ScorerError(
            f"It is ambiguous which scores the model's labels ({', '.join(labels)}) stand for, on "
            f"the scale {', '.join(scale.names)}. Map each in the scorer's table of the config: "
            f'labels = {{ "{labels[0]}" = "{scale.names[0]}", ... }}. If each is a trait\'s score, '
            f"name them in order with traits = [...]. {USE_PYTHON}"
        )
    return scores


def _column(labels: Sequence[str], options: Pretrained, task: Task) -> int:
    """Which output is the task's trait."""
    if options.traits and len(options.traits) != len(labels):
        raise ScorerError(
            f"The model has {len(labels)} outputs, and traits names {len(options.traits)}."
        )
    names = options.traits or labels
    if (found := task.context.pick(names, options.trait)) is None and len(labels) > 1:
        trait = task.context.trait or options.trait
        remedy = (
            f"None is {trait!r}: name them"
            if trait
            else "Choose one with trait = NAME, or name them"
        )
        raise ScorerError(
            f"The model has a score for each of {listing(names)}. {remedy} in order with "
            f"traits = [...], in the scorer's table of the config. {USE_PYTHON}"
        )
    return found or 0


def _unless_logits(values: Floats, scale: Scale) -> Floats:
    """A lone output of no declared kind is in points if it keeps to the scale, as logits do not."""
    low, high, half = scale.levels[0], scale.levels[-1], np.diff(scale.levels).min(initial=1) / 2
    if np.mean((values < low - half) | (values > high + half)) > MOST_OFF_SCALE:
        raise ScorerError(
            f"The model's config has no problem_type, and its outputs leave the scale. {SET_OUTPUT}"
        )
    return values


def decoder(labels: Sequence[str], problem: str | None, options: Pretrained, task: Task) -> Decode:
    """By the config's `output`, or else by the model's `problem_type` and its labels."""
    scale, kind = task.scale, options.output
    if kind is None and problem == "multi_label_classification":
        if len(labels) > 1 or len(scale.levels) > 2:
            raise ScorerError(f"The model's outputs go through a sigmoid. {SET_OUTPUT}")
        kind = "sigmoid"
    by_trait = options.traits or task.context.pick(labels, options.trait) is not None
    if kind is None and (problem == "regression" or (problem is None and by_trait)):
        kind = "points"
    if kind == "label" or (kind is None and len(labels) > 1):
        levels = label_scores(labels, options.labels, scale)
        return lambda outputs: levels[outputs.argmax(1)]
    at, low, high = _column(labels, options, task), scale.levels[0], scale.levels[-1]
    if kind == "sigmoid":
        return lambda outputs: low + expit(outputs[:, at]) * (high - low)
    return lambda outputs: outputs[:, at] if kind else _unless_logits(outputs[:, at], scale)
