"""The training that `bert` and `gpt` share: the head first, then the upper layers, then all."""

import math
from typing import Any

import numpy as np
import torch

from evenhand.data.errors import ScorerError

from ..options import Tuning
from ..progress import pulse
from ..protocol import Task
from .head import Head
from .network import Network, batch_tokens
from .optimizer import Optimizer

WARM_UP = 0.1
STEPS_TO_RECOVER = 100  # a shorter training cannot make up for large steps


def _layers(model: Any) -> Any:
    depth = model.config.num_hidden_layers
    stacks = (m for m in model.modules() if isinstance(m, torch.nn.ModuleList) and len(m) == depth)
    return next(stacks, ())


def frozen_by_epoch(model: Any, tuning: Tuning) -> list[int]:
    """How many of the lower layers each epoch leaves as they are."""
    depth, frozen = model.config.num_hidden_layers, tuning.frozen_layers
    if frozen is None and not tuning.fast:
        return [len(_layers(model)) // 2 * (tuning.epochs > 1), *[0] * (tuning.epochs - 1)]
    frozen = depth // 2 if frozen is None else frozen
    if frozen and frozen >= len(_layers(model)):
        raise ScorerError(f"Cannot freeze {frozen} of this model's {depth} layers.")
    return [frozen] * tuning.epochs


def freeze(model: Any, layers: int) -> None:
    """Train only what comes after the embeddings and so many layers; for 0, everything."""
    first, reached = layers and next(_layers(model)[layers].parameters()), not layers
    for parameter in model.parameters():
        parameter.requires_grad_(reached := reached or parameter is first)


def _peak(width: int, steps: int, frozen: int) -> float:
    """Narrow models need larger steps, and so do the few layers that are not frozen."""
    return 5e-5 * 768 / width * (1 + bool(frozen)) * math.sqrt(min(steps / STEPS_TO_RECOVER, 1))


def train(network: Network, head: Head, task: Task, tuning: Tuning) -> None:
    """Fine-tune in place. There is no dropout, as a line fitted under it is off without it."""
    rng, model, size = np.random.default_rng(task.seed), network.model, len(task.train)
    tokens = [network.tokens.ids[row] for row in task.train]
    tokens.append(torch.tensor([model.config.pad_token_id or 0]))
    freeze(model, min(schedule := frozen_by_epoch(model, tuning)))
    body = Optimizer(model, torch.cat(tokens).unique(), tuning.weight_decay)
    top = torch.optim.Adam(head.parameters())
    steps = -(-size // tuning.batch_size)
    done = (np.arange(tuning.epochs * steps) + 0.5) / (tuning.epochs * steps)
    shares = iter(np.minimum(done / WARM_UP, (1 - done) / (1 - WARM_UP)).tolist())
    for frozen in schedule:
        freeze(model, frozen)
        network.frozen = frozen
        peak = tuning.learning_rate or _peak(model.config.hidden_size, len(done), frozen)
        for batch in np.array_split(rng.permutation(size), steps):
            top.param_groups[0]["lr"] = rate = peak * next(shares)
            # A batch of long answers goes through in parts, so that memory does not grow with it.
            for part in (parts := network.parts(task.train[batch], 3 * batch_tokens(model))):
                body.rate = rate if part is parts[-1] else None
                features = network(task.train[batch[part]]).cpu()
                (head.loss(features, batch[part]) / len(batch)).backward()
            top.step()
            top.zero_grad()
            pulse(1 / len(done))
    body.finish()
