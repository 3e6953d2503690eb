"""Streaming sample-rate conversion."""

from typing import Any

import av
import numpy as np

from emostream.arrays import RATE, Floats


class Resampler:
    """Converts mono audio. Holds back 1 to 2 ms; any cutting gives the same samples."""

    def __init__(self, from_rate: int, to_rate: int = RATE) -> None:
        self._from_rate = from_rate
        self._converter = None if from_rate == to_rate else av.AudioResampler(rate=to_rate)

    def push(self, samples: Floats) -> Floats:
        """Take contiguous samples and return those that are now complete."""
        if self._converter is None or not len(samples):
            return samples
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate = self._from_rate
        return _join(self._converter.resample(frame))

    def flush(self) -> Floats:
        """Return the samples held back."""
        return _join(self._converter.resample(None) if self._converter else [])


def frame_samples(frame: av.AudioFrame) -> Floats:
    """Return a view of a frame's interleaved floats, at a fraction of the cost of `to_ndarray`."""
    plane: Any = frame.planes[0]
    return np.frombuffer(plane, np.float32, frame.samples * frame.layout.nb_channels)


def _join(frames: list[av.AudioFrame]) -> Floats:
    return np.concatenate(list(map(frame_samples, frames))) if frames else np.empty(0, np.float32)


def resample(samples: Floats, from_rate: int, to_rate: int = RATE) -> Floats:
    """Convert a whole mono recording."""
    resampler = Resampler(from_rate, to_rate)
    head = resampler.push(np.ascontiguousarray(samples, np.float32))
    return np.concatenate([head, resampler.flush()])
