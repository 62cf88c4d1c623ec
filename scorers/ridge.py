"""`ngram` and `embed`: ridge regression, rescaled to the humans' mean and SD.

Least squares pulls scores towards the mean, which costs QWK and narrows every gap. The rescaling
undoes that, from predictions for training rows that the model had not seen.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse

from evenhand.data.arrays import Bools, Floats, Ints

from .ngrams import overlaps, presence
from .protocol import Corpus, Scores, Task

KERNEL_UP_TO = 4000  # answers; past that, solving on the features is linear in the rows
CHECKED = 500  # training rows, evenly spaced, whose leave-one-out predictions set the rescaling
MOST_STRETCH = 2.5
EMBEDDING_WEIGHT = 0.5  # of the encoder's features, against the n-grams
Embed = Callable[[Corpus], tuple[Floats, Bools]]


@dataclass(frozen=True, repr=False)
class Block:
    """Features of every text, and the inner products of the answers if they are few."""

    features: Floats | sparse.csr_array
    kernel: Floats | None


class Fit(NamedTuple):
    """Predictions for the task's rows; and some training rows' scores and unseen predictions."""

    raw: Floats
    earned: Floats
    unseen: Floats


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


def _through_kernel(parts: list[Block], task: Task, penalty: float) -> Fit:
    """Exactly, by one Cholesky factorisation, whose last corner gives leave-one-out predictions."""
    n = len(task.train)
    checked = np.isin(np.arange(n), np.linspace(0, n - 1, min(n, CHECKED)).round())
    order = np.lexsort((task.train, checked))
    train, scores, last = task.train[order], task.scores[order], slice(n - checked.sum(), n)
    rows = [part.kernel.take(train, 0) for part in parts if part.kernel is not None]
    blocks = (each.take(train, 1) for each in rows[1:])
    scales = [1.0, *(EMBEDDING_WEIGHT / max(b.diagonal().mean() - b.mean(), 1e-9) for b in blocks)]
    kernel = sum((scale * each for scale, each in zip(scales[1:], rows[1:], strict=True)), rows[0])
    system = kernel.take(train, 1)
    system.flat[:: n + 1] += penalty / task.weights[order]
    root = linalg.cholesky(system.T, overwrite_a=True, check_finite=False)
    ones, dual = linalg.cho_solve((root, False), np.c_[np.ones(n), scores], check_finite=False).T
    intercept = dual.sum() / ones.sum()
    dual = dual - intercept * ones
    corner, _ = linalg.lapack.dtrtri(root[last, last])
    leverage = np.einsum("ij,ij->i", corner, corner) - ones[last] ** 2 / ones.sum()

    answers = task.rows < task.corpus.answers
    raw = np.full(len(answers), intercept)
    raw[answers] += linalg.blas.dgemv(1, kernel.T, dual)[task.rows[answers]]
    if not answers.all():  # edited copies are not in the kernel
        by_text = np.bincount(train, dual, len(task.corpus.texts))
        for scale, part in zip(scales, parts, strict=True):
            raw[~answers] += scale * (
                part.features[task.rows[~answers]] @ (by_text @ part.features)
            )
    return Fit(raw, scores[last], scores[last] - dual[last] / np.maximum(leverage, 1e-12))


def _on_features(parts: list[Block], task: Task, penalty: float) -> Fit:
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
    unseen = predict(~held, task.train[held])
    return Fit(predict(np.ones_like(held), task.rows), task.scores[held], unseen)


@dataclass(frozen=True)
class Ridge:
    """Over n-grams and, with `embed`, a frozen encoder's features too."""

    penalty: float
    embed: Embed | None = None

    def score(self, task: Task) -> Scores:
        parts, cut = blocks(task.corpus, self.embed)
        few = parts[0].kernel is not None and len(task.train) <= KERNEL_UP_TO
        solve = _through_kernel if few else _on_features
        raw, earned, unseen = solve(parts, task, self.penalty)
        stretch = min(earned.std() / max(unseen.std(), 1e-9), MOST_STRETCH)
        centre, levels = np.average(task.scores, weights=task.weights), task.scale.levels
        values = np.clip(centre + (raw - centre) * stretch, levels[0], levels[-1])
        return Scores(values.round(9), None if cut is None else cut[task.rows])
