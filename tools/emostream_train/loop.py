"""The optimisation loop, with checkpoints."""

import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from emostream.outputs import replacing
from emostream_train.optimisers import Optimisers
from emostream_train.recipe import Schedule

log = logging.getLogger(__name__)

_REPORT_BATCHES = 200


def optimise(
    network: nn.Module, schedule: Schedule, loss_of: Callable[[int], Tensor], checkpoint: Path
) -> None:
    """Minimise `loss_of(batch number)`, going on from `checkpoint` if it exists."""
    optimisers = Optimisers(network, schedule)
    done = _restore(network, optimisers, checkpoint) if checkpoint.exists() else 0
    if 0 < done < schedule.batches:
        log.info("resuming at batch %d", done)
    network.train()
    torch.set_flush_denormal(True)
    losses = []
    for batch in range(done, schedule.batches):
        torch.default_generator.manual_seed(batch)  # So that dropout resumes where it was.
        loss = loss_of(batch)
        network.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimisers.step(batch)
        losses.append(loss.item())
        if (batch + 1) % _REPORT_BATCHES == 0 or batch + 1 == schedule.batches:
            log.info("batch %d of %d: loss %.3f", batch + 1, schedule.batches, np.mean(losses))
            losses.clear()
            _save(network, optimisers, batch + 1, checkpoint)
    network.eval()
    torch.set_flush_denormal(False)


def _save(network: nn.Module, optimisers: Optimisers, done: int, path: Path) -> None:
    """Checkpoints are plain arrays, since torch's own format is a pickle."""
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for part, optimiser in enumerate(optimisers.parts):
        for index, moments in optimiser.state_dict()["state"].items():
            tensors |= {f"{part}.{index}/{name}": value for name, value in moments.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        np.savez(file, done=done, **{name: value.numpy() for name, value in tensors.items()})


def _restore(network: nn.Module, optimisers: Optimisers, path: Path) -> int:
    owners: dict[str, dict[str, Tensor]] = {}
    with np.load(path) as stored:
        for key in set(stored) - {"done"}:
            owner, name = key.split("/")
            owners.setdefault(owner, {})[name] = torch.from_numpy(stored[key])
        done = int(stored["done"])
    network.load_state_dict(owners.pop("network"))
    states: list[dict[int, dict[str, Tensor]]] = [{} for _ in optimisers.parts]
    for owner, moments in owners.items():
        part, index = map(int, owner.split("."))
        states[part][index] = moments
    for optimiser, state in zip(optimisers.parts, states, strict=True):
        optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
    return done
