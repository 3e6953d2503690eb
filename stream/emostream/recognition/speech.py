"""Where speech is: the learned detector, and the rules that make utterances of its output."""

import functools
import math
from typing import NamedTuple

from emostream.arrays import Floats
from emostream.features.levels import Levels
from emostream.recognition.model import SHIPPED_FOLDER, Model
from emostream.recognition.together import Job, run_alone

# In steps of 40 ms.
_ONSET = 3
_LEAD = 3
_TAIL = 2
_PAUSE = 10
_PATIENT_UNTIL = 50
_STEPS_PER_SHORTER_PAUSE = 10
MAX_UTTERANCE_STEPS = 200
LOOK_BACK_STEPS = _ONSET + _LEAD
"""How far before the present step an utterance can turn out to have begun."""

_ONSET_ODDS = math.log(0.9 / 0.1)
_STAY_ODDS = math.log(0.45 / 0.55)


def detector_levels() -> Levels:
    """Return the detector's level statistics, which outlive utterances."""
    return Levels(memory_seconds=3, peak_db_per_second=4)


@functools.cache
def shipped_detector() -> Model:
    """Return the detector that every emotion model shares."""
    return Model(SHIPPED_FOLDER / "speech.onnx", kinds=("speech",))


class Detector:
    """Gives each step of a stream its log odds of being speech."""

    def __init__(self, model: Model | None = None) -> None:
        self._model = model or shipped_detector()
        self._levels = detector_levels()
        self._state = self._model.fresh_state()

    def push(self, rows: Floats) -> Job[list[float]]:
        """Take at least one feature row."""
        inputs = self._levels.push(rows)[:1]
        logits = yield self._model.run_together, len(rows), (inputs, self._state)
        odds: list[float] = logits.ravel().tolist()
        return odds


class Span(NamedTuple):
    """The steps of an utterance so far, with about 100 ms on each side of its speech."""

    start: int
    end: int
    closed: bool


class Segmenter:
    """Opens an utterance after 120 ms of speech, and closes it after a pause of 400 ms.

    To bound the emotion state, running speech is cut too: beyond 2 s at ever shorter pauses, and
    at 8 s regardless. The next utterance then follows at once.
    """

    def __init__(self) -> None:
        self._now = 0
        self._run = 0
        self._start: int | None = None
        self._spoke_until = 0

    def step(self, log_odds: float) -> Span | None:
        """Return the utterance that this step lies in, if any."""
        self._now += 1
        if self._start is None:
            self._run = self._run + 1 if log_odds > _ONSET_ODDS else 0
            if self._run < _ONSET:
                return None
            self._start, self._spoke_until = max(self._now - LOOK_BACK_STEPS, 0), self._now
        elif log_odds > _STAY_ODDS:
            length, pause = self._spoke_until - self._start, self._now - 1 - self._spoke_until
            enough = _PAUSE - (length - _PATIENT_UNTIL) // _STEPS_PER_SHORTER_PAUSE
            cut = None
            if pause >= max(enough, _TAIL) or length + pause >= MAX_UTTERANCE_STEPS:
                cut = Span(self._start, self._spoke_until + min(pause, _TAIL), True)
                self._start = max(cut.end, self._now - 1 - _LEAD)
            self._spoke_until = self._now
            if cut:
                return cut
        elif self._now - self._spoke_until >= _PAUSE:
            return self.close()
        return Span(self._start, min(self._now, self._spoke_until + _TAIL), False)

    def close(self) -> Span | None:
        """End the open utterance, if there is one."""
        if self._start is None:
            return None
        span = Span(self._start, min(self._now, self._spoke_until + _TAIL), True)
        self._start, self._run = None, 0
        return span


def find_utterances(rows: Floats, model: Model | None = None) -> list[Span]:
    """Return the utterances in a whole recording's rows."""
    segmenter = Segmenter()
    spans = map(segmenter.step, run_alone(Detector(model).push(rows)) if len(rows) else [])
    return [span for span in [*spans, segmenter.close()] if span and span.closed]
