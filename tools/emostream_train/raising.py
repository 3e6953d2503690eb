"""Shouting, made from ordinary speech.

The open corpora have few high, bright voices, and the noises have crying babies. Without these
examples the speech detector takes a shouting woman for one of those.
"""

import numpy as np
from numpy.random import Generator
from scipy import ndimage, signal

from emostream.arrays import RATE, Floats
from emostream.features import prosody

_ENVELOPE_BINS = 9
_FEWEST_VOICED = 10


def raised(samples: Floats, random: Generator) -> Floats:
    """Return the same words at a pitch of 240 to 560 Hz: a buzz, under their spectral envelope."""
    padded = np.pad(samples, prosody.WINDOW_SAMPLES // 2)
    f0 = prosody.ProsodyStage().push(padded)[:, prosody.COLUMNS.index("f0")]
    voiced = np.flatnonzero(f0)
    if len(voiced) < _FEWEST_VOICED:
        return samples
    tune = ndimage.median_filter(np.log(f0[voiced]), 9)
    tune = np.clip((tune - np.median(tune)) * random.uniform(0.6, 1.4), -0.6, 0.4)
    tune = ndimage.uniform_filter1d(np.interp(np.arange(len(f0)), voiced, tune), 5)
    at = np.arange(len(samples)) / prosody.HOP_SAMPLES
    hz = random.uniform(240, 560) * np.exp(np.interp(at, np.arange(len(f0)), tune))
    phase, harmonics = np.cumsum(hz) * (np.pi / RATE) % np.pi + 1e-6, 7900 // hz
    buzz = (np.sin((2 * harmonics + 1) * phase) / np.sin(phase) - 1) / np.sqrt(2 * harmonics)
    buzz += random.normal(0, random.uniform(0.03, 0.3), len(buzz))

    transform = signal.ShortTimeFFT(signal.windows.hann(512, sym=False), prosody.HOP_SAMPLES, RATE)
    own, source = transform.stft(samples), transform.stft(buzz)
    power = ndimage.uniform_filter1d(np.abs(own) ** 2, _ENVELOPE_BINS, axis=0).clip(0)
    shaped = source * np.sqrt(power / np.mean(np.abs(source) ** 2))
    voicing = ndimage.maximum_filter1d(f0 > 0, 3)
    share = np.interp(np.arange(own.shape[1]) + transform.p_min, np.arange(len(f0)), voicing)
    return np.asarray(transform.istft(own + share * (shaped - own), k1=len(samples)), np.float32)


def brightened(samples: Floats, random: Generator) -> Floats:
    """Tilt the spectrum upwards, as effort and a close microphone do."""
    for _ in range(random.integers(1, 3)):
        samples = signal.lfilter([1, -random.uniform(0.3, 0.95)], 1, samples).astype(np.float32)
    return samples
