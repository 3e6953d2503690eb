"""Listening to a microphone."""

import threading
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self, Unpack

from emostream.audio.files import StrPath
from emostream.audio.microphone import Microphone
from emostream.audio.tap import Tap, recording_to
from emostream.live import run_live
from emostream.net.publisher import Publish, publishing
from emostream.recognition.events import Event
from emostream.recognition.options import Options
from emostream.recognition.recognizer import Recognizer
from emostream.views.rows import logging_to


class Listener:
    """An iterator of a microphone's events. Any thread may pause it."""

    def __init__(self, events: Generator[Event], paused: threading.Event) -> None:
        self._events, self._paused = events, paused

    def pause(self) -> None:
        """Hear, record and publish only silence until `resume`. The stream's time runs on."""
        self._paused.set()

    def resume(self) -> None:
        """Listen again."""
        self._paused.clear()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Pause for the length of a `with` block."""
        self.pause()
        try:
            yield
        finally:
            self.resume()

    def close(self) -> None:
        """Close the microphone. Only subscribers and the log get the last events."""
        self._events.close()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
        return next(self._events)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def listen(
    device: int | str | None = None,
    *,
    name: str = "mic",
    publish: Publish = None,
    record: StrPath | None = None,
    output: StrPath | None = None,
    stop: threading.Event | None = None,
    **options: Unpack[Options],
) -> Listener:
    """Yield the events of a microphone, chosen by number or by part of its name.

    `publish` is an address, or an open `Publisher`. `record` keeps the audio and `output` the
    events, in new files. Setting `stop` ends the stream with its last utterance and a summary.
    """
    paused = threading.Event()

    def events() -> Generator[Event]:
        with ExitStack() as stack:
            publisher, microphone = stack.enter_context(publishing(publish)), Microphone(device)
            recognizer = Recognizer(microphone.sample_rate, stream=name, live=True, **options)
            log = (
                stack.enter_context(logging_to(Path(output), recognizer.labels)) if output else None
            )
            keep = stack.enter_context(recording_to(Path(record), microphone)) if record else None

            def deliver(event: Event) -> Event:
                sent = publisher.send(event) if publisher else event
                if log:
                    log(sent)
                return sent

            yield from run_live(Tap(microphone, paused, keep), recognizer, deliver, stop)

    return Listener(events(), paused)
