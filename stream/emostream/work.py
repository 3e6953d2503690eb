"""The work on one recording, the same in this process, in a pool and on a cluster."""

import os
import threading
from collections.abc import Callable, Generator
from contextlib import ExitStack
from dataclasses import dataclass

import msgspec

from emostream.audio.files import Raw, Recording, naming
from emostream.audio.playback import Playback
from emostream.errors import AudioError
from emostream.live import run_live
from emostream.recognition.events import Event, as_text
from emostream.recognition.options import Parts
from emostream.recognition.recognizer import Recognizer, push_together

_MAX_SECONDS = 1e9


@dataclass(frozen=True)
class Work:
    """See `ReplayOptions`. Relative paths are read from `folder`."""

    name: str | None
    split: bool
    start: float
    end: float | None
    raw: Raw | None
    estimates: bool
    folder: str = ""

    def __post_init__(self) -> None:
        end = _MAX_SECONDS if self.end is None else self.end
        if not 0 <= self.start < end <= _MAX_SECONDS:
            raise AudioError("the start must be 0 or more, and the end must come after it")

    def events(
        self,
        path: str,
        parts: Parts,
        stop: threading.Event | None = None,
        on_progress: Callable[[float], None] | None = None,
    ) -> Generator[Event]:
        """Yield a recording's events as fast as possible."""
        with naming(path), self._open(path, stop) as recording:
            name, source = self.name or path, as_text(self.name or path)
            names = [f"{name}#{n + 1}" for n in range(recording.channels)] if self.split else [name]
            recognizers = [self._recognizer(recording, own, parts, live=False) for own in names]
            for recognizer in recognizers:
                yield recognizer.status("start", f"{recording.sample_rate} Hz")
            for block in recording:
                own = block.T if self.split else [block]
                for events in push_together(zip(recognizers, own, [None] * len(own), strict=True)):
                    yield from events
                if on_progress:
                    on_progress(recording.progress)
                if stop and stop.is_set():
                    break
            for recognizer in recognizers:
                if recording.damage:
                    yield recognizer.status("damaged", recording.damage)
                *last, summary = recognizer.flush()
                yield from (*last, msgspec.structs.replace(summary, source=source))
                yield recognizer.status("end")

    def play(
        self, path: str, parts: Parts, deliver: Callable[[Event], Event], stop: threading.Event
    ) -> Generator[Event]:
        """Yield a recording's events as it plays through the live path."""
        with naming(path), ExitStack() as closer:
            recording = closer.enter_context(self._open(path, stop))
            recognizer = self._recognizer(recording, self.name or path, parts, live=True)
            closer.pop_all()  # Its playing thread closes it, and may outlast this call.
            yield from run_live(Playback(recording), recognizer, deliver, stop)

    def _open(self, path: str, stop: threading.Event | None) -> Recording:
        return Recording(os.path.join(self.folder, path), self.raw, self.start, self.end, stop)

    def _recognizer(self, recording: Recording, name: str, parts: Parts, live: bool) -> Recognizer:
        return Recognizer(
            recording.sample_rate,
            stream=name,
            live=live,
            start_samples=recording.start_samples,
            estimates=self.estimates or live,
            **parts.options(),
        )
