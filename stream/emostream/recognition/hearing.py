"""One utterance through an emotion model of any kind."""

from typing import NamedTuple

import numpy as np

from emostream.arrays import HOP_SAMPLES, Floats
from emostream.features.levels import Levels
from emostream.features.mfcc import MfccStage
from emostream.features.steps import STEP_SAMPLES
from emostream.features.vectors import phase_space_vector, subband_vector
from emostream.recognition.model import Model
from emostream.recognition.together import Job


class Heard(NamedTuple):
    """A finished utterance: its steps, its final logits and, if it was kept, its audio."""

    start: int
    end: int
    logits: Floats
    samples: Floats


def utterance_mfcc(*, fractional: bool = True) -> MfccStage:
    """Return a stage that gives four rows for each step of an utterance but the first."""
    return MfccStage(HOP_SAMPLES, fractional=fractional)


class Hearing:
    """The model's state, which begins afresh with each utterance."""

    def __init__(self, model: Model, start: int, keeps_audio: bool) -> None:
        self.start = self.end = start
        self._model, self._state = model, model.fresh_state()
        self._levels = Levels()
        self._mfcc = utterance_mfcc() if "mfcc" in model.inputs else None
        self._latest = np.zeros((1, len(model.info.labels)), np.float32)
        self._audio = [np.empty((0, STEP_SAMPLES), np.float32)]
        self._keeps_audio = keeps_audio or model.info.kind == "utterance"

    def extend(self, rows: Floats, audio: Floats) -> Job[Floats | None]:
        """Return the logits up to the old end and up to each new row, if the model streams."""
        if self._keeps_audio:
            self._audio.append(audio.copy())
        self.end += len(rows)
        if self._model.info.kind == "utterance":
            return None
        if not len(rows):
            return self._latest
        inputs: tuple[Floats, ...]
        if self._mfcc is None:
            inputs = self._levels.push(rows)
        else:
            inputs = (np.ascontiguousarray(self._mfcc.push(audio.ravel())[None, :, 1:]),)
        new = self._latest[:0]
        if size := inputs[0].size:
            new = yield self._model.run_together, size, (inputs, self._state)
        logits = np.concatenate((*[self._latest] * (1 + len(rows) - len(new)), new))
        self._latest = logits[-1:]
        return logits

    def finish(self) -> Heard:
        """Return the verdict on all that was heard."""
        samples, logits = np.concatenate(self._audio).ravel(), self._latest
        if self._model.info.kind == "utterance":
            subbands = self._model.info.subbands
            vector = subband_vector(samples, subbands) if subbands else phase_space_vector(samples)
            logits = self._model.run((vector[None],), self._state)
        return Heard(self.start, self.end, logits[0], samples)
