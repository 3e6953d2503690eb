"""A decoder's frames: their place in time, and their samples."""

from collections.abc import Iterator

import av

from emostream.arrays import Floats
from emostream.audio.resample import frame_samples

_SMALLEST_HOLE_SECONDS, _UNSTATED_HOLE_SECONDS, _LONGEST_HOLE_SECONDS = 0.1, 10, 3600


class Clock:
    """Follows the timestamps: a video's sound may begin late, and a call's may pause."""

    def __init__(self, container: av.container.InputContainer) -> None:
        self.seconds = (container.start_time or 0) / av.time_base
        # A jump beyond the stated end, or a long one where none is stated, only restarts the clock.
        self._end = self.seconds + (container.duration or 0) / av.time_base

    def hole_before(self, frame: av.AudioFrame) -> float:
        """Take the next frame, and return the seconds that are missing before it."""
        hole = 0 if frame.time is None else frame.time - self.seconds
        hole *= abs(hole) > _SMALLEST_HOLE_SECONDS
        self.seconds += hole + frame.samples / frame.sample_rate
        within = self.seconds <= self._end + 1 or hole <= _UNSTATED_HOLE_SECONDS
        return hole if within and 0 < hole <= _LONGEST_HOLE_SECONDS else 0


class Converter:
    """Makes floats of one rate and layout, also of joined files in which those change."""

    def __init__(self, layout: av.AudioLayout, rate: int) -> None:
        self._layout, self._rate = layout, rate
        self._form: tuple[str, int, int] | None = None
        self._resampler = av.AudioResampler()

    def convert(self, frame: av.AudioFrame) -> Iterator[Floats]:
        """Yield (n, channels)."""
        form = frame.format.name, frame.layout.nb_channels, frame.sample_rate
        if form != self._form:
            yield from self.flush()
            self._form, self._resampler = form, av.AudioResampler("flt", self._layout, self._rate)
        frame.pts = None
        yield from map(self._samples, self._resampler.resample(frame))

    def flush(self) -> Iterator[Floats]:
        """Return what was held back."""
        return map(self._samples, self._resampler.resample(None))

    def _samples(self, frame: av.AudioFrame) -> Floats:
        return frame_samples(frame).reshape(frame.samples, -1)
