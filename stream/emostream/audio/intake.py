"""From samples as callers have them to clean mono at 16 kHz."""

import math
import operator

import numpy as np
from numpy.typing import ArrayLike

from emostream.arrays import RATE, Doubles, Floats
from emostream.audio.resample import Resampler
from emostream.compiled import kernel
from emostream.errors import AudioError

MIN_RATE, MAX_RATE = 4_000, 384_000
MAX_CHANNELS = 64

_FULL_SCALE = {"i2": 2**15, "i4": 2**31}
_LOUDEST_FLOAT = 256
_POLARITY_SAMPLES = 256
_POLARITY_MEMORY = 0.98
_OFFSET_WEIGHT = 2 * math.pi * 5 / RATE


def as_frames(samples: ArrayLike) -> Floats:
    """Return a copy as (n, channels) floats of full scale 1, with zeros for what is not finite."""
    given = np.asarray(samples)
    full_scale = _FULL_SCALE.get(given.dtype.str[1:])
    if not full_scale and given.dtype.kind != "f":
        found = "bytes; use numpy.frombuffer" if isinstance(samples, bytes) else given.dtype
        raise AudioError(f"samples must be int16, int32 or float, not {found}")
    if given.ndim not in (1, 2) or (given.ndim == 2 and not 1 <= given.shape[1] <= MAX_CHANNELS):
        raise AudioError(
            f"samples must have the shape (n,) or (n, channels), with at most {MAX_CHANNELS}"
            f" channels, not {given.shape}; if the channels come first, transpose the array"
        )
    frames = np.array(given[:, None] if given.ndim == 1 else given, np.float32, order="C")
    if full_scale:
        frames *= np.float32(1 / full_scale)
    elif (peak := _clean(frames.ravel())) > _LOUDEST_FLOAT:
        raise AudioError(
            f"float samples must lie within -1 to 1, but these reach {peak:.0f};"
            " if they are on the int16 scale, divide them by 32768"
        )
    return frames


@kernel
def _clean(samples: Floats) -> float:
    """Zero what is not finite. Return the peak if it is beyond reason, or else 0."""
    wild = 0
    for i in range(len(samples)):
        wild += not abs(samples[i]) <= np.float32(_LOUDEST_FLOAT)
    peak = 0.0
    for i in range(len(samples) if wild else 0):
        if not math.isfinite(samples[i]):
            samples[i] = 0
        peak = max(peak, abs(samples[i]))
    return peak


def check_count(count: int) -> int:
    """Return a number of lost samples as a plain integer."""
    if count < 0:
        raise AudioError(f"a number of lost samples cannot be negative, as {count} is")
    return operator.index(count)


def check_rate(sample_rate: float) -> int:
    """Return a rate that can be used."""
    if not MIN_RATE <= sample_rate <= MAX_RATE or sample_rate != int(sample_rate):
        raise AudioError(
            f"the sample rate must be a whole number from {MIN_RATE} to {MAX_RATE} Hz,"
            f" not {sample_rate}"
        )
    return int(sample_rate)


class Intake:
    """Mixes the channels down and resamples."""

    def __init__(self, sample_rate: int) -> None:
        self._resampler = Resampler(check_rate(sample_rate))
        self._polarity: Doubles | None = None
        self._count = 0

    def push(self, frames: Floats) -> Floats:
        """Take what `as_frames` returns."""
        if not len(frames):
            return frames.ravel()
        channels = frames.shape[1]
        if self._polarity is None:
            self._polarity = np.vstack([np.ones(channels), np.zeros((3, channels)), frames[[0, 0]]])
        if channels != (expected := self._polarity.shape[1]):
            raise AudioError(
                f"this stream has {expected} channels, but these samples have {channels}"
            )
        mono = frames.ravel() if channels == 1 else _mix(frames, self._polarity, self._count)
        self._count += len(frames)
        return self._resampler.push(mono)

    def flush(self) -> Floats:
        """Return the last samples."""
        return self._resampler.flush()


@kernel
def _mix(frames: Floats, polarity: Doubles, count: int) -> Floats:
    """Average the channels, turning over any that mirrors the loudest: it would cancel the voice.

    Channels are compared by their changes from sample to sample, in which an offset has no part.
    Each is taken relative to its first sample, so that turning over an offset makes no thump.
    """
    signs, energies, products = polarity[0], polarity[1], polarity[2]
    settled, previous, first = polarity[3], polarity[4], polarity[5]
    channels = frames.shape[1]
    mono = np.zeros(len(frames), np.float32)
    start = 0
    while start < len(frames):
        end = min(len(frames), start + _POLARITY_SAMPLES - (count + start) % _POLARITY_SAMPLES)
        loudest = np.argmax(settled)
        for c in range(channels):
            weight, energy, product = np.float32(signs[c] / channels), energies[c], products[c]
            own, other = previous[c], previous[loudest]
            for i in range(start, end):
                sample, reference = frames[np.uint64(i), c], frames[np.uint64(i), loudest]
                mono[np.uint64(i)] += (sample - first[c]) * weight
                energy += (sample - own) ** 2
                product += (sample - own) * (reference - other) * signs[loudest]
                own, other = sample, reference
            energies[c], products[c] = energy, product
        for c in range(channels):
            previous[c] = frames[end - 1, c]
        if (count + end) % _POLARITY_SAMPLES == 0:
            for c in range(channels):
                if signs[c] * products[c] < -0.7 * math.sqrt(energies[c] * energies[loudest]):
                    signs[c] = -signs[c]
            for c in range(channels):
                settled[c] = energies[c] = energies[c] * _POLARITY_MEMORY + 1e-30
                products[c] = products[c] * _POLARITY_MEMORY + 1e-30
        start = end
    return mono


class OffsetRemover:
    """A high-pass filter at 5 Hz that starts from the first sample, so an offset makes no thump."""

    def __init__(self) -> None:
        self._offset = math.nan

    def push(self, samples: Floats) -> Floats:
        """Return the samples without their offset."""
        out = np.array(samples)
        self._offset = _remove_offset(out, self._offset)
        return out


@kernel
def _remove_offset(samples: Floats, offset: float) -> float:
    if len(samples) and math.isnan(offset):
        offset = samples[0]
    for i in range(len(samples)):
        # The tiny term keeps digital silence from decaying into slow denormal numbers.
        offset = offset * (1 - _OFFSET_WEIGHT) + (samples[i] * _OFFSET_WEIGHT + 1e-18)
        samples[i] -= offset
    return offset
