"""The features of `embed`, from an encoder that is run as it is."""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
import transformers

from evenhand.data.arrays import Bools, Floats

from ..progress import pulse, stage
from ..protocol import Corpus
from . import packed
from .loading import device_named, fast_precision, load_model, load_tokenizer, tokenize
from .network import batch_tokens, by_length, pad, slack


@lru_cache(maxsize=1)
def _encoder(folder: str, device: torch.device, dtype: torch.dtype) -> Any:
    return load_model(transformers.AutoModel, folder, dtype=dtype)[0].to(device)


@packed.fixed_weights()
@stage("encoding")
def layer_means(
    folder: str, corpus: Corpus, named: str | None, alone: bool
) -> tuple[Floats, Bools]:
    """Each text's mean token in the lower two thirds of the layers, and whether it was cut."""
    device = device_named(named)
    model = _encoder(folder, device, torch.float32 if alone else fast_precision(device))
    tokens = tokenize(load_tokenizer(folder, 512), corpus)
    depth = -(-2 * model.config.num_hidden_layers // 3)
    means = np.empty((len(tokens.ids), depth, model.config.hidden_size), np.float32)
    most = 0 if alone else batch_tokens(model)
    for rows in by_length(np.arange(len(means)), tokens.lengths, most, slack(model)):
        ids, lengths = [tokens.ids[row] for row in rows], tokens.lengths[rows].tolist()
        if packed.suits(model):
            layout = packed.Layout(lengths, model.dtype)
            states = packed.layers(model, packed.embed(model, ids), layout, slice(depth))
            layers = (state.split(lengths) for state in states)
        else:
            padded = model(**pad(model, tokens, rows), output_hidden_states=True).hidden_states
            layers = (
                [a[:n] for a, n in zip(x, lengths, strict=True)] for x in padded[1 : depth + 1]
            )
        for index, answers in enumerate(layers):
            means[rows, index] = torch.stack([a.float().mean(0) for a in answers]).cpu().numpy()
        pulse(sum(lengths) / tokens.lengths.sum())
    return means, tokens.cut
