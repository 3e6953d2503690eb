"""Replaying recordings."""

import threading
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from pathlib import Path
from typing import Literal, Unpack

from emostream.audio.files import Raw, StrPath, find_recordings
from emostream.audio.pipes import is_pipe
from emostream.errors import AudioError, reported_to
from emostream.net.publisher import Publish, publishing
from emostream.recognition.events import TYPES, Event, checked_types
from emostream.recognition.options import Options, load_parts
from emostream.work import Work

DEMO_RECORDING = Path(__file__).with_name("demo.opus")
"""Synthetic speech, made by tools/demo/make_recording.py."""


class ReplayOptions(Options, total=False):
    """Keyword arguments of `replay` and `export`."""

    realtime: bool
    """Take the microphone's path, at the recording's own pace."""
    name: str | None
    """The stream's name, in place of the path."""
    channels: Literal["mix", "split"]
    """With `split`, each channel is a stream: `PATH#1`, `PATH#2` and so on."""
    start: float
    end: float | None
    """The part to take, in seconds. Times still count from the start of the recording."""
    raw: Raw | None
    """The form of headerless recordings."""
    jobs: int
    """How many processes share the files."""
    cluster: str | None
    """A Dask scheduler whose workers see the files under the same paths."""
    insecure: bool
    """Allow a cluster on other machines without TLS."""
    publish: Publish
    """An address, or an open `Publisher`."""
    stop: threading.Event | None
    """Setting it ends the current recording with a summary, and starts no other."""
    on_error: Callable[[AudioError], None] | None
    """Gets the error of a recording that cannot be read, which is then skipped."""
    on_progress: Callable[[float, int], None] | None
    """Gets how many recordings are done, with a fraction for the current one, and their number."""


class Batch:
    """Recordings, and the work to be done on each."""

    def __init__(
        self, sources: Sequence[StrPath], types: Collection[str], options: ReplayOptions
    ) -> None:
        if unknown := set(options) - set(ReplayOptions.__annotations__):
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        if (channels := options.get("channels", "mix")) not in ("mix", "split"):
            raise ValueError(f"channels must be 'mix' or 'split', not {channels!r}")
        self._options, self._types = options, checked_types(types)
        self.stop = options.get("stop") or threading.Event()
        self.parts = load_parts(
            model=options.get("model", "default"),
            profile=options.get("profile"),
            refine=options.get("refine"),
        )
        self.work = Work(
            name=options.get("name"),
            split=channels == "split",
            start=options.get("start", 0),
            end=options.get("end"),
            raw=options.get("raw"),
            estimates="estimate" in self._types or bool(options.get("publish")),
        )
        self._shared = options.get("jobs", 1) > 1 or bool(options.get("cluster"))
        if options.get("realtime") and (self.work.split or self._shared):
            raise AudioError("in real time, recordings play one by one with their channels mixed")
        self.paths: list[str] = []
        for source in sources:
            with self.reporting():
                self.paths += find_recordings(source, raw=bool(self.work.raw))

    def reporting(self) -> AbstractContextManager[None]:
        """Pass an `AudioError` to `on_error`, if there is one."""
        return reported_to(self._options.get("on_error"))

    def run(self, paths: Sequence[str]) -> Generator[Iterator[Event]]:
        """Yield each recording's events in turn. Reading them may raise `AudioError`."""
        options, done = self._options, 0
        on_progress = options.get("on_progress") or (lambda *_: None)
        with ExitStack() as stack:
            publisher = stack.enter_context(publishing(options.get("publish")))
            send: Callable[[Event], Event] = publisher.send if publisher else lambda event: event

            def here(path: str) -> Generator[Event]:
                if options.get("realtime"):
                    return self.work.play(path, self.parts, send, self.stop)
                return self.work.events(
                    path, self.parts, self.stop, lambda share: on_progress(done + share, len(paths))
                )

            results: Iterator[Generator[Event]] = map(here, paths)
            if self._is_shared(paths):
                from emostream.workers import shared

                place = (
                    options.get("jobs", 1),
                    options.get("cluster"),
                    options.get("insecure", False),
                )
                results = stack.enter_context(
                    shared(paths, self.work, self.parts, self.stop, *place)
                )
            if publisher and paths:
                publisher.await_subscriber(self.stop)
            for events in results:
                if self.stop.is_set():
                    return
                sent = map(send, events) if publisher and not options.get("realtime") else events
                try:
                    everything = len(self._types) == len(TYPES)
                    yield sent if everything else (e for e in sent if e.type in self._types)
                finally:
                    events.close()
                done += 1
                on_progress(done, len(paths))

    def _is_shared(self, paths: Sequence[str]) -> bool:
        """Only this process can read its pipes, and one file gains nothing from a second."""
        enough = len(paths) > (0 if self._options.get("cluster") else 1)
        return self._shared and enough and not any(map(is_pipe, paths))


def replay(
    *sources: StrPath, types: Collection[str] = TYPES, **options: Unpack[ReplayOptions]
) -> Generator[Event]:
    """Yield the events of files, of the recordings in folders, and of standard input for `-`.

    Each recording is a stream, named by its path. Subscribers get every type of event, whatever
    `types` is.
    """
    batch = Batch(sources, types, options)
    with closing(batch.run(batch.paths)) as recordings:
        for events in recordings:
            with batch.reporting():
                yield from events


def demo(
    *, publish: Publish = None, stop: threading.Event | None = None, **options: Unpack[Options]
) -> Generator[Event]:
    """Yield the events of a bundled, synthetic recording as it plays through the live path."""
    return replay(DEMO_RECORDING, realtime=True, name="demo", publish=publish, stop=stop, **options)
