"""Running a sequence classifier on rows of a corpus."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from evenhand.data.arrays import Ints

from . import packed
from .loading import Tokens

KEPT_BYTES = 2 << 30
# Padding on the right leaves these models' outputs as they are. XLNet's, for one, it does not.
PADDABLE = (
    *packed.FAMILY,
    *("albert", "deberta", "deberta-v2", "distilbert", "electra", "longformer", "modernbert"),
    *("mpnet", "gpt2", "llama", "mistral", "qwen2"),
)


def batch_tokens(model: Any) -> int:
    """How many tokens to run at once: on a CPU, as many as stay in its cache."""
    return 640 if model.device.type == "cpu" else 16384


def by_length(rows: Ints, lengths: Ints, most: int, slack: float = np.inf) -> Iterator[Ints]:
    """Positions in `rows`, in batches of at most `most` tokens whose lengths differ by `slack`."""
    order = np.argsort(-lengths[rows], kind="stable")
    while len(order):
        longest = lengths[rows[order[0]]]
        batch = order[: max(most // longest, 1)]
        batch = batch[lengths[rows[batch]] * slack >= longest]
        yield batch
        order = order[len(batch) :]


def slack(model: Any) -> float:
    """By what factor the answers of a batch may differ in length. At 1, none is padded."""
    if packed.suits(model):
        return np.inf
    if model.config.model_type not in PADDABLE or model.config.pad_token_id is None:
        return 1
    return 1.25 if model.device.type == "cpu" else np.inf


def pad(model: Any, tokens: Tokens, rows: Ints) -> dict[str, Tensor]:
    """The usual inputs of a transformers model."""
    ids = [tokens.ids[row] for row in rows]
    inputs = {
        "input_ids": pad_sequence(ids, True, model.config.pad_token_id or 0),
        "attention_mask": pad_sequence([torch.ones_like(each) for each in ids], True),
    }
    if tokens.types:
        inputs["token_type_ids"] = pad_sequence([tokens.types[row] for row in rows], True)
    return {name: each.to(model.device) for name, each in inputs.items()}


class Network:
    """A model and its inputs. What frozen lower layers put out is kept in `below`, by row."""

    def __init__(
        self, model: Any, tokens: Tokens, frozen: int = 0, below: dict[int, Tensor] | None = None
    ) -> None:
        self.model, self.tokens, self.frozen = model, tokens, frozen
        self.below = {} if below is None else below

    def __call__(self, rows: Ints) -> Tensor:
        """The logits of these rows."""
        ids = [self.tokens.ids[row] for row in rows]
        if not packed.suits(self.model):
            return self._padded(rows)
        layout = packed.Layout([len(each) for each in ids], self.model.dtype)
        if self.frozen:
            x = torch.cat([self._below(int(row)) for row in rows])
        else:
            x = packed.embed(self.model, ids)
        return packed.logits(self.model, x, layout, self.frozen).float()

    def _padded(self, rows: Ints) -> Tensor:
        # Without a padding token, a causal model cannot find the ends of answers in a batch.
        most = 0 if self.model.config.pad_token_id is None else 10**9
        parts = list(by_length(rows, self.tokens.lengths, most, slack(self.model)))
        inputs = (pad(self.model, self.tokens, rows[part]) for part in parts)
        logits = torch.cat([self.model(**each).logits.float() for each in inputs])
        return logits[torch.from_numpy(np.argsort(np.concatenate(parts)))]

    def _below(self, row: int) -> Tensor:
        if row not in self.below:
            self.keep_below(np.array([row]))
            return self.below.pop(row)
        return self.below[row]

    @packed.fixed_weights()
    def keep_below(self, rows: Ints) -> None:
        """Run the frozen layers now, on as many of these rows as memory allows."""
        if not self.frozen or not packed.suits(self.model):
            return
        training = self.model.training
        self.model.eval()
        lengths = self.tokens.lengths
        width = self.model.config.hidden_size * self.model.dtype.itemsize
        rows = rows[(np.cumsum(lengths[rows]) * width <= KEPT_BYTES)]
        for batch in by_length(rows, lengths, batch_tokens(self.model)):
            layout = packed.Layout(lengths[rows[batch]].tolist(), self.model.dtype)
            x = packed.embed(self.model, [self.tokens.ids[row] for row in rows[batch]])
            *_, x = packed.layers(self.model, x, layout, slice(self.frozen))
            self.below.update(zip(rows[batch].tolist(), x.split(layout.lengths), strict=True))
        self.model.train(training)

    @packed.fixed_weights()
    def predict(self, rows: Ints, alone: bool = False) -> Tensor:
        """The logits of these rows, whose last digits depend on the batch unless `alone`."""
        self.model.eval()
        rows, back = np.unique(rows, return_inverse=True)
        logits = torch.empty(len(rows), self.model.config.num_labels)
        for batch in by_length(rows, self.tokens.lengths, 0 if alone else batch_tokens(self.model)):
            logits[torch.from_numpy(batch)] = self(rows[batch]).cpu()
        return logits[torch.from_numpy(back)]
