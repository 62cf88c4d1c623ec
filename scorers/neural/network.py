"""Running a sequence classifier on rows of a corpus."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from evenhand.data.arrays import Ints

from . import packed
from .loading import Tokens

KEPT_BYTES = 1 << 30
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


def by_total(lengths: Ints, most: int) -> Iterator[Ints]:
    """Positions, in batches of at most so many tokens in all, or of one answer."""
    order = np.argsort(-lengths, kind="stable")
    ends, start = np.r_[0, np.cumsum(lengths[order])], 0
    while start < len(order):
        stop = max(int(np.searchsorted(ends, ends[start] + most, "right")) - 1, start + 1)
        yield order[start:stop]
        start = stop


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


@dataclass(repr=False)
class Network:
    """A model and its inputs. What `frozen` lower layers put out is kept in `below`, by row."""

    model: Any
    tokens: Tokens
    frozen: int = 0
    below: dict[int, Tensor] = field(default_factory=dict)
    cued: bool = False  # whether every answer ends in a cue, at whose last token it is scored

    @property
    def _packs_causal(self) -> bool:
        return self.cued and packed.suits_causal(self.model)

    def parts(self, rows: Ints, most: int) -> list[Ints]:
        """Positions in `rows`, in parts of at most so many tokens that can each be run at once."""
        model, lengths = self.model, self.tokens.lengths
        if self._packs_causal:  # its attention spans the whole part
            return [*by_total(lengths[rows], min(most, batch_tokens(model)))]
        if packed.suits(model):
            return [*by_total(lengths[rows], most)]
        # Without a padding token, a causal model cannot find the ends of answers in a batch.
        most *= model.config.pad_token_id is not None
        return [*by_length(rows, lengths, most, slack(model))]

    def __call__(self, rows: Ints) -> Tensor:
        """The outputs for one such part."""
        model, ids = self.model, [self.tokens.ids[row] for row in rows]
        if self._packs_causal:
            return packed.causal_logits(model, ids).float()
        if not packed.suits(model):
            outputs: Tensor = model(**pad(model, self.tokens, rows)).logits
            return outputs.float()
        layout = packed.Layout([len(each) for each in ids], model.dtype)
        x = self._below(rows) if self.frozen else packed.embed(model, ids)
        return packed.logits(model, x, layout, self.frozen).float()

    @torch.no_grad()
    def _below(self, rows: Ints) -> Tensor:
        """The frozen layers run on the rows that are new, which are kept while there is room."""
        fresh: dict[int, Tensor] = {}
        if new := [row for row in dict.fromkeys(rows.tolist()) if row not in self.below]:
            layout = packed.Layout(self.tokens.lengths[new].tolist(), self.model.dtype)
            x = packed.embed(self.model, [self.tokens.ids[row] for row in new])
            *_, x = packed.layers(self.model, x, layout, slice(self.frozen))
            fresh.update(zip(new, x.split(layout.lengths), strict=True))
            if self.tokens.lengths[[*self.below, *new]].sum() * x[0].nbytes <= KEPT_BYTES:
                self.below.update(fresh)
        return torch.cat([(fresh if row in fresh else self.below)[row] for row in rows.tolist()])

    @packed.fixed_weights()
    def predict(self, rows: Ints, alone: bool = False) -> Tensor:
        """The outputs for these rows, whose last digits depend on the batch unless `alone`."""
        rows, back = np.unique(rows, return_inverse=True)
        parts = self.parts(rows, 0 if alone else batch_tokens(self.model))
        outputs = torch.cat([self(rows[part]).cpu() for part in parts])
        return outputs[torch.from_numpy(np.argsort(np.concatenate(parts))[back])]
