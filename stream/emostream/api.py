"""Listening to a microphone and replaying recordings."""

import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Unpack

from emostream.audio.files import Recording, StrPath, find_recordings, naming
from emostream.audio.microphone import Microphone
from emostream.audio.playback import Playback
from emostream.errors import AudioError
from emostream.live import run_live
from emostream.net.publisher import Publisher
from emostream.recognition.events import Event
from emostream.recognition.options import Options, load_parts
from emostream.recognition.recognizer import Recognizer

DEMO_RECORDING = Path(__file__).with_name("demo.opus")
"""Synthetic speech, made by tools/demo/make_recording.py."""

Publish = str | Publisher | None


def listen(
    device: int | str | None = None,
    *,
    name: str = "mic",
    publish: Publish = None,
    stop: threading.Event | None = None,
    **options: Unpack[Options],
) -> Generator[Event]:
    """Yield the events of a microphone, chosen by number or by part of its name.

    `publish` is an address, or an open `Publisher`. Setting `stop` ends the stream with its last
    utterance and a summary; when the loop is left instead, only subscribers get those.
    """
    with _publisher(publish) as publisher:
        microphone = Microphone(device)
        recognizer = Recognizer(microphone.sample_rate, stream=name, live=True, **options)
        yield from run_live(microphone, recognizer, publisher, stop)


def replay(
    *sources: StrPath,
    realtime: bool = False,
    name: str | None = None,
    publish: Publish = None,
    stop: threading.Event | None = None,
    on_error: Callable[[AudioError], None] | None = None,
    **options: Unpack[Options],
) -> Generator[Event]:
    """Yield the events of files, of the recordings in folders, and of standard input for `-`.

    Each recording is a stream, named by its path unless `name` is given. With `realtime` it takes
    the microphone's path, at its own pace. A recording that cannot be read raises `AudioError`,
    or is passed to `on_error` and skipped. For `publish` and `stop`, see `listen`.
    """
    loaded = load_parts(**options).options()
    paths = []
    for source in sources:
        with _reported(on_error):
            paths += find_recordings(source)
    with _publisher(publish) as publisher:
        for path in paths:
            if publisher:
                publisher.await_subscriber(stop)
            if stop and stop.is_set():
                return
            with _reported(on_error), naming(path):
                recording = Recording(path)
                with ExitStack() as closer:
                    closer.enter_context(recording)
                    rate, stream = recording.sample_rate, name or path
                    recognizer = Recognizer(rate, stream=stream, live=realtime, **loaded)
                    if realtime:
                        closer.pop_all()  # Its playing thread closes it, and may outlast this call.
                        yield from run_live(Playback(recording), recognizer, publisher, stop)
                    else:
                        events = _recognise(recording, recognizer, stop)
                        yield from map(publisher.send, events) if publisher else events


def demo(
    *, publish: Publish = None, stop: threading.Event | None = None, **options: Unpack[Options]
) -> Generator[Event]:
    """Yield the events of a bundled, synthetic recording as it plays through the live path."""
    return replay(DEMO_RECORDING, realtime=True, name="demo", publish=publish, stop=stop, **options)


def _recognise(
    recording: Recording, recognizer: Recognizer, stop: threading.Event | None
) -> Iterator[Event]:
    yield recognizer.status("start", f"{recording.sample_rate} Hz")
    for block in recording:
        yield from recognizer.push(block)
        if stop and stop.is_set():
            break
    if recording.damage:
        yield recognizer.status("damaged", recording.damage)
    yield from recognizer.flush()
    yield recognizer.status("end")


def _publisher(publish: Publish) -> AbstractContextManager[Publisher | None]:
    return Publisher(publish) if isinstance(publish, str) else nullcontext(publish)


@contextmanager
def _reported(on_error: Callable[[AudioError], None] | None) -> Iterator[None]:
    try:
        yield
    except AudioError as error:
        if on_error is None:
            raise
        on_error(error)
