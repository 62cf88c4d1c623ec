"""`hf:` and `embed`: models that are run as they are."""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
import transformers

from evenhand.data.arrays import Bools, Floats
from evenhand.data.errors import ScorerError

from ..checkpoints import Checkpoint
from ..progress import pulse, stage
from ..protocol import Corpus, Scores, Task
from . import packed
from .loading import best_device, fast_precision, load_model, load_tokenizer, tokenize
from .network import Network, batch_tokens, by_length, pad


@lru_cache(maxsize=2)
def _classifier(checkpoint: Checkpoint, max_length: int | None) -> tuple[Any, Any]:
    kind, folder = transformers.AutoModelForSequenceClassification, checkpoint.local
    model, found = load_model(kind, folder, dtype="auto", output_loading_info=True)
    if found["missing_keys"]:
        raise ScorerError(
            f"The model in {folder} has no trained scoring head, so its scores would be random. "
            "To fine-tune it, use bert: or gpt:."
        )
    return model.to(best_device()), load_tokenizer(folder, max_length)


def classify(
    checkpoint: Checkpoint, max_length: int | None, levels: Floats | None, task: Task
) -> Scores:
    """At the model's own precision. `levels` has each label's score; None for a regression."""
    model, tokenizer = _classifier(checkpoint, max_length)
    network = Network(model, tokenize(tokenizer, task.corpus))
    logits = network.predict(task.rows).double().numpy()
    values = logits[:, 0] if levels is None else levels[logits.argmax(1)]
    values = np.where(np.isfinite(logits).all(1), values, np.nan)
    return Scores(values, network.tokens.cut[task.rows])


@packed.fixed_weights()
@stage("encoding")
def layer_means(folder: str, corpus: Corpus) -> tuple[Floats, Bools]:
    """Each text's mean token in the lower two thirds of the layers, and whether it was cut."""
    device = best_device()
    model = load_model(transformers.AutoModel, folder, dtype=fast_precision(device)).to(device)
    tokens = tokenize(load_tokenizer(folder, 512), corpus)
    depth = -(-2 * model.config.num_hidden_layers // 3)
    means = np.empty((len(tokens.ids), depth, model.config.hidden_size), np.float32)
    for rows in by_length(np.arange(len(means)), tokens.lengths, batch_tokens(model)):
        ids, lengths = [tokens.ids[row] for row in rows], tokens.lengths[rows].tolist()
        if packed.suits(model):
            layout = packed.Layout(lengths, model.dtype)
            states = packed.layers(model, packed.embed(model, ids), layout, slice(depth))
            layers = (state.split(lengths) for state in states)
        else:
            padded = model(**pad(model, ids), output_hidden_states=True).hidden_states
            layers = (
                [a[:n] for a, n in zip(x, lengths, strict=True)] for x in padded[1 : depth + 1]
            )
        for index, answers in enumerate(layers):
            means[rows, index] = torch.stack([a.float().mean(0) for a in answers]).cpu().numpy()
        pulse(sum(lengths) / tokens.lengths.sum())
    return means, tokens.cut
