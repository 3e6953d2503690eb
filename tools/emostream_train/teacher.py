"""What the pretrained encoder hears in each clean clip."""

from functools import cached_property

import numpy as np

from emostream.recognition.whisper import WhisperEncoder
from emostream_train.cache import Arrays, Cache, file_key
from emostream_train.corpora import Clip
from emostream_train.reference import speech_span
from emostream_train.takes import clip_audio

ENCODER = "openai/whisper-small"
LAYERS = (4, 6, 7, 8, 9, 10, 12)
FRAME_LAYER = 8


class Teacher:
    """The encoder behind a cache; it loads only when a clip is new."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    @cached_property
    def encoder(self) -> WhisperEncoder:
        """Whisper-small."""
        return WhisperEncoder(ENCODER, LAYERS)

    def hear(self, clip: Clip) -> Arrays:
        """Return each layer's `mean`, and one layer's `frames`, 40 ms each, from `start`."""

        def compute() -> Arrays:
            samples = clip_audio(clip, self._cache)
            start, end = speech_span(samples)
            states = self.encoder(samples[start:end])
            frames = states[LAYERS.index(FRAME_LAYER)]
            pairs = frames[: len(frames) // 2 * 2].reshape(-1, 2, frames.shape[1])
            return {
                "start": np.array(start),
                "mean": states.mean(axis=1),
                "frames": pairs.mean(axis=1).astype(np.float16),
            }

        key = f"{ENCODER} {LAYERS} {file_key(clip.path)} {clip.piece}"
        return self._cache.get("teacher", key, compute)
