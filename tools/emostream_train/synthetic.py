"""Made-up sounds that are not speech: hiss, hum, tones, music and knocks."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator
from scipy import fft, signal

from emostream.arrays import RATE, Doubles, Floats

_TELEPHONE_HZ = [(350, 440), (440, 480), (480, 620), (425,), (400, 450), (1100,), (2100,)]
_KEYPAD_HZ = [(low, high) for low in (697, 770, 852, 941) for high in (1209, 1336, 1477)]


def _partials(hz: Doubles, amplitudes: Doubles) -> Doubles:
    """Return harmonics of a fundamental that may glide."""
    phase = (2 * np.pi * (np.cumsum(hz) / RATE % 1)).astype(np.float32)
    audible = enumerate(amplitudes[: max(int(RATE / 2 / hz.max()), 1)], 1)
    return np.asarray(sum(np.float32(a) * np.sin(k * phase) for k, a in audible), np.float64)


def hiss(random: Generator, count: int) -> Doubles:
    """Steady noise, from blue to brown, with broad bumps in its spectrum."""
    size = fft.next_fast_len(count, real=True)
    octaves = np.log2(np.maximum(fft.rfftfreq(size, 1 / RATE), 20) / 20)
    bumps_db = np.interp(octaves, np.arange(10), random.normal(0, random.uniform(0, 7), 10))
    shape = 10 ** ((random.uniform(-7, 2) * octaves + bumps_db) / 20)
    return np.asarray(fft.irfft(fft.rfft(random.normal(size=size)) * shape, size)[:count])


def hum(random: Generator, count: int) -> Doubles:
    """Mains or a motor."""
    hz = random.choice([50, 60, 100, 120, random.uniform(30, 400)])
    harmonics = np.arange(1, random.integers(2, 30))
    amplitudes = random.uniform(0.1, 1, len(harmonics)) / harmonics ** random.uniform(0, 2)
    return _partials(np.full(count, hz), amplitudes)


def tones(random: Generator, count: int) -> Doubles:
    """Dial, ring and busy tones, key presses, or beeps."""
    kinds: list[Sequence[Sequence[float]]] = [
        [_TELEPHONE_HZ[random.integers(len(_TELEPHONE_HZ))]],
        _KEYPAD_HZ,
        [(hz,) for hz in random.uniform(150, 4000, random.integers(1, 4))],
    ]
    choices = kinds[random.integers(3)]
    on, off = (RATE * np.exp(random.uniform([-2.8, -3], [1.8, 0.7]))).astype(int)
    out = np.zeros(count)
    for start in range(0, count, on + off):
        seconds = np.arange(min(on, count - start)) / RATE
        for hz in choices[int(random.integers(len(choices)))]:
            out[start : start + on] += np.sin(2 * np.pi * hz * seconds)
    return out


def siren(random: Generator, count: int) -> Doubles:
    """A gliding tone."""
    glide = np.sin(2 * np.pi * random.uniform(0.1, 4) * np.arange(count) / RATE)
    hz = random.uniform(400, 1800) * 2 ** (random.uniform(0.05, 0.7) * glide)
    return _partials(hz, random.uniform(0, 0.7) ** np.arange(5.0))


def music(random: Generator, count: int) -> Doubles:
    """Up to three voices of struck or held notes."""
    out, beat = np.zeros(count), int(random.uniform(0.12, 0.7) * RATE)
    for _ in range(random.integers(1, 4)):
        timbre = random.uniform(0.2, 1, 10) / np.arange(1, 11) ** random.uniform(0.5, 2)
        root, decay, vibrato = (
            random.uniform(80, 600),
            random.uniform(0, 7),
            random.uniform(0, 0.01),
        )
        for start in range(0, count, beat):
            seconds = np.arange(min(beat * int(random.integers(1, 3)), count - start)) / RATE
            hz = root * 2 ** (random.integers(13) / 12) * (1 + vibrato * np.sin(35 * seconds))
            envelope = np.exp(-decay * seconds) * np.minimum(seconds, seconds[::-1]).clip(0, 0.01)
            out[start : start + len(seconds)] += _partials(hz, timbre) * envelope
    return out


def knocks(random: Generator, count: int) -> Doubles:
    """Typing, steps, doors or rustling: noise in decaying bursts."""
    hits = np.zeros(count)
    at = random.integers(0, count, 1 + int(count / RATE * np.exp(random.uniform(-1, 2.5))))
    hits[at] = random.uniform(0.2, 1, len(at))
    pole = np.exp(-1 / (RATE * np.exp(random.uniform(-6, -1.3))))
    return np.asarray(hiss(random, count) * signal.lfilter([1], [1, -pole], hits))


Maker = Callable[[Generator, int], Doubles]
STEADY: tuple[Maker, ...] = (hiss, hum, tones)
_ALL: tuple[Maker, ...] = (*STEADY, hiss, siren, music, music, knocks, knocks)


def sound(random: Generator, count: int, makers: tuple[Maker, ...] = _ALL) -> Floats:
    """Return one of the sounds, with an RMS of 1."""
    samples = makers[random.integers(len(makers))](random, count)
    return np.asarray(samples / max(samples.std(), 1e-12), np.float32)


def room(random: Generator) -> Floats:
    """Return an impulse response: the direct sound, and noise that dies away in 0.15 to 0.7 s."""
    count = int(random.uniform(0.15, 0.7) * RATE)
    response = random.normal(0, random.uniform(0.01, 0.08), count) * np.geomspace(1, 1e-3, count)
    response[0] = 1
    return np.asarray(response, np.float32)
