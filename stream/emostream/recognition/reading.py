"""From logits to what an event says: probabilities, the likeliest label, arousal and valence."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from emostream.arrays import Doubles, Floats
from emostream.compiled import kernel
from emostream.recognition.events import Probabilities

CIRCUMPLEX = {
    "neutral": (-0.2, 0.0),
    "calm": (-0.7, 0.4),
    "happy": (0.6, 0.9),
    "sad": (-0.7, -0.7),
    "angry": (0.9, -0.8),
    "fearful": (0.6, -0.7),
    "disgust": (0.1, -0.7),
    "surprised": (0.7, 0.3),
}
"""Each label's (arousal, valence). The positions are set by us, not learned from ratings."""

_PARTS = 100_000


class Reading(NamedTuple):
    """The fields that estimates, utterances and summaries share, in their order."""

    emotion: str
    confidence: float
    probabilities: Probabilities
    arousal: float | None
    valence: float | None


NO_READING = (None, None, None, None, None)
"""A reading's fields, without speech."""


class Reader:
    """Arousal and valence are the labels' mean position, or None if a label has no position."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = tuple(labels)
        self._placed = all(label in CIRCUMPLEX for label in labels)
        self._positions = np.array([CIRCUMPLEX.get(label, (0.0, 0.0)) for label in labels])

    def read(self, logits: Floats) -> list[Reading]:
        """Read each row of (n, labels)."""
        labels, placed = self.labels, self._placed
        return [
            Reading(
                labels[int(row[-3])],
                row[int(row[-3])],
                dict(zip(labels, row)),  # noqa: B905  The row goes on after the probabilities.
                row[-2] if placed else None,
                row[-1] if placed else None,
            )
            for row in _read(np.ascontiguousarray(logits, np.float32), self._positions).tolist()
        ]


@kernel
def _read(logits: Floats, positions: Doubles) -> Doubles:
    """Return rows of: five-decimal probabilities that sum to 1, argmax, arousal, valence."""
    count, labels = logits.shape
    out = np.zeros((count, labels + 3))
    for i in range(count):
        top, sum_ = 0, 0.0
        for k in range(labels):
            top = k if logits[i, k] > logits[i, top] else top
        for k in range(labels):
            out[i, k] = math.exp(logits[i, k] - logits[i, top])
            sum_ += out[i, k]
        left, arousal, valence = _PARTS, 0.0, 0.0
        for k in range(labels):
            share = out[i, k] / sum_
            arousal, valence = arousal + share * positions[k, 0], valence + share * positions[k, 1]
            parts = 0 if k == top else int(share * _PARTS)
            out[i, k], left = parts / _PARTS, left - parts
        out[i, top], out[i, labels] = left / _PARTS, top
        out[i, labels + 1] = round(arousal * 10_000) / 10_000
        out[i, labels + 2] = round(valence * 10_000) / 10_000
    return out
