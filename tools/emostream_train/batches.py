"""Examples drawn into batches, each time a little different."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from emostream.arrays import Doubles, Floats, Ints
from emostream.features.levels import PLANES, SIDE_WIDTH, Levels
from emostream.features.mfcc import BANDS
from emostream.features.steps import CEPSTRA, FINE_SPECTRUM

_POOL_BATCHES = 20
_RIPPLES = (
    np.cos(np.outer(np.arange(1, 7), np.linspace(0, np.pi, BANDS))) / np.arange(1, 7)[:, None]
)


@dataclass(frozen=True)
class Example:
    """One utterance of one take, and what there is to learn from it."""

    rows: NDArray[np.float16]
    corpus: str
    target: Floats
    """Probabilities by label; all zero for a clip that has none of the model's labels."""
    merges_calm: bool
    """Whether the target's neutral means neutral or calm."""
    taught_clip: Floats
    taught_frames: Floats
    frame_of_step: Ints
    """Which of the teacher's frames each step should predict; -1 for none."""


class Batch(NamedTuple):
    """Examples padded at their ends, which a causal network never sees in time."""

    planes: Tensor
    side: Tensor
    lengths: Tensor
    target: Tensor
    merges_calm: Tensor
    taught_clip: Tensor
    taught_frames: Tensor
    is_taught: Tensor

    def step_weights(self) -> Tensor:
        """Every step is an answer for the utterance so far, and later ones count for more."""
        progress = torch.arange(1, self.side.shape[1] + 1) / self.lengths[:, None]
        weights = progress**2 * (progress <= 1)
        return weights / weights.sum()


def recolour(rows: NDArray[Any], random: Generator) -> Floats:
    """Return rows as through another microphone, and half the time another vocal tract."""
    out = rows.astype(np.float32)
    if random.random() < 0.5:
        spectra = out[:, :FINE_SPECTRUM].reshape(-1, 2, BANDS)
        source = np.arange(BANDS) + random.uniform(-2, 2) * np.minimum(np.arange(BANDS) / 25, 1)
        below = np.clip(source.astype(int), 0, BANDS - 2)
        share = np.clip(source - below, 0, 1).astype(np.float32)
        warped = spectra[..., below] * (1 - share) + spectra[..., below + 1] * share
        out[:, :FINE_SPECTRUM] = warped.reshape(len(out), -1)
    gains = random.normal(0, random.uniform(0, 1.2), len(_RIPPLES)) @ _RIPPLES
    out[:, :CEPSTRA] += np.tile(gains.astype(np.float32), CEPSTRA // BANDS)
    return out


class Batches:
    """Batch n depends only on the seed and n, so a resumed run sees what it would have seen."""

    def __init__(self, examples: Sequence[Example], chances: Doubles, size: int, seed: int) -> None:
        self._examples, self._chances, self._size, self._seed = examples, chances, size, seed
        self._lengths = np.array([len(example.rows) for example in examples])

    def __getitem__(self, number: int) -> Batch:
        # Twenty batches are drawn together and sorted by length, so that little is padding.
        pool, place = divmod(number, _POOL_BATCHES)
        random = np.random.default_rng([self._seed, 0, pool])
        drawn = random.choice(len(self._examples), _POOL_BATCHES * self._size, p=self._chances)
        blurred = self._lengths[drawn] * random.uniform(0.9, 1.1, len(drawn))
        batches = random.permutation(drawn[np.argsort(blurred)].reshape(_POOL_BATCHES, -1))
        chosen = [self._examples[i] for i in batches[place]]
        return _assemble(chosen, np.random.default_rng([self._seed, 1, number]))


def _assemble(examples: Sequence[Example], random: Generator) -> Batch:
    count = len(examples)
    # Few distinct lengths, since torch prepares its convolutions anew for each.
    steps = min(-(-int(np.percentile([len(e.rows) for e in examples], 60)) // 4) * 4, 120)
    planes = np.zeros((count, PLANES, 2 * steps, BANDS), np.float32)
    side = np.zeros((count, steps, SIDE_WIDTH), np.float32)
    frames = np.zeros((count, steps, examples[0].taught_frames.shape[1]), np.float32)
    is_taught, lengths = np.zeros((count, steps), np.float32), np.zeros(count, np.int64)
    for i, example in enumerate(examples):
        late = int(random.integers(len(example.rows) // 4 + 1)) if random.random() < 0.25 else 0
        part = slice(late, late + steps)
        rows, frame_of_step = recolour(example.rows[part], random), example.frame_of_step[part]
        lengths[i] = n = len(rows)
        planes[i, :, : 2 * n], side[i, :n] = Levels().push(rows)
        frames[i, :n], is_taught[i, :n] = example.taught_frames[frame_of_step], frame_of_step >= 0
        if random.random() < 0.5:
            band, step = random.integers(BANDS), random.integers(n)
            planes[i, :, :, band : band + random.integers(10)] = 0
            planes[i, :, 2 * step : 2 * (step + random.integers(5))] = 0
    arrays = (
        planes,
        side,
        lengths,
        np.stack([example.target for example in examples]),
        np.array([example.merges_calm for example in examples]),
        np.stack([example.taught_clip for example in examples]),
        frames,
        is_taught,
    )
    return Batch(*map(torch.from_numpy, arrays))
