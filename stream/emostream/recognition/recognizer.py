"""The recognizer: samples in, events out."""

import functools
import itertools
from collections.abc import Iterable
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from emostream.arrays import RATE, Floats
from emostream.audio.intake import Intake, as_frames, check_count
from emostream.compiled import announcing_compilation
from emostream.features.steps import STEP_SAMPLES, StepStage
from emostream.recognition.events import (
    TYPES,
    VERSION,
    Estimate,
    Event,
    Status,
    StatusName,
    Utterance,
    as_text,
)
from emostream.recognition.hearing import Heard, Hearing
from emostream.recognition.model import Model
from emostream.recognition.options import Options, load_parts
from emostream.recognition.reading import NO_READING, Reader, Reading
from emostream.recognition.revisions import Revisions
from emostream.recognition.stable import StableEmotion
from emostream.recognition.tally import Tally
from emostream.recognition.together import Job, run_alone, run_together
from emostream.recognition.tracker import Stretch, Tracker

_PIECE_SECONDS = 4
"""Longer input is worked through in pieces, which stay in the processor's cache."""


class Recognizer:
    """Recognises emotion in one stream. Any cutting of the audio gives the same events.

    Use it from one thread at a time. `stream` names the events. With `live`, the second pass runs
    beside the stream, and its revisions come with later calls. Times count from
    `start_samples`. Leaving out the `estimates` saves a little time. For the rest, see `Options`.
    """

    def __init__(
        self,
        sample_rate: int = 16_000,
        *,
        stream: str = "audio",
        live: bool = False,
        start_samples: int = 0,
        estimates: bool = True,
        **options: Unpack[Options],
    ) -> None:
        self._intake = Intake(sample_rate)
        self.sample_rate = int(sample_rate)
        self.stream, self._gives_estimates = as_text(stream), estimates
        self._model, self._profile, refiner = load_parts(**options)
        self.labels = self._model.info.labels
        _warm_up(self._model)
        self._reader = Reader(self.labels)
        self._refines = refiner is not None
        self._tracker = Tracker(self._model, self._refines)
        self._stable: StableEmotion | None = None
        self._tally = Tally(self._reader)
        self._revisions = Revisions(refiner, self._reader, live=live)
        self._seq = {kind: itertools.count() for kind in TYPES}
        self._ids = itertools.count()
        self._samples = self._summarised_samples = self._origin_samples = start_samples

    @property
    def seconds(self) -> float:
        """The stream's time: all the audio that was pushed or skipped."""
        return self._samples / self.sample_rate

    def wanted_samples(self) -> int:
        """Return how many more samples the next estimate needs, at the least."""
        end = (self._tracker.steps + 1) * STEP_SAMPLES * self.sample_rate // RATE
        looks_ahead = self.sample_rate != RATE  # As the resampler does.
        return max(self._origin_samples + end + looks_ahead - self._samples, 1)

    def push(self, samples: ArrayLike, captured_at: float | None = None) -> list[Event]:
        """Take any number of samples: int16, int32 or float, shaped (n,) or (n, channels).

        The array is copied. If it is refused with an `AudioError`, the stream is as it was.
        """
        return run_alone(self._push(as_frames(samples), captured_at and float(captured_at)))

    def _push(self, frames: Floats, captured_at: float | None) -> Job[list[Event]]:
        size, events = _PIECE_SECONDS * self.sample_rate, []
        for start in range(0, len(frames), size):
            mono = self._intake.push(frames[start : start + size])
            events += yield from self._hear(mono, captured_at)
        self._samples += len(frames)
        return events + self._collect(wait=False)

    def skip(self, count: int) -> list[Event]:
        """Note that `count` samples were lost. It ends an utterance; later times stay true."""
        count = check_count(count)
        events = self._break_off(count)
        lost = count / self.sample_rate
        return [*events, self.status("lost_audio", f"{lost:.3f} s of audio was lost", lost)]

    def flush(self) -> list[Event]:
        """End the audio, and return the last utterance and the summary. More audio may follow."""
        events = self._break_off(0) + self._collect(wait=True)
        duration = (self._samples - self._summarised_samples) / self.sample_rate
        summary = self._tally.summary(self.stream, next(self._seq["summary"]), duration)
        self._tally, self._summarised_samples = Tally(self._reader), self._samples
        return [*events, summary]

    def status(
        self, name: StatusName, detail: str = "", lost_seconds: float | None = None
    ) -> Status:
        """Return this stream's next status event."""
        seq = next(self._seq["status"])
        return Status(VERSION, self.stream, seq, self.seconds, name, detail, lost_seconds)

    def _break_off(self, lost_samples: int) -> list[Event]:
        events = run_alone(self._hear(self._intake.flush(), None))
        if heard := run_alone(self._tracker.flush()):
            events += self._finish(heard)
        self._samples += lost_samples
        self._origin_samples, self._stable = self._samples, None
        self._intake, self._tracker = Intake(self.sample_rate), Tracker(self._model, self._refines)
        return events

    def _hear(self, samples: Floats, captured_at: float | None) -> Job[list[Event]]:
        events: list[Event] = []
        for stretch in (yield from self._tracker.push(samples)):
            if self._gives_estimates:
                events += self._estimates(stretch, captured_at)
            if stretch.heard:
                events += self._finish(stretch.heard)
        return events

    def _estimates(self, stretch: Stretch, captured_at: float | None) -> list[Estimate]:
        estimate = functools.partial(Estimate, VERSION, self.stream)
        seq, time = self._seq["estimate"], self._time
        steps = enumerate(stretch.levels_db, stretch.first + 1)
        if stretch.logits is None:
            self._stable, speech = None, stretch.speech
            return [
                estimate(next(seq), time(end), speech, *NO_READING, None, level, captured_at)
                for end, level in steps
            ]
        stable = self._stable = self._stable or StableEmotion()
        readings = self._reader.read(self._personalised(stretch.logits))
        return [
            estimate(next(seq), time(end), True, *reading, stable.step(reading), level, captured_at)
            for (end, level), reading in zip(steps, readings, strict=True)
        ]

    def _finish(self, heard: Heard) -> list[Event]:
        logits = self._personalised(heard.logits[None])
        place = next(self._ids), self._time(heard.start), self._time(heard.end)
        utterance = self._utterance(*place, self._reader.read(logits)[0], refined=False)
        if not self._revisions.submit(utterance, heard.samples, logits[0]):
            self._tally.add(utterance)
        return [utterance, *self._collect(wait=False)]

    def _collect(self, *, wait: bool) -> list[Event]:
        revised: list[Event] = []
        for first, reading in self._revisions.finished(wait=wait):
            second = self._utterance(first.id, first.start, first.end, reading, refined=True)
            self._tally.add(second)
            revised.append(second)
        return revised

    def _utterance(
        self, number: int, start: float, end: float, reading: Reading, *, refined: bool
    ) -> Utterance:
        seq = next(self._seq["utterance"])
        return Utterance(VERSION, self.stream, seq, number, start, end, *reading, refined)

    def _personalised(self, logits: Floats) -> Floats:
        return self._profile.apply(logits) if self._profile else logits

    def _time(self, steps: int) -> float:
        return self._origin_samples / self.sample_rate + steps * STEP_SAMPLES / RATE


def push_together(
    pushes: Iterable[tuple[Recognizer, ArrayLike, float | None]],
) -> list[list[Event]]:
    """Do what each recognizer's `push` does with its samples and capture time, in batches."""
    return run_together([one._push(as_frames(samples), at) for one, samples, at in pushes])


@functools.lru_cache(maxsize=1)
def _warm_up(model: Model) -> None:
    """Load every kernel, or on the first run compile it, so that no audio has to wait for that."""
    with announcing_compilation():
        stereo = Intake(RATE).push(as_frames(np.zeros((STEP_SAMPLES, 2))))
        run_alone(Tracker(model, False).push(stereo))
        hearing, audio = Hearing(model, 0, False), np.tile(stereo, (3, 1))
        run_alone(hearing.extend(StepStage().push(audio.ravel()), audio))
        hearing.finish()
        Reader(model.info.labels).read(np.zeros((1, len(model.info.labels)), np.float32))
