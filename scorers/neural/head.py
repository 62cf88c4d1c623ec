"""The head of `bert` and `gpt`: one line through the model's features, on which the levels lie.

It is fitted before any layer is trained, so that fine-tuning starts from a model that can score.
"""

import numpy as np
import torch
from sklearn.linear_model import RidgeCV
from torch import Tensor
from torch.nn import functional as F

from evenhand.data.arrays import Ints

from ..protocol import Task

PENALTIES = np.logspace(-2, 2, 9)  # for each feature, which has an SD of 1
MOST_STRETCH = 2
TYPICAL = 160  # training rows, evenly spaced by score, on which the mean and SD are set


class Head(torch.nn.Module):
    """It works in float32, and in SDs of the training scores."""

    def __init__(self, task: Task, features: Tensor, classify: bool) -> None:
        """Ridge regression on the features of the training rows."""
        super().__init__()
        self.task, self.classify = task, classify
        self.mean = float(np.average(task.scores, weights=task.weights))
        self.sd = float(task.scores.std()) or 1.0
        self.targets = torch.tensor((task.scores - self.mean) / self.sd).float()
        self.levels = torch.tensor((np.array(task.scale.levels) - self.mean) / self.sd).float()
        self.weights, size = torch.tensor(task.weights).float(), len(task.scores)
        order = np.lexsort((np.random.default_rng(task.seed).random(size), task.scores))
        self.typical = order[np.linspace(0, size - 1, min(size, TYPICAL)).round().astype(int)]
        self.centre, spread = features.mean(0), features.std(0, correction=0)
        spread = torch.maximum(spread, spread.median() / 2).clamp(min=1e-4)
        ridge = RidgeCV(PENALTIES * features.shape[1]).fit(
            ((features - self.centre) / spread).double().numpy(),
            self.targets.numpy(),
            task.weights,
        )
        self.error = float(np.clip(np.nan_to_num(-ridge.best_score_, nan=1), 0.02, 1))
        weight = torch.tensor(ridge.coef_).float()[None] / spread
        bias = torch.tensor([ridge.intercept_]).float()
        if classify:
            weight, bias = self._by_level(weight, bias)
        self.weight, self.bias = torch.nn.Parameter(weight), torch.nn.Parameter(bias)

    def _by_level(self, weight: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        """A logit for each level, from a normal error: the nearest level is the most likely."""
        slopes = self.levels / self.error
        return slopes[:, None] * weight, slopes * (bias - self.levels / 2)

    def forward(self, features: Tensor) -> Tensor:
        return F.linear(features - self.centre, self.weight, self.bias)

    def loss(self, features: Tensor, rows: Ints) -> Tensor:
        """The weighted sum of these training rows' losses."""
        outputs = self(features)
        if self.classify:
            classes = np.searchsorted(self.task.scale.levels, self.task.scores[rows])
            losses = F.cross_entropy(outputs, torch.from_numpy(classes), reduction="none")
        else:
            losses = (outputs[:, 0] - self.targets[rows]) ** 2
        return losses @ self.weights[rows]

    @torch.no_grad()
    def install(self, layer: torch.nn.Linear, features: Tensor) -> None:
        """Become a model's own last layer, which gives points or a logit for each level.

        `features` are those of the `typical` rows, once the training is over.
        """
        weight, bias = self.weight.data, self.bias - self.weight @ self.centre
        if not self.classify:  # least squares pulls scores inward, and the last steps move them
            given, earned = self(features)[:, 0], self.targets[self.typical]
            # New answers' scores vary less than those that it learned from, and more than the
            # ridge regression's did for the rows that it left out.
            spread = (given.std(correction=0) * (1 - self.error) ** 0.5).sqrt()
            weight = weight / spread.clamp(1 / MOST_STRETCH, 1)
            off = earned - features @ weight[0]
            bias = (off @ self.weights[self.typical] / self.weights[self.typical].sum())[None]
            if layer.out_features > 1:
                weight, bias = self._by_level(weight, bias)
            else:
                weight, bias = weight * self.sd, bias * self.sd + self.mean
        if layer.bias is None:
            weight = weight + bias[:, None] * _constant(features)
        else:
            layer.bias.data = bias
        layer.weight.data = weight


def _constant(features: Tensor) -> Tensor:
    """Weights that give 1 for any answer, to stand in for the bias that a causal model lacks."""
    x = features.double()
    moments = x.T @ x / len(x) + (x.var(0, correction=0) / 10 + 1e-6).diag()
    weights: Tensor = torch.linalg.solve(moments, x.mean(0))
    return (weights / (weights @ x.mean(0))).float()
