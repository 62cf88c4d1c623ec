"""AdamW that updates each weight as soon as its gradient is known.

It keeps each weight's change from the pretrained one. A step that bfloat16 would round away in a
weight still counts in so small a number, so nothing has to be kept in float32.
"""

from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.optim.adamw import adamw

BETAS = 0.9, 0.99  # in bfloat16, a longer memory would stop taking anything in


class Optimizer:
    """Trains whatever requires gradients. While `rate` is None, they only add up."""

    def __init__(self, model: Any, tokens: Tensor, decay: float) -> None:
        self.rate: float | None = None
        self.decay, self.tokens = decay, tokens.to(model.device)
        # A token that no training answer has gets no gradient, so its row needs no update.
        self.words = model.get_input_embeddings()
        self.words.sparse = True
        self.hooks = []
        for weight in (p for p in model.parameters() if p.requires_grad):
            start = weight.data[self.tokens] if weight is self.words.weight else weight.data.clone()
            state = start.new_zeros(3, *start.shape), torch.zeros((), device=start.device)
            update = partial(self._update, start, *state)
            self.hooks.append(weight.register_post_accumulate_grad_hook(update))

    @torch.no_grad()
    def _update(self, start: Tensor, state: Tensor, step: Tensor, weight: Tensor) -> None:
        if self.rate is None:
            return
        gradient, weight.grad = weight.grad, None
        assert gradient is not None
        is_words, (change, mean, square) = weight is self.words.weight, state
        if gradient.is_sparse:
            rows = torch.searchsorted(self.tokens, gradient._indices()[0])
            gradient = torch.zeros_like(start).index_add_(0, rows, gradient._values())
        elif is_words:
            gradient = gradient[self.tokens]
        adamw(
            [change],
            [gradient.contiguous()],
            [mean],
            [square],
            [],
            [step],
            fused=True,
            amsgrad=False,
            maximize=False,
            beta1=BETAS[0],
            beta2=BETAS[1],
            eps=1e-8,
            lr=self.rate,
            weight_decay=self.decay,
        )
        if is_words:
            weight[self.tokens] = start + change
        else:
            torch.add(start, change, out=weight.data)

    def finish(self) -> None:
        """Stop training, and free the state."""
        for hook in self.hooks:
            hook.remove()
