"""Unbroken 16 kHz audio through the features, the speech detector and the emotion network."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from emostream.arrays import Doubles, Floats
from emostream.audio.intake import OffsetRemover
from emostream.compiled import kernel
from emostream.features.lanes import FLOATS, fill, load, total
from emostream.features.levels import Levels
from emostream.features.steps import STEP_SAMPLES, WIDTH, StepStage
from emostream.recognition.model import Model
from emostream.recognition.speech import LOOK_BACK_STEPS, Detector, Segmenter, Span

_KEPT_STEPS = 2 * LOOK_BACK_STEPS
_SILENCE_DB = -120


class Heard(NamedTuple):
    """A finished utterance: its steps, its final logits and its audio."""

    start: int
    end: int
    logits: Floats
    samples: Floats


class Stretch(NamedTuple):
    """Consecutive steps that lie in one utterance, or in none."""

    first: int
    levels_db: list[float]
    logits: Floats | None
    """A row for each step, or None without speech."""
    heard: Heard | None
    """The utterance, if it ends with these steps."""


class _OpenUtterance:
    """The emotion network's state, which begins afresh with each utterance."""

    def __init__(self, model: Model, start: int) -> None:
        self.start = self.end = start
        self.latest = np.zeros((1, len(model.info.labels)), np.float32)
        self.audio: list[Floats] = []
        self._model, self._levels, self._state = model, Levels(), model.fresh_state()

    def extend(self, rows: Floats, audio: Floats) -> Floats:
        """Return the logits up to the old end, and then up to each new row."""
        if not len(rows):
            return self.latest
        logits, self._state = self._model.run(*self._levels.push(rows), self._state)
        logits = np.concatenate((self.latest, logits))
        self.latest, self.end = logits[-1:], self.end + len(rows)
        self.audio.append(audio)
        return logits

    def heard(self) -> Heard:
        return Heard(self.start, self.end, self.latest[0], np.concatenate(self.audio).ravel())


class Tracker:
    """The emotion network runs only on speech; in a pause its last answer stands."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._offset, self._stage = OffsetRemover(), StepStage()
        self._detector, self._segmenter = Detector(), Segmenter()
        self._open: _OpenUtterance | None = None
        self._waiting = np.empty(0, np.float32)
        self.steps = 0
        # The newest steps, which an utterance may yet claim.
        self._rows = np.empty((0, WIDTH), np.float32)
        self._audio = np.empty((0, STEP_SAMPLES), np.float32)

    def push(self, samples: Floats) -> Iterator[Stretch]:
        """Yield the steps that these samples complete."""
        self._waiting = np.concatenate((self._waiting, samples))
        whole = len(self._waiting) // STEP_SAMPLES * STEP_SAMPLES
        if not whole:
            return
        audio, self._waiting = self._offset.push(self._waiting[:whole]), self._waiting[whole:]
        rows, steps = self._stage.push(audio), audio.reshape(-1, STEP_SAMPLES)
        self._rows = np.concatenate((self._rows[-_KEPT_STEPS:], rows))
        self._audio = np.concatenate((self._audio[-_KEPT_STEPS:], steps))
        first, levels_db = self.steps, _levels_db(steps).tolist()
        self.steps += len(rows)

        spans = map(self._segmenter.step, self._detector.push(rows))
        for start, group in itertools.groupby(spans, lambda span: span and span.start):
            run = list(group)
            levels, levels_db = levels_db[: len(run)], levels_db[len(run) :]
            if start is None:
                yield Stretch(first, levels, None, None)
            else:
                yield Stretch(first, levels, *self._follow([span for span in run if span]))
            first += len(run)

    def flush(self) -> Heard | None:
        """End the open utterance, if there is one."""
        span = self._segmenter.close()
        return self._follow([span])[1] if span else None

    def _follow(self, spans: list[Span]) -> tuple[Floats, Heard | None]:
        last = spans[-1]
        utterance = self._open or _OpenUtterance(self._model, last.start)
        old_end, oldest = utterance.end, self.steps - len(self._rows)
        new = slice(old_end - oldest, last.end - oldest)
        logits = utterance.extend(self._rows[new], self._audio[new])
        self._open = None if last.closed else utterance
        heard = utterance.heard() if last.closed else None
        return logits.take([span.end - old_end for span in spans], axis=0), heard


@kernel
def _levels_db(steps: Floats) -> Doubles:
    levels = np.empty(len(steps))
    for step in range(len(steps)):
        squares = fill(0.0)
        for i in range(step * STEP_SAMPLES, (step + 1) * STEP_SAMPLES, FLOATS):
            squares += load(steps, i) * load(steps, i)
        power = max(total(squares) / STEP_SAMPLES, 10 ** (_SILENCE_DB / 10))
        levels[step] = round(100 * math.log10(power)) / 10
    return levels
