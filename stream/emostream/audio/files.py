"""Recordings in files, folders and pipes."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

import av
import numpy as np

from emostream.arrays import Floats
from emostream.errors import AudioError

StrPath = str | os.PathLike[str]

STANDARD_INPUT = "-"

# What a folder search takes for a recording. A file named outright may have any suffix.
_SUFFIXES = frozenset(
    ".3gp .aac .ac3 .aif .aifc .aiff .amr .ape .au .avi .caf .flac .gsm .m4a .m4b .m4v .mka .mkv"
    " .mov .mp2 .mp3 .mp4 .mpeg .mpg .oga .ogg .opus .rf64 .snd .sph .spx .w64 .wav .wave .webm"
    " .wma .wmv .wv".split()
)
_FILE_BLOCK_SECONDS = 4


class Recording:
    """The first audio track of a file, or of standard input, decoded as it is read.

    Iterating yields (n, channels) blocks at `sample_rate`. If the data turns bad part-way, the
    iteration ends there and `damage` says why.
    """

    def __init__(self, source: StrPath) -> None:
        self.source = os.fspath(source)
        self.damage: str | None = None
        with ExitStack() as stack, _named_errors(self.source):
            piped = self.source == STANDARD_INPUT
            target = sys.stdin.fileno() if piped else self.source
            file = stack.enter_context(open(target, "rb", buffering=0, closefd=not piped))
            self._live = not file.seekable()
            # With a file object and no protocols, a playlist in disguise can open nothing else.
            options = {"protocol_whitelist": "none"}
            if self._live:
                options |= {"analyzeduration": "1", "probesize": "4096"}
            self._container = stack.enter_context(
                av.open(_Unnamed(file), "r", options=options, metadata_errors="replace")
            )
            if not self._container.streams.audio:
                raise AudioError(f"{self.source}: there is no audio in it")
            self._track = self._container.streams.audio[0]
            if self._track.codec_context is None or not self._track.sample_rate:
                raise AudioError(f"{self.source}: its audio is in a form that cannot be decoded")
            self.sample_rate: int = self._track.sample_rate
            self._resources = stack.pop_all()

    def __iter__(self) -> Iterator[Floats]:
        # A pipe may be a microphone, so its audio goes on at once; a file's is gathered.
        block_samples = None if self._live else _FILE_BLOCK_SECONDS * self.sample_rate
        converter = av.AudioResampler("flt", rate=self.sample_rate, frame_size=block_samples)
        try:
            for frame in self._container.decode(self._track):
                frame.pts = None
                yield from map(_samples, converter.resample(frame))
        except (av.FFmpegError, ValueError) as error:
            self.damage = getattr(error, "strerror", None) or "the audio format changes"
        yield from map(_samples, converter.resample(None))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()


class _Unnamed:
    """A file without its name, so that the content decides the format and a suffix never does."""

    def __init__(self, file: "os.PathLike[str] | object") -> None:
        self.read = file.read  # type: ignore[union-attr]
        self.seek = file.seek  # type: ignore[union-attr]
        self.tell = file.tell  # type: ignore[union-attr]
        self.seekable = file.seekable  # type: ignore[union-attr]


def _samples(frame: av.AudioFrame) -> Floats:
    channels = frame.layout.nb_channels
    return np.frombuffer(frame.planes[0], np.float32, frame.samples * channels).reshape(-1, channels)


@contextmanager
def _named_errors(source: str) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise AudioError(f"{source}: not a recording that can be read ({error.strerror})") from None
    except OSError as error:
        raise AudioError(f"{source}: {error.strerror}") from None


def find_recordings(sources: Iterable[StrPath]) -> Iterator[str]:
    """Yield each file as given, and the recordings under each folder in name order."""
    for source in map(os.fspath, sources):
        if not os.path.isdir(source):
            yield source
            continue
        found = [
            os.path.join(folder, name)
            for folder, _, names in os.walk(source)
            for name in names
            if Path(name).suffix.lower() in _SUFFIXES and not name.startswith(".")
        ]
        if not found:
            raise AudioError(f"{source}: there are no recordings in this folder")
        yield from sorted(found)
