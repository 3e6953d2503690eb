"""The utterances in labelled clips, as the recognizer would cut them, and their features."""

import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from emostream.arrays import Floats, Ints
from emostream.audio.files import read_mono
from emostream.audio.intake import OffsetRemover
from emostream.errors import AudioError, DataError
from emostream.features.steps import SETTINGS, STEP_SAMPLES, StepStage
from emostream.recognition.speech import find_utterances, shipped_detector
from emostream_train.cache import Arrays, Cache, file_key
from emostream_train.corpora import Clip
from emostream_train.datasets import listed
from emostream_train.progress import counted

log = logging.getLogger(__name__)

MAX_CLIP_SECONDS = 3600
_SHORTEST_STEPS = 6


class Segment(NamedTuple):
    """Some samples of a clip; with no `end`, all."""

    clip: Clip
    start: int = 0
    end: int | None = None

    @property
    def key(self) -> str:
        """Names its present content."""
        return f"{file_key(self.clip.path)} {self.start} {self.end}"


class Reader:
    """Computes features of segments, and caches them. It keeps no audio on disk."""

    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self._last: tuple[Clip, Floats] | None = None

    def samples(self, segment: Segment) -> Floats:
        """Return a segment at 16 kHz. Segments of one clip in a row share one decoding."""
        if self._last is None or self._last[0] != segment.clip:
            blocks, count = [], 0
            for block in read_mono(segment.clip.path):
                blocks.append(block)
                if (count := count + len(block)) > MAX_CLIP_SECONDS * SETTINGS["rate"]:
                    raise AudioError(f"{segment.clip.path}: longer than an hour")
            self._last = segment.clip, OffsetRemover().push(np.hstack(blocks))
        return self._last[1][segment.start : segment.end]

    def features(
        self, segments: Sequence[Segment], name: str, compute: Callable[[Floats], np.ndarray]
    ) -> list[np.ndarray]:
        """Return `compute` of each segment. `name` must tell it from any other computation."""
        return [self._cached(s, name, compute) for s in counted(segments, name.partition(":")[0])]

    def _cached(
        self, segment: Segment, name: str, compute: Callable[[Floats], np.ndarray]
    ) -> np.ndarray:
        def fresh() -> Arrays:
            return {"values": compute(self.samples(segment))}

        return self.cache.get("features", f"{name} {segment.key}", fresh)["values"]

    def spans(self, clip: Clip) -> Ints:
        """Return the first sample and the end of each utterance."""
        return self._cached(Segment(clip), f"utterances: {shipped_detector().digest}", _spans)

    def utterances(self, clips: Sequence[Clip]) -> list[Segment]:
        """Return every clip's utterances, or name all the files that cannot be read."""
        found, silent, errors = [], [], []
        for clip in counted(clips, "finding speech"):
            try:
                spans = self.spans(clip).tolist()
            except AudioError as error:
                errors.append(error)
                continue
            found += [Segment(clip, start, end) for start, end in spans]
            silent += [clip.path] * (not spans)
        if errors:
            raise DataError(f"{len(errors)} recordings cannot be read: {listed(errors)}")
        if silent:
            log.warning("left out, since no speech was found in them: %s", listed(silent))
        return found


def _spans(samples: Floats) -> Ints:
    stage, block = StepStage(), 100 * STEP_SAMPLES
    blocks = np.split(samples, range(block, len(samples), block))
    found = find_utterances(np.concatenate(list(map(stage.push, blocks))))
    spans = [(start, end) for start, end, _ in found if end - start >= _SHORTEST_STEPS]
    return np.array(spans, np.int64).reshape(-1, 2) * STEP_SAMPLES


def truth(segments: Sequence[Segment], labels: Sequence[str]) -> Ints:
    """Return the number of each segment's label."""
    return np.array([labels.index(segment.clip.emotion) for segment in segments], np.int64)
