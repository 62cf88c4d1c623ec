"""`hf:`: a model is run as transformers would run it, or refused."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors import safe_open

from evenhand.data.errors import ScorerError
from evenhand.data.text import listing

from ..checkpoints import USE_PYTHON, Checkpoint
from ..decoding import decoder
from ..options import Pretrained
from ..protocol import Corpus, Scores, Task
from .loading import device_named, load_config, load_model, load_tokenizer, tokenize
from .network import Network

KIND = transformers.AutoModelForSequenceClassification
UNUSED_ANYWAY = ("pooler.", "lm_head.", "cls.", "position_ids", ".attn.bias", ".attn.masked_bias")


def _refuse_untrained(folder: str, missing: list[str]) -> None:
    if missing:
        raise ScorerError(
            f"The model in {folder} has no trained scoring head, so its scores would be random: "
            f"it lacks {listing(sorted(missing), 3)}. To fine-tune it, use bert: or gpt:. If its "
            "head is its own, wrap its code in a python: scorer."
        )


def _whole(folder: str) -> Any:
    model, found = load_model(KIND, folder, dtype="auto")
    named = model.config.architectures or [type(model).__name__]
    unused = [key for key in found["unexpected_keys"] if not any(x in key for x in UNUSED_ANYWAY)]
    _refuse_untrained(folder, found["missing_keys"])
    if type(model).__name__ not in named or unused:
        what = f"weights, such as {min(unused)}," if unused else f"the class {named[0]},"
        raise ScorerError(
            f"The model in {folder} has {what} which transformers' {type(model).__name__} would "
            f"not run, so its scores would not be its own. {USE_PYTHON}"
        )
    if getattr(model.config, "attention_type", None) == "block_sparse":
        raise ScorerError(
            f"The model in {folder} changes its attention for good at its first short answer, so "
            f"its scores depend on their order. {USE_PYTHON}"
        )
    return model


def _adapted(adapter: Checkpoint, base: Checkpoint) -> Any:
    """The head has to be in the adapter or in its base, and has as many outputs as it has there."""
    from peft import PeftModel

    with safe_open(Path(adapter.local, "adapter_model.safetensors"), "pt") as file:
        keys = file.keys()
        shapes = {k.removeprefix("base_model.model."): file.get_slice(k).get_shape() for k in keys}
    config = load_config(adapter.local if adapter.read("config.json") else base.local)
    last = ("classifier.out_proj.weight", "classifier.weight", "score.weight")
    outputs = next((shapes[key][0] for key in last if key in shapes), config.num_labels)
    if outputs != config.num_labels:
        config.num_labels, config.problem_type = outputs, None
    model, found = load_model(KIND, base.local, dtype="auto", config=config)
    _refuse_untrained(adapter.local, [key for key in found["missing_keys"] if key not in shapes])
    modules = dict(model.named_modules())
    if any(
        re.split(r"\.(lora_|base_layer|weight$|bias$)", key)[0] not in modules for key in shapes
    ):
        raise ScorerError(f"The adapter in {adapter.local} is for another model. {USE_PYTHON}")
    adapted = PeftModel.from_pretrained(model, adapter.local).eval()
    # Merging is faster, and in a lower precision it would round the adapter away.
    return adapted.merge_and_unload() if model.dtype == torch.float32 else adapted


@lru_cache(maxsize=2)
def classifier(
    checkpoint: Checkpoint, max_length: int | None, device: str | None
) -> tuple[Any, Any]:
    """The model at its own precision, and its tokenizer."""
    base, folder = checkpoint.base, checkpoint.local
    model = _adapted(checkpoint, base) if base else _whole(folder)
    words = base.local if base and not checkpoint.read("tokenizer_config.json") else folder
    return model.to(device_named(device)), load_tokenizer(words, max_length, model.config)


def score(checkpoint: Checkpoint, options: Pretrained, task: Task, alone: bool = False) -> Scores:
    """An answer goes through the model once, however many traits it is scored on."""
    model, tokenizer = classifier(checkpoint, options.max_length, options.device)
    labels = [str(model.config.id2label[at]) for at in range(model.config.num_labels)]
    decode = decoder(labels, model.config.problem_type, options, task)
    texts, known = task.corpus[task.rows], task.memo
    if new := tuple(dict.fromkeys(text for text in texts if text not in known)):
        tokens = tokenize(tokenizer, Corpus(new, len(new)))
        logits = Network(model, tokens).predict(np.arange(len(new)), alone).double().numpy()
        known.update(zip(new, zip(logits, tokens.cut, strict=True), strict=True))
    outputs, cut = map(np.array, zip(*(known[text] for text in texts), strict=True))
    return Scores(np.where(np.isfinite(outputs).all(1), decode(outputs), np.nan), cut)
