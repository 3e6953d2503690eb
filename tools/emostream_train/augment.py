"""Other voices, rooms, noise and channels for the same words."""

from collections.abc import Collection, Sequence
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy import signal

from emostream.arrays import RATE, Floats
from emostream.audio.resample import resample
from emostream_train import synthetic
from emostream_train.cache import Cache
from emostream_train.corpora import Corpora

TELEPHONE_RATE = 8000
_TELEPHONE_BAND = signal.butter(4, [300, 3400], "band", fs=RATE, output="sos")


def rms(samples: Floats) -> float:
    """Return the level, never zero."""
    return max(float(samples.std()), 1e-9)


def change_speed(samples: Floats, speed: float) -> Floats:
    """Play faster or slower; pitch and formants move too."""
    return resample(samples, round(RATE * speed))


def reverberate(samples: Floats, response: Floats) -> Floats:
    """Put the sound in a room, at the same level and time. The tail makes it longer."""
    direct = int(np.argmax(np.abs(response) > 0.3 * np.abs(response).max()))
    wet = signal.fftconvolve(samples, response)[direct:]
    return np.asarray(wet * (rms(samples) / rms(wet[: len(samples)])), np.float32)


def excerpt(noise: Floats, count: int, random: Generator) -> Floats:
    """Return `count` samples from a random point on, looping if need be."""
    return np.resize(np.roll(noise, -random.integers(len(noise))), count)


def add_noise(samples: Floats, noise: Floats, snr_db: float, speech_rms: float) -> Floats:
    """Mix in noise of the same length, `snr_db` below the speech."""
    return samples + noise * np.float32(speech_rms / rms(noise) * 10 ** (-snr_db / 20))


def telephone(samples: Floats) -> Floats:
    """Return the sound at 8 kHz, through a 300 to 3400 Hz line and 8-bit µ-law."""
    narrow = resample(signal.sosfilt(_TELEPHONE_BAND, samples), RATE, TELEPHONE_RATE)
    scale = 2 * max(float(np.abs(narrow).max()), 1e-9)
    code = np.round(np.log1p(255 * np.abs(narrow) / scale) / np.log(256) * 127) / 127
    return np.asarray(np.sign(narrow) * (256**code - 1) / 255 * scale, np.float32)


class Surroundings:
    """Recorded noises and rooms, and random uses of them. Without any, synthetic ones serve."""

    def __init__(self, noises: Sequence[Floats] = (), rooms: Sequence[Floats] = ()) -> None:
        self.noises, self.rooms = list(noises), list(rooms)

    @classmethod
    def recorded(cls, corpora: Corpora, cache: Cache, splits: Collection[str]) -> Self:
        """Load those of some splits."""
        # Short sounds are padded with digital silence, which would falsify their level.
        noises = [np.trim_zeros(_gated(cache.audio(p))) for p in corpora.files("noise", splits)]
        return cls(noises, [cache.audio(path) for path in corpora.files("rooms", splits)])

    def recorded_noise(self, count: int, random: Generator) -> Floats:
        """Return part of a random noise."""
        return excerpt(self.noises[random.integers(len(self.noises))], count, random)

    def noise(self, count: int, random: Generator) -> Floats:
        """Return a recorded noise at some speed, or a synthetic one."""
        if random.random() < 0.35 or not self.noises:
            return synthetic.sound(random, count)
        speed = random.integers(15, 27) / 20
        return change_speed(self.recorded_noise(int(count * speed) + 8, random), speed)[:count]

    def room(self, samples: Floats, random: Generator) -> Floats:
        """Return the sound in a random room, heard from near or far."""
        rooms = self.rooms or [synthetic.room(random)]
        wet = reverberate(samples, rooms[random.integers(len(rooms))])
        wet[: len(samples)] += samples * np.float32(max(random.uniform(-1.5, 1.5), 0))
        return wet


def microphone(samples: Floats, random: Generator) -> Floats:
    """Pass the sound through a random channel: a telephone, a narrow band, overload, or none."""
    kind = random.random()
    if kind < 0.17:
        return np.resize(resample(telephone(samples), TELEPHONE_RATE), len(samples))
    if kind < 0.37:
        band = [random.uniform(40, 350), random.uniform(3400, 7800)]
        sections = signal.butter(random.integers(1, 7), band, "band", fs=RATE, output="sos")
        return np.asarray(signal.sosfilt(sections, samples), np.float32)
    if kind < 0.43:
        limit = np.float32(random.uniform(0.15, 0.7) * np.abs(samples).max())
        return np.clip(samples, -limit, limit)
    return samples


def _gated(samples: Floats) -> Floats:
    return np.where(np.abs(samples) > 1e-5, samples, np.float32(0))
