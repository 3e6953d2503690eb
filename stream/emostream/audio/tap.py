"""A live source that can be paused and recorded."""

import os
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from emostream.arrays import Floats
from emostream.audio.ring import Block
from emostream.audio.source import LiveSource, Notice
from emostream.errors import OutputError
from emostream.outputs import creating

_FORMATS = {".wav": "RF64", ".flac": "FLAC"}
_FULL_SCALE = 2**23
# libsndfile's commands to keep the header true after each write, and to be a plain WAV below 4 GB.
_UPDATE_HEADER, _AUTO_DOWNGRADE = 0x1061, 0x1210

Record = Callable[[Block], Floats]


class Tap:
    """While `paused` is set, silence takes the place of the audio, so that times stay true."""

    def __init__(self, source: LiveSource, paused: threading.Event, record: Record | None) -> None:
        self.name, self.sample_rate, self.channels = (
            source.name,
            source.sample_rate,
            source.channels,
        )
        self._source, self._paused, self._record = source, paused, record

    def capture(
        self, stop: threading.Event, wanted_samples: Callable[[], int]
    ) -> Generator[Block | Notice | None]:
        """Yield the source's items."""
        paused = False
        with closing(self._source.capture(stop, wanted_samples)) as items:
            for item in items:
                if paused != self._paused.is_set():
                    paused = not paused
                    yield Notice("paused", "paused") if paused else Notice("resumed", "resumed")
                if isinstance(item, Block) and paused:
                    item = item._replace(samples=np.zeros_like(item.samples))
                if isinstance(item, Block) and self._record:
                    item = item._replace(samples=self._record(item))
                yield item


@contextmanager
def recording_to(path: Path, source: LiveSource) -> Iterator[Record]:
    """Yield a function that stores a block in 24 bits, and returns the samples as they are stored.

    Recognising those makes a replay give the same events. Lost audio is stored as silence.
    """
    import soundfile

    if (form := _FORMATS.get(path.suffix.lower())) is None:
        raise OutputError(f"{path}: a recording's name must end in .wav or .flac")
    rate, channels = source.sample_rate, source.channels

    def record(block: Block) -> Floats:
        whole = np.rint(np.nan_to_num(block.samples) * _FULL_SCALE).clip(
            -_FULL_SCALE, _FULL_SCALE - 1
        )
        try:
            for left in range(block.lost_before, 0, -rate):
                sound.write(np.zeros((min(left, rate), channels), np.int32))
            sound.write(whole.astype(np.int32) << 8)
        except (soundfile.SoundFileError, AssertionError):  # A short write is an assertion there.
            raise OutputError(f"{path}: the recording cannot go on; is the disk full?") from None
        return np.asarray(whole / np.float32(_FULL_SCALE))

    with creating(path) as file:
        try:
            sound = soundfile.SoundFile(
                os.dup(file.fileno()), "w", rate, channels, "PCM_24", format=form
            )
        except soundfile.SoundFileError as error:
            raise OutputError(f"{path}: it cannot be recorded ({error})") from None
        for command in (_AUTO_DOWNGRADE, _UPDATE_HEADER) if form == "RF64" else ():
            soundfile._snd.sf_command(sound._file, command, soundfile._ffi.NULL, 1)
        with sound:
            try:
                yield record
            finally:
                if not sound.frames:
                    sound.close()
                    file.truncate(0)
