"""The optimisation loop, with checkpoints."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from emostream.outputs import replacing
from emostream_train.recipe import Schedule

log = logging.getLogger(__name__)

_REPORT_BATCHES = 200


def optimise(
    network: nn.Module,
    schedule: Schedule,
    loss_of: Callable[[int], Tensor],
    checkpoint: Path,
    *,
    plain: bool = False,
) -> None:
    """Minimise `loss_of(batch number)`, going on from `checkpoint` if it exists.

    `plain` is Adam with its usual settings: a constant rate, and no clipping.
    """
    groups: list[dict[str, Any]] = [
        {"params": [p for p in network.parameters() if p.ndim > 1]},
        {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(
        groups,
        betas=(0.9, 0.999 if plain else 0.98),
        weight_decay=schedule.weight_decay,
        fused=True,
    )
    done = _restore(network, optimiser, checkpoint) if checkpoint.exists() else 0
    if 0 < done < schedule.batches:
        log.info("resuming at batch %d", done)
    network.train()
    torch.set_flush_denormal(True)
    losses = []
    for batch in range(done, schedule.batches):
        rate = np.interp((batch + 1) / schedule.batches, [0, 0.04, 0.4, 1], [0, 1, 1, 0.005])
        for group in optimiser.param_groups:
            group["lr"] = schedule.learning_rate * (1 if plain else float(rate))
        torch.default_generator.manual_seed(batch)  # So that dropout resumes where it was.
        loss = loss_of(batch)
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        if not plain:
            nn.utils.clip_grad_norm_(network.parameters(), 3.0)
        optimiser.step()
        losses.append(loss.item())
        if (batch + 1) % _REPORT_BATCHES == 0 or batch + 1 == schedule.batches:
            log.info("batch %d of %d: loss %.3f", batch + 1, schedule.batches, np.mean(losses))
            losses.clear()
            _save(network, optimiser, batch + 1, checkpoint)
    network.eval()
    torch.set_flush_denormal(False)


def _save(network: nn.Module, optimiser: torch.optim.Optimizer, done: int, path: Path) -> None:
    """Checkpoints are plain arrays, since torch's own format is a pickle."""
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for index, moments in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": value for name, value in moments.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        np.savez(file, done=done, **{name: value.numpy() for name, value in tensors.items()})


def _restore(network: nn.Module, optimiser: torch.optim.Optimizer, path: Path) -> int:
    owners: dict[str, dict[str, Tensor]] = {}
    with np.load(path) as stored:
        for key in set(stored) - {"done"}:
            owner, name = key.split("/")
            owners.setdefault(owner, {})[name] = torch.from_numpy(stored[key])
        done = int(stored["done"])
    network.load_state_dict(owners.pop("network"))
    state = {int(index): moments for index, moments in owners.items()}
    optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
    return done
