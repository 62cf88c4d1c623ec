"""Loading models and tokenising answers, on whatever hardware there is."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch
import transformers

from evenhand.data.arrays import Bools, Ints
from evenhand.data.errors import InputError, ScorerError
from evenhand.data.text import listing

from ..checkpoints import USE_PYTHON
from ..protocol import Corpus

MOST_TOKENS = 8192  # for a model and a tokenizer that have no limit of their own
# These number their positions from after the padding token's id.
AFTER_PADDING = (
    *("roberta", "xlm-roberta", "xlm-roberta-xl", "roberta-prelayernorm", "camembert"),
    *("longformer", "mpnet", "data2vec-text", "ibert", "luke", "xmod"),
)

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def device_named(name: str | None) -> torch.device:
    """That one; or else CUDA, else MPS, else the CPU."""
    there = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    device = torch.device(name or next(kind for kind in there if there[kind]))
    if not there[device.type]:
        raise InputError(
            f"The config asks for the device {name}, which this machine does not have."
        )
    return device


def fast_precision(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it; elsewhere it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def _loaded(kind: Any, folder: str, what: str, **options: Any) -> Any:
    try:
        return kind.from_pretrained(
            folder, trust_remote_code=False, local_files_only=True, **options
        )
    except (OSError, ValueError, TypeError, RuntimeError, ImportError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise ScorerError(
            f"The {what} in {folder} cannot be loaded: {reason} {USE_PYTHON}"
        ) from None


def load_config(folder: str) -> Any:
    """That of a model that transformers has the code for."""
    config = _loaded(transformers.AutoConfig, folder, "model")
    if getattr(config, "auto_map", None):
        raise ScorerError(
            f"The model in {folder} has code of its own, which is never run. {USE_PYTHON}"
        )
    return config


def load_model(kind: Any, folder: str, **options: Any) -> tuple[Any, dict[str, Any]]:
    """The model, with nothing unpickled, and which weights it lacked or had no use for."""
    load_config(folder)
    more = {"use_safetensors": True, "output_loading_info": True, "ignore_mismatched_sizes": True}
    model, found = _loaded(kind, folder, "model", **more, **options)
    found["missing_keys"] = [*found["missing_keys"], *(key for key, *_ in found["mismatched_keys"])]
    body = "" if model.base_model is model else f"{model.base_model_prefix}."
    if lost := [
        key for key in found["missing_keys"] if key.startswith(body) and "pooler" not in key
    ]:
        raise ScorerError(
            f"The model in {folder} has no weights for {listing(sorted(lost), 3)}, which would be "
            f"random. They may be saved under other names. {USE_PYTHON}"
        )
    return model, found


def _positions(config: Any) -> int | None:
    """How many tokens a model can read; None if it knows only how far apart they are."""
    positions = getattr(config, "max_position_embeddings", None) or 0
    if positions <= 0 or not getattr(config, "position_biased_input", True):
        return None
    return int(positions - (config.pad_token_id + 1 if config.model_type in AFTER_PADDING else 0))


def load_tokenizer(folder: str, max_length: int | None, config: Any = None) -> Any:
    """It cuts answers at `max_length` or at its own limit, and sooner if the model has to."""
    tokenizer = _loaded(transformers.AutoTokenizer, folder, "tokenizer")
    if len(tokenizer) <= 2 * len(tokenizer.all_special_ids):  # transformers makes an empty one
        raise ScorerError(
            f"The model in {folder} has no tokenizer files, so it could read no word. Save its "
            f"tokenizer there too. {USE_PYTHON}"
        )
    positions = _positions(config or load_config(folder)) or max_length or MOST_TOKENS
    tokenizer.model_max_length = min(max_length or tokenizer.model_max_length, positions)
    return tokenizer


@dataclass(frozen=True, repr=False)
class Tokens:
    """A corpus as token ids."""

    ids: list[torch.Tensor]
    lengths: Ints
    cut: Bools
    types: list[torch.Tensor] | None = None  # where they are not all 0


@lru_cache(maxsize=2)
def tokenize(tokenizer: Any, corpus: Corpus) -> Tokens:
    """Tokenise once for all folds, and note which texts did not fit."""
    ids, types, cut = list[torch.Tensor](), list[torch.Tensor](), list[bool]()
    filler = tokenizer.eos_token_id or tokenizer.pad_token_id or 0  # for a blank answer
    typed = any(tokenizer("a").get("token_type_ids", ()))
    for start in range(0, len(corpus.texts), 1000):
        texts = list(corpus.texts[start : start + 1000])
        whole = tokenizer(texts, verbose=False)
        for at, text in enumerate(texts):
            cut.append(len(whole["input_ids"][at]) > tokenizer.model_max_length)
            own, place = (tokenizer([text], truncation=True), 0) if cut[-1] else (whole, at)
            ids.append(torch.tensor(own["input_ids"][place] or [filler]))
            types += [torch.tensor(own["token_type_ids"][place])] if typed else []
    return Tokens(ids, np.array([len(each) for each in ids]), np.array(cut), types or None)
