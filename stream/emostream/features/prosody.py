"""Prosody: energy, zero crossings, pitch, formants and the rate of syllables."""

import math

import numpy as np

from emostream.arrays import RATE, Doubles, Floats
from emostream.compiled import kernel, part
from emostream.features.framing import Framer
from emostream.features.lanes import FLOATS, fill, load, total

WINDOW_SAMPLES = 640
"""Three periods of the lowest pitch."""
FRAME_SAMPLES, HOP_SAMPLES = 256, 128
"""Energy and zero crossings come from a frame of this length, in the middle of the window."""
COLUMNS = (
    "energy_db",
    "zero_crossings",
    "voicing",
    "f0",
    "f1",
    "f2",
    "f3",
    "syllable",
    "speech_rate",
)
LOW_F0_HZ, HIGH_F0_HZ = 75, 600
FORMANT_CEILING_HZ = 5500

_FFT_SAMPLES = 1024
_WINDOW = np.hanning(WINDOW_SAMPLES + 2)[1:-1].astype(np.float32)
_WINDOW_CORRELATION = np.correlate(_WINDOW, _WINDOW, "full")[WINDOW_SAMPLES - 1 :]
_VOICED = 0.45
_LOUDEST_DECAY = 10 ** (-0.2 * HOP_SAMPLES / RATE)  # 2 dB a second.
_OCTAVE_COST = 0.05
_POLES = 10
_BINS = FORMANT_CEILING_HZ * _FFT_SAMPLES // RATE
# Makhoul's selective prediction: the band up to the ceiling, tilted by 6 dB an octave, is taken as
# a whole spectrum. That spares resampling.
_ANGLES = np.arange(_BINS) * np.pi / _BINS
_TILT = np.abs(1 - np.exp(-np.pi * 50 / FORMANT_CEILING_HZ - 1j * _ANGLES)) ** 2
_COSINES = (np.cos(np.outer(np.arange(_POLES + 1), _ANGLES)) * _TILT).astype(np.float32)
_FIRST_ROOTS = 0.9 * np.exp(2j * np.pi * (np.arange(_POLES) + 0.4) / _POLES)
_SYLLABLE_DIP_DB = 3.0
_RATE_FRAMES = 2 * RATE // HOP_SAMPLES


def energy_db(frames: Floats) -> Floats:
    """Return each row's level about its mean, relative to full scale."""
    return np.asarray(10 * np.log10(np.maximum(frames.var(axis=1), 1e-12)))


def zero_crossings(frames: Floats) -> Floats:
    """Return how often each row crosses its mean, per sample."""
    above = frames > frames.mean(axis=1, keepdims=True)
    return np.asarray((above[:, 1:] != above[:, :-1]).mean(axis=1, dtype=np.float32))


class ProsodyStage:
    """Turns 16 kHz audio into a row of `COLUMNS` every 8 ms. What is absent, such as F0, is 0."""

    def __init__(self) -> None:
        self._framer = Framer(WINDOW_SAMPLES, HOP_SAMPLES)
        self._loudest = np.zeros(1)
        self._turn = np.array([np.nan, np.inf, 0, 0])
        self._recent = np.zeros(_RATE_FRAMES, np.float32)

    def push(self, samples: Floats) -> Floats:
        """Return the rows of the windows that these samples complete."""
        windows = self._framer.windows(samples)
        frames = windows[:, (WINDOW_SAMPLES - FRAME_SAMPLES) // 2 :][:, :FRAME_SAMPLES]
        tapered = (windows - windows.mean(axis=1, keepdims=True)) * _WINDOW
        powers = np.abs(np.fft.rfft(tapered, _FFT_SAMPLES)) ** 2
        levels, pitch = energy_db(frames), _pitch(np.fft.irfft(powers), self._loudest)
        syllables = _syllables(levels, pitch, self._turn)
        recent = np.concatenate((self._recent, syllables))
        self._recent, counts = recent[-_RATE_FRAMES:], np.cumsum(recent)
        rate = (counts[_RATE_FRAMES:] - counts[:-_RATE_FRAMES]) / 2
        columns = levels, zero_crossings(frames), pitch, _formants(powers), syllables, rate
        return np.column_stack(columns)


@kernel
def _pitch(correlations: np.ndarray, loudest: Doubles) -> Floats:
    """Return voicing and F0: the best peak of the autocorrelation over the window's (Boersma).

    What lies 30 dB below the recent `loudest` power is background, and has no pitch.
    """
    out = np.zeros((len(correlations), 2), np.float32)
    r = np.empty(RATE // LOW_F0_HZ + 2)
    for i in range(len(correlations)):
        loudest[0] = max(loudest[0] * _LOUDEST_DECAY, correlations[i, 0], 1e-9)
        if correlations[i, 0] < 1e-3 * loudest[0]:
            continue
        scale, best = _WINDOW_CORRELATION[0] / correlations[i, 0], -np.inf
        for lag in range(len(r)):
            r[lag] = correlations[i, lag] * scale / _WINDOW_CORRELATION[lag]
        for lag in range(RATE // HIGH_F0_HZ + 1, len(r) - 1):
            if r[lag - 1] < r[lag] >= r[lag + 1] and r[lag] > 0:
                slope = (r[lag + 1] - r[lag - 1]) / 2
                offset = slope / (2 * r[lag] - r[lag - 1] - r[lag + 1])
                height = r[lag] + slope * offset / 2
                height = min(height, 1 / height)
                strength = height - _OCTAVE_COST * math.log2(lag)
                if strength > best:
                    best, out[i, 0] = strength, height
                    out[i, 1] = RATE / (lag + offset) if height > _VOICED else 0
    return out


@kernel
def _formants(powers: Floats) -> Floats:
    """Return the three lowest resonances of a ten-pole fit to each power spectrum."""
    out = np.zeros((len(powers), 3), np.float32)
    r, roots = np.empty(_POLES + 1), np.empty(_POLES, np.complex128)
    for i in range(len(powers)):
        for lag in range(_POLES + 1):
            sums = fill(0.0)
            for k in range(0, _BINS, FLOATS):
                sums += load(powers, i * powers.shape[1] + k) * load(_COSINES, lag * _BINS + k)
            r[lag] = total(sums)
        if r[0] < 1e-12:
            continue
        _find_roots(_predictor(r), roots)
        below = 50.0
        for formant in range(3):
            lowest = FORMANT_CEILING_HZ - 50.0
            for root in roots:
                hz = math.atan2(root.imag, root.real) * FORMANT_CEILING_HZ / np.pi
                if below < hz < lowest:
                    lowest = out[i, formant] = hz
            below = lowest
    return out


@part
def _predictor(r: Doubles) -> Doubles:
    """Return the prediction polynomial by Levinson's recursion."""
    a, error = np.zeros(len(r)), r[0] * (1 + 1e-6)
    a[0] = 1
    for order in range(1, len(r)):
        reflection = 0.0
        for k in range(order):
            reflection -= a[k] * r[order - k] / error
        for k in range(order // 2 + 1):
            low, high = a[k], a[order - k]
            a[k], a[order - k] = low + reflection * high, high + reflection * low
        error *= 1 - reflection * reflection
    return a


@part
def _find_roots(polynomial: Doubles, roots: np.ndarray) -> None:
    """Durand and Kerner's iteration, always from the same start, so no frame affects the next."""
    for k in range(len(roots)):
        roots[k] = _FIRST_ROOTS[k]
    for _ in range(60):
        moved = 0.0
        for k in range(len(roots)):
            value, others = 1 + 0j, 1 + 0j
            for j in range(len(roots)):
                value = value * roots[k] + polynomial[j + 1]
                if j != k:
                    others *= roots[k] - roots[j]
            step = value * others.conjugate() * (1 / (others.real**2 + others.imag**2 + 1e-300))
            roots[k] -= step
            moved += step.real**2 + step.imag**2
        if moved < 1e-8:
            return


@kernel
def _syllables(levels_db: Floats, pitch: Floats, turn: Doubles) -> Floats:
    """Mark the frame at which a voiced peak of the smoothed level has risen and fallen by 3 dB.

    `turn` holds the smoothed level, its last extreme, whether it is rising, and whether that
    extreme was voiced.
    """
    marks = np.zeros(len(levels_db), np.float32)
    level, extreme, rising, voiced = turn[0], turn[1], turn[2] > 0, turn[3] > 0
    for i in range(len(levels_db)):
        level = levels_db[i] if math.isnan(level) else level + 0.3 * (levels_db[i] - level)
        turned = abs(level - extreme) > _SYLLABLE_DIP_DB and (level > extreme) != rising
        if turned:
            marks[i], rising = rising and voiced, not rising
        if (level > extreme) == rising:
            extreme, voiced = level, pitch[i, 1] > 0
    turn[0], turn[1], turn[2], turn[3] = level, extreme, rising, voiced
    return marks
