"""`bert` and `gpt`: a pretrained model with a head over the score levels, fine-tuned for a task."""

import gc
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

import tokenizers
import torch
import transformers
from torch import Tensor

from evenhand.data.errors import ScorerError

from ..checkpoints import Checkpoint
from ..options import Tuning
from ..protocol import Corpus, Scores, Task
from .loading import device_named, fast_precision, load_model, load_tokenizer, tokenize
from .network import Network
from .training import Head, train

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


@lru_cache(maxsize=1)
def _below(
    base: Checkpoint, tokenizer: Any, corpus: Corpus, frozen: int, dtype: Any
) -> dict[int, Tensor]:
    """The frozen layers' output, which all folds and epochs on one corpus share."""
    return {}


@torch.no_grad()
def _restrict(model: Any, tokenizer: Any, names: tuple[str, ...]) -> None:
    """Start the head as the language model's own choice among the levels' names."""
    words = model.get_input_embeddings().weight
    ids = [tokenizer(f" {name}", add_special_tokens=False)["input_ids"] for name in names]
    rows = torch.stack([words[each].mean(0) for each in ids])
    if rows.shape == model.score.weight.shape:
        model.score.weight.copy_(rows - rows.mean(0))
    else:
        model.score.weight.zero_()


def _freeze(model: Any, tuning: Tuning) -> int:
    """Freeze the embeddings and the lower layers, and say how many layers that was."""
    depth = model.config.num_hidden_layers
    frozen = depth // 2 if tuning.fast and tuning.frozen_layers is None else tuning.frozen_layers
    if not frozen:
        return 0
    stacks = [m for m in model.modules() if isinstance(m, torch.nn.ModuleList) and len(m) == depth]
    if frozen >= depth or not stacks:
        raise ScorerError(f"Cannot freeze {frozen} of this model's {depth} layers.")
    first_trained = next(stacks[0][frozen].parameters())
    for parameter in model.parameters():
        if parameter is first_trained:
            break
        parameter.requires_grad_(False)
    return int(frozen)


def fit(
    base: Checkpoint, causal: bool, tuning: Tuning, task: Task, to_save: bool = False
) -> tuple[Network, Head, Any]:
    """Fine-tune a fresh copy of the model."""
    gc.collect()  # the last fold's model, which the collector might leave for a long time
    torch.manual_seed(task.seed)
    names = task.scale.names
    many = len(names) > MOST_CLASSES and not causal
    regression = tuning.head == "regression" or (tuning.head == "auto" and many) or len(names) < 2
    labels = ("score",) if regression else names
    tokenizer = _tokenizer(base, causal, tuning.max_length, tuning.clean)
    model, _ = load_model(
        transformers.AutoModelForSequenceClassification,
        base.local,
        dtype=torch.float32,
        id2label=dict(enumerate(labels)),
        label2id={label: index for index, label in enumerate(labels)},
        problem_type="regression" if regression else "single_label_classification",
        pad_token_id=tokenizer.pad_token_id,
    )
    if causal != hasattr(model, "score"):
        kind, other = ("a causal language model", "bert") if causal else ("an encoder", "gpt")
        raise ScorerError(f"This model is not {kind}. Use {other}: for it.")
    if causal:
        model.config.use_cache = False
        _restrict(model, tokenizer, names)
    device = device_named(tuning.device)
    dtype = fast_precision(device) if tuning.precision == "auto" else torch.float32
    frozen = _freeze(model, tuning)
    below = _below(base, tokenizer, task.corpus, frozen, dtype)
    network = Network(model.to(device), tokenize(tokenizer, task.corpus), frozen, below)
    head = Head(task, regression)
    train(network, head, task, tuning, dtype, to_save)
    return network, head, tokenizer


def score(base: Checkpoint, causal: bool, tuning: Tuning, task: Task) -> Scores:
    """Fine-tune, and score the task's rows."""
    with _one_at_a_time:  # torch's random state is global, and a Dask worker may have threads
        network, head, _ = fit(base, causal, tuning, task)
        return Scores(head.scores(network.predict(task.rows)), network.tokens.cut[task.rows])


def save(base: Checkpoint, causal: bool, tuning: Tuning, task: Task, target: Path) -> None:
    """Fine-tune, and save a model whose output is the score itself."""
    network, head, tokenizer = fit(base, causal, tuning, task, to_save=True)
    if head.regression:
        *_, last = (m for m in network.model.modules() if isinstance(m, torch.nn.Linear))
        if last.bias is None:
            raise ScorerError("This model's regression head has no bias, so it cannot be saved.")
        with torch.no_grad():
            last.weight.mul_(head.sd * head.stretch)
            last.bias.mul_(head.sd * head.stretch).add_(head.mean)
    network.model.save_pretrained(target)
    tokenizer.save_pretrained(target)
