"""Signs that a live input is set up wrongly."""

from typing import Literal

import numpy as np

from emostream.arrays import Floats

_CLIPPED_LEVEL = 0.999
_CLIPPED_SHARE = 0.01
_CLIPPING_REPEAT_SECONDS = 5
_DEAD_LEVEL = 1e-4
_DEAD_SECONDS = 3

Complaint = tuple[Literal["clipping", "no_signal"], str]


class Health:
    """Reports clipping at most every 5 s, and a dead input once each time it has lasted 3 s."""

    def __init__(self, sample_rate: int) -> None:
        self._rate = sample_rate
        self._dead_seconds = 0.0
        self._since_clipping = float(_CLIPPING_REPEAT_SECONDS)

    def check(self, samples: Floats) -> Complaint | None:
        """Take the next block."""
        magnitudes, seconds = np.abs(samples), len(samples) / self._rate
        peak, was_dead = magnitudes.max(initial=0), self._dead_seconds >= _DEAD_SECONDS
        self._dead_seconds = self._dead_seconds + seconds if peak < _DEAD_LEVEL else 0
        self._since_clipping += seconds
        if self._dead_seconds >= _DEAD_SECONDS and not was_dead:
            return "no_signal", "no signal: is the microphone muted, or is access to it denied?"
        if (
            peak >= _CLIPPED_LEVEL
            and self._since_clipping >= _CLIPPING_REPEAT_SECONDS
            and (magnitudes >= _CLIPPED_LEVEL).mean() >= _CLIPPED_SHARE
        ):
            self._since_clipping = 0
            return "clipping", "the input is clipping: turn its gain down, or move away"
        return None
