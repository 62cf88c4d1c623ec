"""`ngram` and `embed`: ridge regression, rescaled to the humans' mean and SD.

Least squares pulls scores towards the mean, which costs QWK and narrows every gap. The rescaling
undoes that, from predictions for training rows that the model had not seen.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import linalg, sparse

from evenhand.arrays import Bools, Floats, Ints
from evenhand.scoring import Corpus, Scores, Task

from .ngrams import overlaps, presence

KERNEL_UP_TO = 4000  # answers; past that, solving on the features is linear in the rows
MOST_STRETCH = 2.5
EMBEDDING_WEIGHT = 0.5  # of the encoder's features, against the n-grams
Embed = Callable[[Corpus], tuple[Floats, Bools]]
_one_at_a_time = threading.Lock()


@dataclass(frozen=True, repr=False)
class Block:
    """Features of every text, and the inner products of the answers if they are few."""

    features: Floats | sparse.csr_array
    kernel: Floats | None


@lru_cache(maxsize=3)
def blocks(corpus: Corpus, embed: Embed | None) -> tuple[list[Block], Bools | None]:
    """What all the models on one corpus share."""
    few, n = corpus.answers <= KERNEL_UP_TO, corpus.answers
    grams = presence(corpus.texts)
    sizes = np.diff(grams.indptr)
    norm = sizes**-0.5
    kernel = overlaps(grams[:n]) * norm[:n] * norm[:n, None] if few else None
    grams.data = np.repeat(norm, sizes)
    if embed is None:
        return [Block(grams, kernel)], None
    means, cut = embed(corpus)
    means = means / np.linalg.norm(means, axis=-1, keepdims=True)
    dense = means.reshape(len(means), -1).astype(float)
    return [Block(grams, kernel), Block(dense, dense[:n] @ dense[:n].T if few else None)], cut


def _through_kernel(parts: list[Block], task: Task, penalty: float) -> tuple[Floats, Floats]:
    """Predictions for the task's rows, and leave-one-out ones for its training rows."""
    kernels = [part.kernel for part in parts if part.kernel is not None]
    blocks = [kernel[task.train][:, task.train] for kernel in kernels]
    spreads = (block.diagonal().mean() - block.mean() for block in blocks[1:])
    scales = [1.0, *(EMBEDDING_WEIGHT / max(spread, 1e-9) for spread in spreads)]
    system = blocks[0]
    for scale, block in zip(scales[1:], blocks[1:], strict=True):
        system += scale * block
    system.flat[:: len(system) + 1] += penalty / task.weights
    root, _ = linalg.lapack.dtrtri(np.linalg.cholesky(system).T, overwrite_c=1)
    ones, dual = (root @ (side @ root) for side in (np.ones(len(root)), task.scores))
    intercept = dual.sum() / ones.sum()
    dual -= intercept * ones
    leverage = np.einsum("ij,ij->i", root, root) - ones**2 / ones.sum()
    unseen = task.scores - dual / np.maximum(leverage, 1e-12)

    spread = np.bincount(task.train, dual, len(task.corpus.texts))
    answers = task.rows < task.corpus.answers
    raw = np.full(len(answers), intercept)
    for scale, part, kernel in zip(scales, parts, kernels, strict=True):
        raw[answers] += scale * (kernel @ spread[: len(kernel)])[task.rows[answers]]
        if not answers.all():
            raw[~answers] += scale * (part.features[task.rows[~answers]] @ (spread @ part.features))
    return raw, unseen


def _on_features(parts: list[Block], task: Task, penalty: float) -> tuple[Floats, Floats]:
    """The same model for many rows. Every fifth training row stands in for leave-one-out."""
    from sklearn.linear_model import Ridge

    features: Any = parts[0].features
    if len(parts) > 1:
        dense = np.asarray(parts[1].features)
        scale = np.sqrt(EMBEDDING_WEIGHT / dense[task.train].var(0).sum())
        features = sparse.hstack([features, sparse.csr_array(dense * scale)], format="csr")

    def predict(learn: Bools, rows: Ints) -> Floats:
        model = Ridge(penalty, solver="sparse_cg", tol=1e-3, max_iter=100)
        model.fit(features[task.train[learn]], task.scores[learn], task.weights[learn])
        return np.asarray(model.predict(features[rows]))

    held = np.arange(len(task.train)) % 5 == 4
    return predict(held | ~held, task.rows), predict(~held, task.train[held])


@dataclass(frozen=True)
class Ridge:
    """Over n-grams and, with `embed`, a frozen encoder's features too."""

    penalty: float
    embed: Embed | None = None

    def score(self, task: Task) -> Scores:
        with _one_at_a_time:
            parts, cut = blocks(task.corpus, self.embed)
        few = parts[0].kernel is not None and len(task.train) <= KERNEL_UP_TO
        solve = _through_kernel if few else _on_features
        raw, unseen = solve(parts, task, self.penalty)
        stretch = min(task.scores.std() / max(unseen.std(), 1e-9), MOST_STRETCH)
        centre, levels = np.average(task.scores, weights=task.weights), task.scale.levels
        values = np.clip(centre + (raw - centre) * stretch, levels[0], levels[-1])
        return Scores(values.round(9), None if cut is None else cut[task.rows])
