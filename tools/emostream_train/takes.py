"""Takes: the features of a clip, clean or as some other voice in some other place."""

import zlib

import numpy as np

from emostream.arrays import RATE, Floats
from emostream.features.steps import StepStage
from emostream_train import augment, synthetic
from emostream_train.cache import Arrays, Cache, file_key
from emostream_train.corpora import Clip
from emostream_train.reference import speech_span

PIECE_SAMPLES = 3 * RATE
"""Read speech is cut into pieces of this length, near that of an acted clip."""

_MARGIN_SAMPLES = RATE // 8


def clip_audio(clip: Clip, cache: Cache) -> Floats:
    """Return the clip's samples at 16 kHz."""
    samples = cache.audio(clip.path)
    if clip.piece is None:
        return samples
    return samples[clip.piece * PIECE_SAMPLES : (clip.piece + 1) * PIECE_SAMPLES]


def take(clip: Clip, number: int, cache: Cache, around: augment.Surroundings) -> Arrays:
    """Return feature `rows` that begin at the clip's sample `start`, played at `speed`.

    Take 0 is clean. The others are random, but always the same for a clip and a number.
    """

    def make() -> Arrays:
        whole = clip_audio(clip, cache)
        first, end = speech_span(whole)
        start = max(first - _MARGIN_SAMPLES, 0)
        samples, speed = whole[start : end + _MARGIN_SAMPLES], 1.0
        if number:
            random = np.random.default_rng([zlib.crc32(clip.path.name.encode()), number])
            samples, speed = disturb(samples, around, random)
        rows = StepStage().push(samples).astype(np.float16)
        return {"rows": rows, "start": np.array(start), "speed": np.array(speed)}

    return cache.get("takes", f"{file_key(clip.path)} {clip.piece} {number}", make)


def disturb(
    samples: Floats, around: augment.Surroundings, random: np.random.Generator
) -> tuple[Floats, float]:
    """Return the sound in some other voice, place and channel, and its speed."""
    speed = random.integers(35, 46) / 40
    samples = augment.change_speed(samples, speed)
    level = augment.rms(samples)
    if random.random() < 0.4:
        samples = around.room(samples, random)[: len(samples) + _MARGIN_SAMPLES]
    if random.random() < 0.4:
        noise = around.noise(len(samples), random)
        samples = augment.add_noise(samples, noise, random.uniform(4, 24), level)
    if random.random() < 0.4:
        floor = synthetic.sound(random, len(samples), (synthetic.hiss,))
        samples = augment.add_noise(samples, floor, random.uniform(15, 45), level)
    return augment.microphone(samples, random), speed
