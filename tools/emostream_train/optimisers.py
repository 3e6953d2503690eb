"""What turns a network's gradients into its next weights."""

from typing import Any

import numpy as np
import torch
from torch import nn

from emostream_train.recipe import Schedule

_MUON_RATE = 2
"""Muon's learning rate, as a multiple of the schedule's."""
_SMALLEST_MUON_SIDE = 16


class Optimisers:
    """With `muon`, the inner layers get orthogonalised updates, and the rest stays with AdamW."""

    def __init__(self, network: nn.Module, schedule: Schedule) -> None:
        self._network, self._schedule = network, schedule
        inner = {
            name: p
            for name, p in network.named_parameters()
            if schedule.optimiser == "muon" and _is_inner(name, p)
        }
        rest = [p for name, p in network.named_parameters() if name not in inner]
        groups: list[dict[str, Any]] = [
            {"params": [p for p in rest if p.ndim > 1]},
            {"params": [p for p in rest if p.ndim <= 1], "weight_decay": 0.0},
        ]
        decay, betas = schedule.weight_decay, (0.9, 0.999 if schedule.optimiser == "adam" else 0.98)
        self.parts: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(groups, betas=betas, weight_decay=decay, fused=True)
        ]
        # Muon takes only matrices, so it steps a view of each convolution.
        self._matrices = {p: p.detach().view(len(p), -1) for p in inner.values()}
        if inner:
            views = list(self._matrices.values())
            self.parts.append(
                torch.optim.Muon(views, weight_decay=decay, adjust_lr_fn="match_rms_adamw")
            )

    def step(self, batch: int) -> None:
        """Apply the gradients of the batch with this number."""
        rate = self._schedule.learning_rate
        if self._schedule.optimiser != "adam":
            progress = (batch + 1) / self._schedule.batches
            rate *= float(np.interp(progress, [0, 0.04, 0.4, 1], [0, 1, 1, 0.005]))
            nn.utils.clip_grad_norm_(self._network.parameters(), 3.0)
        for parameter, view in self._matrices.items():
            view.grad = None if parameter.grad is None else parameter.grad.reshape(view.shape)
        for optimiser, multiple in zip(self.parts, (1, _MUON_RATE), strict=False):
            for group in optimiser.param_groups:
                group["lr"] = rate * multiple
            optimiser.step()


def _is_inner(name: str, weights: torch.Tensor) -> bool:
    return weights.ndim > 1 and min(weights.shape[:2]) >= _SMALLEST_MUON_SIDE and "head" not in name
