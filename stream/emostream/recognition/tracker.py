"""Unbroken 16 kHz audio through the features, the speech detector and the emotion network."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from emostream.arrays import Doubles, Floats
from emostream.audio.intake import OffsetRemover
from emostream.compiled import kernel
from emostream.features.lanes import FLOATS, fill, load, total
from emostream.features.steps import STEP_SAMPLES, WIDTH, fresh_state, step_rows
from emostream.recognition.hearing import Heard, Hearing
from emostream.recognition.model import Model
from emostream.recognition.speech import LOOK_BACK_STEPS, Detector, Segmenter, Span
from emostream.recognition.together import Job

_KEPT_STEPS = 2 * LOOK_BACK_STEPS
_SILENCE_DB = -120


class Stretch(NamedTuple):
    """Consecutive steps that lie in one utterance, or in none."""

    first: int
    levels_db: list[float]
    speech: bool
    logits: Floats | None
    """A row for each step of speech, if the model streams."""
    heard: Heard | None
    """The utterance, if it ends with these steps."""


class Tracker:
    """The emotion network runs only on speech; in a pause its last answer stands."""

    def __init__(self, model: Model, keeps_audio: bool) -> None:
        self._model, self._keeps_audio = model, keeps_audio
        self._offset, self._features = OffsetRemover(), fresh_state()
        self._detector, self._segmenter = Detector(), Segmenter()
        self._open: Hearing | None = None
        self._waiting = np.empty(0, np.float32)
        self.steps = 0
        # The newest steps, which an utterance may yet claim.
        self._rows = np.empty((0, WIDTH), np.float32)
        self._audio = np.empty((0, STEP_SAMPLES), np.float32)

    def push(self, samples: Floats) -> Job[list[Stretch]]:
        """Return the steps that these samples complete."""
        if len(self._waiting):
            samples = np.concatenate((self._waiting, samples))
        whole = len(samples) // STEP_SAMPLES * STEP_SAMPLES
        self._waiting = samples[whole:]
        if not whole:
            return []
        audio = self._offset.push(samples[:whole])
        rows = yield step_rows, whole, (self._features, audio)
        steps = audio.reshape(-1, STEP_SAMPLES)
        unheard = self.steps - self._open.end if self._open else _KEPT_STEPS
        self._rows = np.concatenate((self._rows[-unheard:], rows)) if unheard else rows
        self._audio = np.concatenate((self._audio[-unheard:], steps)) if unheard else steps
        first, levels_db = self.steps, _levels_db(steps).tolist()
        self.steps += len(rows)

        stretches = []
        spans = map(self._segmenter.step, (yield from self._detector.push(rows)))
        for start, group in itertools.groupby(spans, lambda span: span and span.start):
            run = list(group)
            levels, levels_db = levels_db[: len(run)], levels_db[len(run) :]
            if start is None:
                stretches.append(Stretch(first, levels, False, None, None))
            else:
                followed = yield from self._follow([span for span in run if span])
                stretches.append(Stretch(first, levels, True, *followed))
            first += len(run)
        return stretches

    def flush(self) -> Job[Heard | None]:
        """End the open utterance, if there is one."""
        span = self._segmenter.close()
        return (yield from self._follow([span]))[1] if span else None

    def _follow(self, spans: list[Span]) -> Job[tuple[Floats | None, Heard | None]]:
        last = spans[-1]
        hearing = self._open or Hearing(self._model, last.start, self._keeps_audio)
        old_end, oldest = hearing.end, self.steps - len(self._rows)
        new = slice(old_end - oldest, last.end - oldest)
        logits = yield from hearing.extend(self._rows[new], self._audio[new])
        if logits is not None:
            places = [span.end - old_end for span in spans]
            logits = logits[places[0], None] if len(places) == 1 else logits.take(places, axis=0)
        self._open = None if last.closed else hearing
        return logits, hearing.finish() if last.closed else None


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
