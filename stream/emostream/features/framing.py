"""Pre-emphasis, and windows that are anchored to the sample count."""

import numpy as np

from emostream.arrays import Floats, Ints

PRE_EMPHASIS = 0.97


def emphasise(samples: Floats, strength: float = PRE_EMPHASIS) -> Floats:
    """Apply 1 - strength/z along the last axis. The first sample serves only as history."""
    scaled = samples[..., :-1] * np.float32(strength)
    np.subtract(samples[..., 1:], scaled, out=scaled)
    return scaled


class PreEmphasis:
    """The same filter on a stream."""

    def __init__(self, strength: float = PRE_EMPHASIS) -> None:
        self._strength, self._last = strength, np.zeros(1, np.float32)

    def push(self, samples: Floats) -> Floats:
        """Return as many samples as were given."""
        joined = np.concatenate((self._last, samples))
        self._last = joined[-1:].copy()
        return emphasise(joined, self._strength)


class Framer:
    """Collects samples into windows that start every `hop_samples`, with `length_samples` ≥ hop.

    The first window starts `lead_samples` before the audio, on zeros.
    """

    def __init__(self, length_samples: int, hop_samples: int, lead_samples: int = 0) -> None:
        self._length, self._hop = length_samples, hop_samples
        self._held = np.zeros(lead_samples, np.float32)

    def push(self, samples: Floats) -> tuple[Floats, Ints]:
        """Return a signal, and where in it each newly completed window starts."""
        signal = np.concatenate((self._held, samples))
        starts = np.arange(0, len(signal) - self._length + 1, self._hop, dtype=np.int64)
        self._held = signal[len(starts) * self._hop :].copy()
        return signal, starts

    def windows(self, samples: Floats) -> Floats:
        """Push, and return the new windows as the rows of a read-only view."""
        signal, starts = self.push(samples)
        if not len(starts):
            return np.empty((0, self._length), np.float32)
        return np.lib.stride_tricks.sliding_window_view(signal, self._length)[:: self._hop]
