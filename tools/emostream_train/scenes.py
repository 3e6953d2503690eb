"""Scenes for the speech detector: people talking on and off, or nobody, amid noise."""

from collections.abc import Collection

import numpy as np
from numpy.random import Generator

from emostream.arrays import HOP_SAMPLES, RATE, Floats
from emostream.features.steps import FRAMES_PER_STEP, STEP_SAMPLES, StepStage
from emostream_train import augment, synthetic
from emostream_train.cache import Arrays, Cache
from emostream_train.corpora import Corpora
from emostream_train.raising import brightened, raised
from emostream_train.reference import speech_frames

SCENE_STEPS = 150
_COUNT = SCENE_STEPS * STEP_SAMPLES


class Scenes:
    """Draws only on data whose terms allow commercial use, so that every model can share it."""

    def __init__(self, corpora: Corpora, cache: Cache, splits: Collection[str]) -> None:
        self._cache, self._key = cache, f"{corpora.root.resolve()} {sorted(splits)}"
        self.acted, self.read = corpora.clips(splits, ["crema-d"]), corpora.passages(splits)
        self._around = augment.Surroundings.recorded(corpora, cache, splits)

    def get(self, number: int) -> Arrays:
        """Return a scene's feature `rows`, and the share of each step that is `speech`."""
        return self._cache.get("scenes", f"{self._key} {number}", lambda: self._make(number))

    def _make(self, number: int) -> Arrays:
        random = np.random.default_rng(number)
        samples, marks = np.zeros(_COUNT, np.float32), np.zeros(_COUNT // HOP_SAMPLES, np.float32)
        talking = random.random() < 0.6
        if talking:
            self._talk(samples, marks, random)
        for _ in range(random.integers(0, 2) if talking else random.integers(1, 3)):
            start = random.integers(_COUNT // 2) if random.random() < 0.4 else 0
            end = random.integers(start + RATE // 4, _COUNT) if random.random() < 0.4 else _COUNT
            noise = self._around.noise(int(end - start), random)
            samples[start:end] = augment.add_noise(
                samples[start:end], noise, random.uniform(0, 25), 1
            )
        if random.random() < 0.3:
            samples = self._around.room(samples, random)[:_COUNT]
        if random.random() < 0.7:
            floor = synthetic.sound(random, _COUNT, (synthetic.hiss,))
            samples = augment.add_noise(samples, floor, random.uniform(8, 65), 1)
        samples = augment.microphone(samples, random) * np.float32(10 ** random.uniform(-3.5, -1))
        if random.random() < 0.5:
            samples = np.ldexp(np.round(np.ldexp(samples, 15)), -15)
        speech = marks.reshape(-1, FRAMES_PER_STEP).mean(axis=1)
        return {"rows": StepStage().push(samples).astype(np.float16), "speech": speech}

    def _talk(self, samples: Floats, marks: Floats, random: Generator) -> None:
        """Add utterances at about unit level, and mark them."""
        frame = 0 if random.random() < 0.4 else random.integers(300)
        shouting = random.random() < 0.35
        while frame < len(marks) - 30:
            clips = self.acted if random.random() < 0.6 else self.read
            voice = self._cache.audio(clips[random.integers(len(clips))].path)
            voice = augment.change_speed(voice, random.integers(16, 30) / 20)
            speech = speech_frames(voice)
            if not speech.any():
                continue
            first = int(np.argmax(speech)) if random.random() < 0.4 else 0
            if clips is self.read:
                first = int(random.integers(max(len(speech) - 200, 1)))
            count = min(len(speech) - first, random.integers(150, 600), len(marks) - frame)
            part = voice[first * HOP_SAMPLES : (first + count) * HOP_SAMPLES]
            spoken = speech[first : first + count]
            if not spoken.any():
                continue
            part = raised(part, random) if shouting and random.random() < 0.8 else part
            part = brightened(part, random) if random.random() < 0.3 + 0.4 * shouting else part
            level = augment.rms(part.reshape(-1, HOP_SAMPLES)[spoken])
            gain = np.float32(10 ** (random.uniform(-6 if frame < 100 else -18, 6) / 20) / level)
            samples[frame * HOP_SAMPLES : (frame + count) * HOP_SAMPLES] = part * gain
            marks[frame : frame + count] = spoken
            frame += count + random.integers(200)
