"""Loading models and tokenising answers, on whatever hardware there is."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch
import transformers

from evenhand.data.arrays import Bools, Ints
from evenhand.data.errors import ScorerError

from ..protocol import Corpus

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def best_device() -> torch.device:
    """CUDA, else MPS, else the CPU."""
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def fast_precision(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it; elsewhere it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def load_model(kind: Any, folder: str, **options: Any) -> Any:
    """Load weights without unpickling anything or running the model's own code."""
    try:
        return kind.from_pretrained(
            folder, use_safetensors=True, trust_remote_code=False, local_files_only=True, **options
        )
    except (OSError, ValueError, RuntimeError) as error:
        reason = str(error).splitlines()[0]
        raise ScorerError(f"The model in {folder} cannot be loaded: {reason}") from None


def load_tokenizer(folder: str, max_length: int | None) -> Any:
    """The model's tokenizer, limited to what the model can read."""
    options = {"trust_remote_code": False, "local_files_only": True}
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **options)
    config = transformers.AutoConfig.from_pretrained(folder, **options)
    positions = getattr(config, "max_position_embeddings", 10**9)
    if config.model_type in ("roberta", "xlm-roberta", "camembert"):
        positions -= 2  # their positions start after the padding index
    tokenizer.model_max_length = min(tokenizer.model_max_length, positions, max_length or 10**9)
    return tokenizer


@dataclass(frozen=True, repr=False)
class Tokens:
    """A corpus as token ids."""

    ids: list[torch.Tensor]
    lengths: Ints
    cut: Bools


@lru_cache(maxsize=2)
def tokenize(tokenizer: Any, corpus: Corpus) -> Tokens:
    """Tokenise once for all folds, and note which texts did not fit."""
    ids: list[torch.Tensor] = []
    cut: list[bool] = []
    filler = tokenizer.eos_token_id or tokenizer.pad_token_id or 0  # for a blank answer
    for start in range(0, len(corpus.texts), 1000):
        texts = list(corpus.texts[start : start + 1000])
        whole = tokenizer(texts, verbose=False)["input_ids"]
        for text, each in zip(texts, whole, strict=True):
            cut.append(len(each) > tokenizer.model_max_length)
            each = tokenizer(text, truncation=True)["input_ids"] if cut[-1] else each
            ids.append(torch.tensor(each or [filler]))
    return Tokens(ids, np.array([len(each) for each in ids]), np.array(cut))
