"""The training loop that `bert` and `gpt` share."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from evenhand.data.arrays import Floats, Ints

from ..options import Tuning
from ..progress import pulse
from ..protocol import Task
from .network import Network
from .optimizer import Optimizer

WARM_UP = 0.1


class Head:
    """How scores become a loss, and logits become scores."""

    def __init__(self, task: Task, regression: bool) -> None:
        self.regression, self.levels = regression, np.array(task.scale.levels)
        self.mean, self.sd = float(task.scores.mean()), float(task.scores.std()) or 1.0
        self.stretch = 1.0

    def loss(self, logits: Tensor, scores: Floats) -> Tensor:
        """One loss for each answer."""
        if self.regression:
            return (logits[:, 0] - torch.tensor((scores - self.mean) / self.sd).to(logits)) ** 2
        classes = torch.from_numpy(np.searchsorted(self.levels, scores)).to(logits.device)
        return F.cross_entropy(logits, classes, reduction="none")

    def expected(self, logits: Tensor) -> Floats:
        """The mean score that the logits imply."""
        if self.regression:
            return np.asarray(logits[:, 0].double().numpy() * self.sd * self.stretch + self.mean)
        return np.asarray(logits.double().softmax(1).numpy() @ self.levels)

    def scores(self, logits: Tensor) -> Floats:
        """The scores that the model gives."""
        return self.expected(logits) if self.regression else self.levels[logits.argmax(1).numpy()]


def split(task: Task, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Positions in the task's training rows: 80% to learn from, 20% to choose the epoch."""
    order = np.lexsort((rng.random(len(task.scores)), task.scores))
    held = np.arange(len(order)) % 5 == min(2, len(order) - 1)
    return order[~held], order[held]


def train(
    network: Network, head: Head, task: Task, tuning: Tuning, dtype: Any, to_save: bool
) -> None:
    """Fine-tune in place, and keep the epoch whose held-out scores are closest to the humans'."""
    rng, model = np.random.default_rng(task.seed), network.model
    learn, held = split(task, rng)
    tokens = torch.cat([network.tokens.ids[row] for row in task.train]).unique()
    tokens = torch.cat([tokens, torch.tensor([model.config.pad_token_id or 0])]).unique()
    optimizer = Optimizer(model, tokens, tuning.weight_decay, dtype)
    if not network.below:
        network.keep_below(np.arange(len(task.corpus.texts)))
    # Narrow models need larger steps, and so do the few layers that are left when some are frozen.
    peak = tuning.learning_rate or 5e-5 * 768 / model.config.hidden_size * (
        1 + bool(network.frozen)
    )
    batches = -(-len(learn) // tuning.batch_size)
    done = (np.arange(tuning.epochs * batches) + 0.5) / (tuning.epochs * batches)
    rates = iter(peak * np.minimum(done / WARM_UP, (1 - done) / (1 - WARM_UP)))
    best, least = optimizer.masters, np.inf
    for epoch in range(tuning.epochs):
        model.train()
        for batch in np.array_split(rng.permutation(learn), batches):
            optimizer.rate = float(next(rates))
            losses = head.loss(network(task.train[batch]), task.scores[batch])
            torch.autograd.backward((losses * torch.tensor(task.weights[batch]).to(losses)).mean())
            pulse(1 / len(done))
        guesses = head.expected(network.predict(task.train[held]))
        error = np.average((guesses - task.scores[held]) ** 2, weights=task.weights[held])
        if error < least:
            last = epoch == tuning.epochs - 1
            best = optimizer.masters if last else [m.clone() for m in optimizer.masters]
            least, spread = error, guesses.std()
    optimizer.finish(best, full_precision=to_save)
    if np.isfinite(least) and spread > 0:  # least squares pulls scores in; undo that, within reason
        head.stretch = float(np.clip(task.scores[held].std() / spread, 1, 1.5))
