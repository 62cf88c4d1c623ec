"""AdamW that updates each weight as soon as its gradient is known.

The model computes in its own precision, and the optimizer holds float32 masters. No step keeps all
the gradients, and each update finds its data still in the processor's cache.
"""

from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.optim.adamw import adamw


class Optimizer:
    """Takes a float32 model, lowers its precision, and trains what requires gradients."""

    def __init__(self, model: Any, tokens: Tensor, decay: float, dtype: torch.dtype) -> None:
        self.rate, self.decay = 0.0, decay
        self.model, self.tokens = model, tokens.to(model.device)
        # A token that no training answer has gets no gradient, so its row needs no update.
        self.words = model.get_input_embeddings()
        self.words.sparse = True
        trained = [p for p in model.parameters() if p.requires_grad]
        self.masters = [p.data[self.tokens] if p is self.words.weight else p.data for p in trained]
        self.originals = [(p, p.data) for p in model.parameters()]
        for parameter in model.parameters():
            parameter.data = parameter.data.to(dtype)
        self.trained = trained
        self.hooks = [
            parameter.register_post_accumulate_grad_hook(
                partial(
                    self._update,
                    master,
                    torch.zeros(2, *master.shape, device=master.device),
                    torch.zeros((), device=master.device),
                )
            )
            for parameter, master in zip(trained, self.masters, strict=True)
        ]

    @torch.no_grad()
    def _update(self, master: Tensor, moments: Tensor, step: Tensor, parameter: Tensor) -> None:
        gradient, parameter.grad = parameter.grad, None
        assert gradient is not None
        is_words = parameter is self.words.weight
        if gradient.is_sparse:
            rows = torch.searchsorted(self.tokens, gradient._indices()[0])
            gradient = torch.zeros_like(master).index_add_(0, rows, gradient._values().float())
        elif is_words:
            gradient = gradient[self.tokens]
        adamw(
            [master],
            [gradient.float().contiguous()],
            [moments[0]],
            [moments[1]],
            [],
            [step],
            fused=True,
            amsgrad=False,
            maximize=False,
            beta1=0.9,
            beta2=0.999,
            eps=1e-8,
            lr=self.rate,
            weight_decay=self.decay if master.dim() > 1 and not is_words else 0,
        )
        self._write(parameter, master)

    def _write(self, parameter: Tensor, master: Tensor) -> None:
        if parameter is self.words.weight:
            parameter.data[self.tokens] = master.to(parameter.dtype)
        else:
            parameter.data.copy_(master)

    def finish(self, masters: list[Tensor], full_precision: bool) -> None:
        """Stop training, and leave the model with these weights."""
        for hook in self.hooks:
            hook.remove()
        if full_precision:
            for parameter, original in self.originals:
                parameter.data = original
        for parameter, master in zip(self.trained, masters, strict=True):
            self._write(parameter, master)
