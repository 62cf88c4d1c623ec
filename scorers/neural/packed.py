"""A quicker way through a model on the CPU, with the same weights and result, and no dropout.

A batch's answers are laid end to end, so that no work goes into padding. Only attention needs to
know where one ends, and an encoder's last layer is computed for the first token alone.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

FAMILY = ("bert", "roberta", "xlm-roberta", "camembert")
CAUSAL = ("gpt2", "llama", "qwen2")
BLOCK = 128  # short answers share an attention block of this many tokens
_onednn_weights: ContextVar[dict[Any, Tensor]] = ContextVar("onednn_weights")


def suits(model: Any) -> bool:
    """Whether this module can run the model as an encoder."""
    config = model.config
    return (
        model.device.type == "cpu"
        and config.model_type in FAMILY
        and not (config.is_decoder or hasattr(model, "merge_and_unload"))
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
    )


def suits_causal(model: Any) -> bool:
    """Whether it can run it as a causal one."""
    config, on_cpu = model.config, model.device.type == "cpu"
    return on_cpu and config.model_type in CAUSAL and not getattr(config, "sliding_window", None)


class Layout:
    """Where each answer lies in the packed batch."""

    def __init__(self, lengths: Sequence[int], dtype: torch.dtype) -> None:
        self.lengths = list(lengths)
        self.firsts = torch.tensor([0, *lengths[:-1]]).cumsum(0)
        blocks: list[list[int]] = [[]]
        for length in lengths:
            if blocks[-1] and sum(blocks[-1]) + length > BLOCK:
                blocks.append([])
            blocks[-1].append(length)
        self.sizes = [sum(block) for block in blocks]
        self.masks = [_block_mask(block, dtype) if len(block) > 1 else None for block in blocks]


def _block_mask(lengths: list[int], dtype: torch.dtype) -> Tensor:
    answer = torch.repeat_interleave(torch.tensor(lengths))
    return torch.where(answer[:, None] == answer, 0, -torch.inf).to(dtype)


@contextmanager
def fixed_weights() -> Iterator[None]:
    """Run without gradients. Only in here can the weights be copied, as nothing changes them."""
    token = _onednn_weights.set({})
    try:
        with torch.no_grad():
            yield
    finally:
        _onednn_weights.reset(token)


def _linear(x: Tensor, module: Any) -> Tensor:
    copies = _onednn_weights.get(None)
    if copies is None or x.dtype != torch.float32 or not _has_onednn():
        return F.linear(x, module.weight, module.bias)
    # float32 would go to MKL, which leaves AVX-512 unused on some processors. These two operators
    # are those that torch.compile uses to hand oneDNN a weight in its own layout.
    if module not in copies:
        copies[module] = torch.ops.mkldnn._reorder_linear_weight(module.weight, BLOCK)
    result: Tensor = torch.ops.mkldnn._linear_pointwise(
        x, copies[module], module.bias, "none", [], ""
    )
    return result


@cache
def _has_onednn() -> bool:
    return bool(torch.backends.cpu.get_cpu_capability() == "AVX512")


def _attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
    if query.dtype != torch.bfloat16:
        return F.scaled_dot_product_attention(query, key, value, mask)
    # In bfloat16 the fused kernel is slower than its three steps.
    scores = (query * query.shape[-1] ** -0.5) @ key.transpose(-1, -2)
    weights: Tensor = (scores if mask is None else scores + mask).softmax(-1)
    return weights @ value


def embed(model: Any, ids: Sequence[Tensor]) -> Tensor:
    """The input of the first layer, token × feature."""
    start = 0 if model.config.model_type == "bert" else model.config.pad_token_id + 1
    positions = torch.cat([torch.arange(start, start + len(each)) for each in ids])[None]
    tokens = torch.cat(list(ids))[None]
    embedded: Tensor = model.base_model.embeddings(
        input_ids=tokens, position_ids=positions, token_type_ids=torch.zeros_like(tokens)
    )
    return embedded[0]


def _layer(layer: Any, x: Tensor, layout: Layout, first_only: bool) -> Tensor:
    attention, after = layer.attention.self, layer.attention.output

    def heads(projection: Any, of: Tensor, sizes: list[int]) -> list[Tensor]:
        split = _linear(of, projection).unflatten(1, (attention.num_attention_heads, -1))
        return [part.transpose(0, 1)[None] for part in split.split(sizes)]

    sizes = layout.lengths if first_only else layout.sizes
    keys, values = heads(attention.key, x, sizes), heads(attention.value, x, sizes)
    masks = [None] * len(sizes) if first_only else layout.masks
    if first_only:
        x, sizes = x[layout.firsts], [1] * len(sizes)
    blocks = zip(heads(attention.query, x, sizes), keys, values, masks, strict=True)
    mixed = torch.cat([_attend(*block)[0].transpose(0, 1) for block in blocks])
    x = after.LayerNorm(x + _linear(mixed.flatten(1), after.dense))
    wide = layer.intermediate.intermediate_act_fn(_linear(x, layer.intermediate.dense))
    out = layer.output
    result: Tensor = out.LayerNorm(x + _linear(wide, out.dense))
    return result


def layers(model: Any, x: Tensor, layout: Layout, which: slice) -> Iterator[Tensor]:
    """The output of each of these layers in turn."""
    for layer in model.base_model.encoder.layer[which]:
        x = _layer(layer, x, layout, first_only=False)
        yield x


def logits(model: Any, x: Tensor, layout: Layout, start: int) -> Tensor:
    """Go on from the input of layer `start` to the classifier's output."""
    stack = model.base_model.encoder.layer
    for index in range(start, len(stack)):
        x = _layer(stack[index], x, layout, first_only=index == len(stack) - 1)
    first = x[:, None]
    if model.config.model_type == "bert":
        first = model.base_model.pooler(first)
    result: Tensor = model.classifier(first)
    return result


def causal_logits(model: Any, ids: Sequence[Tensor]) -> Tensor:
    """The output at each answer's last token, by transformers' own layers under a mask of ours."""
    lengths, mask = [len(each) for each in ids], None
    if len(ids) > 1:
        mask = _block_mask(lengths, model.dtype)
        mask = (mask + torch.full_like(mask, -torch.inf).triu(1))[None, None]
    positions = torch.cat([torch.arange(length) for length in lengths])[None]
    states = model.base_model(
        torch.cat(list(ids))[None], attention_mask=mask, position_ids=positions, use_cache=False
    ).last_hidden_state[0]
    result: Tensor = model.score(states[torch.tensor(lengths).cumsum(0) - 1])
    return result
