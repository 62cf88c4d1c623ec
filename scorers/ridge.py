"""`ngram` and `embed`: ridge regression, rescaled to the humans' mean and SD.

Least squares pulls scores towards the mean, which costs QWK and narrows every gap. The rescaling
undoes that, from predictions for training rows that the model had not seen.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from evenhand.data.arrays import Bools, Floats, Ints

from . import fairness, solvers
from .ngrams import overlaps, presence
from .pretrained import Embedder
from .protocol import Corpus, Scores, Task

KERNEL_UP_TO = 4000  # answers; past that, solving on the features is linear in the rows
CHECKED = 500  # training rows, evenly spaced, whose leave-one-out predictions set the rescaling
MOST_STRETCH = 2.5
EMBEDDING_WEIGHT = 0.5  # of the encoder's features, against the n-grams
WEIGHTS = "weights.npz"


class Features(NamedTuple):
    """Of every text: its n-grams and, with an encoder, a dense block."""

    blocks: list[Any]
    kernels: Sequence[Floats]  # each block's inner products of the answers, if those are few
    hashes: Ints  # of the n-grams
    length: Floats
    cut: Bools | None


@lru_cache(maxsize=3)
def features(corpus: Corpus, embed: Embedder | None) -> Features:
    """What all the models on one corpus share."""
    (grams, hashes), n = presence(corpus.texts), corpus.answers
    norm = (sizes := np.diff(grams.indptr)) ** -0.5
    kernels = [overlaps(grams[:n]) * norm[:n] * norm[:n, None]] if n <= KERNEL_UP_TO else []
    grams.data = np.repeat(
        norm.astype(float if len(norm) < 2 * KERNEL_UP_TO else np.float32), sizes
    )
    length = np.log1p([len(text) for text in corpus.texts])
    if embed is None:
        return Features([grams], kernels, hashes, length, None)
    means, cut = embed(corpus)
    dense = (means / np.linalg.norm(means, axis=-1, keepdims=True)).reshape(len(means), -1)
    dense = dense.astype(grams.dtype)
    return Features(
        [grams, dense], kernels + [dense[:n] @ dense[:n].T for _ in kernels], hashes, length, cut
    )


@dataclass(frozen=True, repr=False)
class Fit:
    """One task's regression of the score and, under a bound, of each group's membership."""

    task: Task
    parts: Features
    penalty: float

    @cached_property
    def scales(self) -> list[float]:
        """Of each block's kernel."""
        spreads = (block[self.task.train].var(0).sum() for block in self.parts.blocks[1:])
        return [1.0, *(EMBEDDING_WEIGHT / max(float(spread), 1e-9) for spread in spreads)]

    @cached_property
    def kernel(self) -> Floats | None:
        """Of the answers, if they and the training rows are few."""
        if not self.parts.kernels or len(self.task.train) > KERNEL_UP_TO:
            return None
        more = zip(self.scales[1:], self.parts.kernels[1:], strict=True)
        return sum((scale * kernel for scale, kernel in more), self.parts.kernels[0])

    def _by_text(self, dual: Floats) -> Floats:
        size = len(self.parts.length)
        return np.column_stack([np.bincount(self.task.train, own, size) for own in dual.T])

    def weights(self, dual: Floats) -> list[Floats]:
        """Each block's, feature × column."""
        by_text, each = self._by_text(dual), zip(self.scales, self.parts.blocks, strict=True)
        return [scale * (block.T @ by_text.astype(block.dtype)) for scale, block in each]

    def _through_features(self, dual: Floats) -> Floats:
        each = zip(self.parts.blocks, self.weights(dual), strict=True)
        return np.asarray(sum(block @ weights for block, weights in each), float)

    @cached_property
    def solved(self) -> solvers.Solved:
        """The duals."""
        task, penalties = self.task, self.penalty / self.task.weights
        targets = (
            np.c_[task.scores, task.fairness.members] if task.fairness else task.scores[:, None]
        )
        if self.kernel is None:
            return solvers.iteratively(
                lambda dual: self._through_features(dual)[task.train], targets, penalties
            )
        checks = len(targets) if task.fairness else CHECKED
        return solvers.exactly(self.kernel, task.train, targets, penalties, checks)

    def mixed(self, bound: float) -> tuple[Floats, float, float]:
        """The score under this bound: its duals, its weight on log length, and its intercept."""
        task, (dual, intercept, checked, unseen) = self.task, self.solved
        length, earned = self.parts.length[task.train], task.scores[checked]
        outputs, mix = np.c_[unseen, length[checked]], np.eye(dual.shape[1] + 1)[0]
        centre = origin = float(np.average(task.scores, weights=task.weights))
        if task.fairness:
            mix = fairness.mix(
                outputs, earned, task.fairness, task.fairness.members[checked], bound
            )
            origin = (
                np.average(np.c_[task.scores, task.fairness.members, length], 0, task.weights) @ mix
            )
        mix = mix * (stretch := min(earned.std() / max((outputs @ mix).std(), 1e-9), MOST_STRETCH))
        return dual @ mix[:-1], mix[-1], centre - origin * stretch + intercept @ mix[:-1]

    def scores(self, bound: float) -> Floats:
        """Of the task's rows."""
        rows, (dual, per_length, intercept) = self.task.rows, self.mixed(bound)
        if self.kernel is None:
            raw = self._through_features(dual[:, None])[rows, 0]
        else:
            known, raw = rows < len(self.kernel), np.zeros(len(rows))
            by_text = self._by_text(dual[:, None])[: len(self.kernel), 0]
            # numpy's BLAS has threads of its own, which would spin while scipy's factorise.
            raw[known] = linalg.blas.dgemv(1, self.kernel.T, by_text)[rows[known]]
            if not known.all():  # edited copies are not in the kernel
                each = zip(self.parts.blocks, self.weights(dual[:, None]), strict=True)
                raw[~known] = sum(block[rows[~known]] @ weights[:, 0] for block, weights in each)
        raw += intercept + per_length * self.parts.length[rows]
        levels = self.task.scale.levels
        return np.asarray(np.clip(raw, levels[0], levels[-1]).round(9))


@dataclass(frozen=True)
class Ridge:
    """Over n-grams and, with `embed`, a frozen encoder's features too."""

    penalty: float
    embed: Embedder | None = None

    def score(self, task: Task) -> Scores:
        fit = Fit(task, parts := features(task.corpus, self.embed), self.penalty)
        own, *others = map(fit.scores, task.fairness.bounds if task.fairness else [np.inf])
        return Scores(own, None if parts.cut is None else parts.cut[task.rows], others)

    def save(self, task: Task, folder: Path) -> None:
        """A weight for each hashed n-gram and each of the encoder's features."""
        fit = Fit(task, parts := features(task.corpus, self.embed), self.penalty)
        dual, *rest = fit.mixed(task.fairness.bounds[0] if task.fairness else np.inf)
        grams, *dense = (each[:, 0].astype(np.float32) for each in fit.weights(dual[:, None]))
        np.savez(folder / WEIGHTS, hashes=parts.hashes, grams=grams, dense=dense, rest=rest)


def saved_scores(folder: Path, embed: Embedder | None, texts: Sequence[str]) -> Scores:
    """What a saved model gives. No score depends on which other texts are scored with it."""
    with np.load(folder / WEIGHTS, allow_pickle=False) as file:
        hashes, grams, dense, (per_length, intercept) = (file[k] for k in file.files)
    matrix, own = presence(texts)
    at = np.minimum(np.searchsorted(hashes, own), len(hashes) - 1)
    raw = matrix @ (grams[at] * (hashes[at] == own)).astype(float) * np.diff(matrix.indptr) ** -0.5
    raw += intercept + per_length * np.log1p([len(text) for text in texts])
    if embed is None:
        return Scores(raw)
    means, cut = embed(Corpus(tuple(texts), len(texts)))
    rows = ((row / np.linalg.norm(row, axis=-1, keepdims=True)).ravel() for row in means)
    return Scores(raw + [(row * dense[0].astype(float)).sum() for row in rows], cut)
