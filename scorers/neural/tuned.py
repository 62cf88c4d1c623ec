"""`bert` and `gpt`: a pretrained model with a head over the score levels, fine-tuned for a task."""

import gc
import threading
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tokenizers
import torch
import transformers
from torch import Tensor

from evenhand.data.errors import ScorerError

from ..checkpoints import Checkpoint
from ..options import Tuning
from ..protocol import Corpus, Scores, Task
from .head import Head
from .loading import device_named, fast_precision, load_model, load_tokenizer, tokenize
from .network import Network
from .training import frozen_by_epoch, train

CUE = "\nScore:"
MOST_CLASSES = 7
_one_at_a_time = threading.Lock()
GIBBERISH = (
    (r"[\p{Cc}\p{Cf}\x{FFFD}&&[^\n\t]]", ""),
    (r"(?<=(.)\1\1)\1+", ""),  # a key held down
    (r"(?i)\b[a-z]*[b-df-hj-np-tv-xz]{7}[a-z]*\b|\b[b-df-hj-np-tv-xz]{5,}\b", ""),  # mashed keys
)


@lru_cache(maxsize=1)
def _tokenizer(base: Checkpoint, causal: bool, max_length: int, clean: bool) -> Any:
    """The cue and the cleaning live in the tokenizer, so that a saved model has them too."""
    loaded = load_tokenizer(base.local, max_length)
    backend = loaded.backend_tokenizer
    if clean:
        steps = [tokenizers.normalizers.Replace(tokenizers.Regex(a), b) for a, b in GIBBERISH]
        own = [backend.normalizer] if backend.normalizer else []
        backend.normalizer = tokenizers.normalizers.Sequence(steps + own)
    if causal:
        start = loaded("")["input_ids"][:1]
        cue = loaded(CUE, add_special_tokens=False)["input_ids"]
        parts = {"start": start, "cue": cue}
        special = [
            {"id": name, "ids": ids, "tokens": loaded.convert_ids_to_tokens(ids)}
            for name, ids in parts.items()
        ]
        backend.post_processor = tokenizers.processors.TemplateProcessing(
            single="start $A cue", special_tokens=special
        )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend,
        model_max_length=loaded.model_max_length,
        pad_token=loaded.pad_token or loaded.eos_token,
        model_input_names=["input_ids", "attention_mask"],
        split_special_tokens=True,  # an answer that says [SEP] stays text
    )


@dataclass(repr=False)
class Shared:
    """What the pretrained model makes of each answer, which is the same in every fold."""

    below: dict[int, Tensor] = field(default_factory=dict)
    features: Tensor | None = None  # what the last layer is given

    def features_of(self, network: Network, task: Task) -> Tensor:
        """All answers are run at once, so that no fold's last digits depend on an earlier fold."""
        if self.features is None:
            self.features = replace(network, below=self.below).predict(
                np.arange(task.corpus.answers)
            )
        network.below = dict(self.below)
        return self.features[torch.from_numpy(task.train)]


@lru_cache(maxsize=1)
def _shared(base: Checkpoint, tokenizer: Any, corpus: Corpus, frozen: int, dtype: Any) -> Shared:
    return Shared()


def _load(base: Checkpoint, causal: bool, labels: tuple[str, ...], pad: int, dtype: Any) -> Any:
    options: dict[str, Any] = {"use_cache": False} if causal else {}
    if base.read("config.json").get("activation_function") == "gelu_new":
        options["activation_function"] = "gelu_pytorch_tanh"  # the same function, in one step
    model, _ = load_model(
        transformers.AutoModelForSequenceClassification,
        base.local,
        dtype=dtype,
        id2label=dict(enumerate(labels)),
        label2id={label: index for index, label in enumerate(labels)},
        problem_type="regression" if len(labels) == 1 else "single_label_classification",
        pad_token_id=pad,
        **options,
    )
    if causal != hasattr(model, "score"):
        kind, other = ("a causal language model", "bert") if causal else ("an encoder", "gpt")
        raise ScorerError(f"This model is not {kind}. Use {other}: for it.")
    return model


def _take_last_layer(model: Any) -> tuple[str, Any]:
    """Leave the model giving features. Any layer between those and the encoder passes them on."""
    *others, (place, last) = (
        (name, layer) for name, layer in model.named_modules() if isinstance(layer, torch.nn.Linear)
    )
    for name, layer in others:
        if "pooler" in name or not name.startswith(f"{model.base_model_prefix}."):
            torch.nn.init.eye_(layer.weight)
            if layer.bias is not None:
                torch.nn.init.zeros_(layer.bias)
    model.set_submodule(place, torch.nn.Identity())
    return place, last.float()


class Tuned(NamedTuple):
    """A fine-tuned model that gives features, and the last layer that belongs at `place` in it."""

    network: Network
    place: str
    last: torch.nn.Linear
    tokenizer: Any


def fit(base: Checkpoint, causal: bool, tuning: Tuning, task: Task) -> Tuned:
    """Fine-tune a fresh copy of the model."""
    gc.collect()  # the last fold's model, which the collector might leave for a long time
    names, device = task.scale.names, device_named(tuning.device)
    many = len(names) > MOST_CLASSES and not causal
    regression = tuning.head == "regression" or (tuning.head == "auto" and many) or len(names) < 2
    dtype = fast_precision(device) if tuning.precision == "auto" else torch.float32
    tokenizer = _tokenizer(base, causal, tuning.max_length, tuning.clean)
    model = _load(base, causal, ("score",) if regression else names, tokenizer.pad_token_id, dtype)
    place, last = _take_last_layer(model)
    frozen = frozen_by_epoch(model, tuning)[0]
    shared = _shared(base, tokenizer, task.corpus, frozen, dtype)
    tokens = tokenize(tokenizer, task.corpus)
    network = Network(model.to(device), tokens, frozen, cued=causal)
    classify = tuning.head == "classification" and not regression
    head = Head(task, shared.features_of(network, task), classify)
    train(network, head, task, tuning)
    head.install(last, network.predict(task.train[head.typical]))
    return Tuned(network, place, last, tokenizer)


def score(base: Checkpoint, causal: bool, tuning: Tuning, task: Task) -> Scores:
    """Fine-tune, and score the task's rows."""
    with _one_at_a_time:  # a Dask worker may have threads, and folds share what they keep
        network, _, last, _ = fit(base, causal, tuning, task)
        outputs = last(network.predict(task.rows)).detach().double().numpy()
    levels = np.array(task.scale.levels)
    values = outputs[:, 0] if last.out_features == 1 else levels[outputs.argmax(1)]
    return Scores(
        np.where(np.isfinite(outputs).all(1), values, np.nan), network.tokens.cut[task.rows]
    )


def save(base: Checkpoint, causal: bool, tuning: Tuning, task: Task, target: Path) -> None:
    """Fine-tune, and save a model whose output is the score itself."""
    network, place, last, tokenizer = fit(base, causal, tuning, task)
    network.model.cpu().float().set_submodule(place, last)
    network.model.save_pretrained(target)
    tokenizer.save_pretrained(target)
