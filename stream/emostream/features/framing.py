"""Pre-emphasis, and windows that are anchored to the sample count."""

import numpy as np

from emostream.arrays import Floats

PRE_EMPHASIS = 0.97


class PreEmphasis:
    """The filter 1 - 0.97/z."""

    def __init__(self) -> None:
        self._last = np.zeros(1, np.float32)

    def push(self, samples: Floats) -> Floats:
        """Return as many samples as were given."""
        joined = np.concatenate((self._last, samples))
        self._last = joined[-1:].copy()
        return joined[1:] - np.float32(PRE_EMPHASIS) * joined[:-1]


class Framer:
    """Collects samples into windows that start every `hop_samples`, with `length_samples` ≥ hop.

    The first window starts `lead_samples` before the audio, on zeros.
    """

    def __init__(self, length_samples: int, hop_samples: int, lead_samples: int = 0) -> None:
        self._length, self._hop = length_samples, hop_samples
        self._held = np.zeros(lead_samples, np.float32)

    def push(self, samples: Floats) -> tuple[Floats, int]:
        """Return a signal in which window i starts at i × hop, and the number of whole windows."""
        signal = np.concatenate((self._held, samples))
        count = max((len(signal) - self._length) // self._hop + 1, 0)
        self._held = signal[count * self._hop :].copy()
        return signal, count
