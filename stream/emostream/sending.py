"""Feeding a server from a microphone or from recordings."""

import threading
from collections.abc import Callable
from contextlib import ExitStack

from emostream.audio.files import Recording, StrPath, find_recordings, naming
from emostream.audio.microphone import Microphone
from emostream.audio.playback import Playback
from emostream.errors import AudioError, reported_to
from emostream.net.addresses import DEFAULT_INGEST
from emostream.net.keys import Keys
from emostream.net.sender import Sender


def send(
    *sources: StrPath,
    address: str = DEFAULT_INGEST,
    name: str | None = None,
    device: int | str | None = None,
    keys: Keys | None = None,
    insecure: bool = False,
    stop: threading.Event | None = None,
    on_error: Callable[[AudioError], None] | None = None,
) -> None:
    """Send recordings in turn, each at its own pace; without any, a microphone until `stop`."""
    stop = stop or threading.Event()

    def opened(stream: str, sample_rate: int) -> Sender:
        return Sender(name or stream, sample_rate, address, keys=keys, insecure=insecure)

    if not sources:
        microphone = Microphone(device)
        with opened("mic", microphone.sample_rate) as sender:
            sender.play(microphone, stop)
    for path in [path for source in sources for path in find_recordings(source)]:
        if stop.is_set():
            return
        with reported_to(on_error), naming(path), ExitStack() as closer:
            recording = closer.enter_context(Recording(path, stop=stop))
            with opened(path, recording.sample_rate) as sender:
                closer.pop_all()  # Its playing thread closes it.
                sender.play(Playback(recording), stop)
