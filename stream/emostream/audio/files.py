"""Recordings in files, folders and pipes."""

import logging
import os
import re
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Literal, Self, cast, get_args

import av
import numpy as np

from emostream.arrays import Floats
from emostream.audio.frames import Clock, Converter
from emostream.audio.intake import MAX_CHANNELS, Intake, as_frames
from emostream.audio.pipes import STANDARD_INPUT, Pipe, is_pipe
from emostream.errors import AudioError

log = logging.getLogger(__name__)

StrPath = str | os.PathLike[str]

RawFormat = Literal["u8", "s16le", "s16be", "s24le", "s32le", "f32le", "f64le", "mulaw", "alaw"]

# What a folder search takes for a recording. A file named outright may have any suffix.
_RECORDING_NAME = re.compile(
    r"[^.].*\.(3gp|aac|ac3|aif[cf]?|amr|ape|au|avi|caf|flac|gsm|m4[abv]|mk[av]|mov|mp[234]|mpe?g"
    r"|og[ag]|opus|rf64|snd|sph|spx|w64|wave?|webm|wm[av]|wv)",
    re.IGNORECASE | re.DOTALL,
)
_RAW_NAME = re.compile(r"[^.].*\.(raw|pcm|bin|dat|s16|sw|f32|ul|ulaw|al|alaw)", re.I | re.DOTALL)
_NEEDS_FORMAT = "if it has no header, give --raw-format and --raw-rate"
_FILE_BLOCK_SECONDS, _FILE_BLOCK_VALUES = 4, 1 << 20
_SILENCE_SAMPLES = 1 << 14
_CUT_OFF = "it is cut off, or was not finished; what is there has been read"


@dataclass(frozen=True)
class Raw:
    """What a headerless recording holds."""

    format: RawFormat
    sample_rate: int
    channels: int = 1


class Recording:
    """The main audio track of a file, or of standard input, decoded as it is read.

    Iterating yields (n, channels) blocks at `sample_rate`. Holes in the track become silence, so
    that times are a player's. So does what cannot be decoded, and `damage` says so. Only the
    seconds from `start` to `end` are given, and `stop` ends a pipe. Use it within `naming`.
    """

    def __init__(
        self,
        source: StrPath,
        raw: Raw | None = None,
        start: float = 0,
        end: float | None = None,
        stop: threading.Event | None = None,
    ) -> None:
        self.source = os.fspath(source)
        self.damage: str | None = None
        with ExitStack() as stack:
            piped = self.source == STANDARD_INPUT
            target = sys.stdin.fileno() if piped else self.source
            file = stack.enter_context(open(target, "rb", buffering=0, closefd=not piped))
            self._live = not file.seekable()
            if not self._live and not os.fstat(file.fileno()).st_size:
                raise AudioError("the file is empty")
            reader = stack.enter_context(Pipe(file, stop)) if self._live else file
            # With a file object and no protocols, a playlist in disguise can open nothing else.
            options = {"protocol_whitelist": "none"}
            if self._live:
                options |= {"analyzeduration": "1", "probesize": "4096"}
            else:
                # Each of a WAV's packets costs several calls, and searching them for another
                # codec in disguise costs more than recognising them.
                options |= {"max_size": "16384", "max_probe_packets": "1"}
            if raw:
                options |= {"sample_rate": str(raw.sample_rate), "ch_layout": f"{raw.channels}c"}
            forced = raw.format if raw else None
            with warnings.catch_warnings(action="ignore"):  # Each format ignores others' options.
                opened = av.open(reader, "r", forced, container_options=options)
            self._container = stack.enter_context(opened)
            if not raw and self._container.format.name in get_args(RawFormat):
                raise AudioError(f"its sample rate is not known; {_NEEDS_FORMAT}")
            streams = self._container.streams
            if not streams.audio:
                raise AudioError(f"there is no audio in it{_hint(source)}")
            self._track = cast(av.AudioStream, streams.best("audio") or streams.audio[0])
            decoder = self._track.codec_context
            if not decoder or not decoder.sample_rate or not decoder.layout.nb_channels:
                raise AudioError("its audio is in a form that cannot be decoded")
            self.sample_rate: int = decoder.sample_rate
            self.channels: int = decoder.layout.nb_channels
            if self.channels > MAX_CHANNELS:
                raise AudioError(f"it has {self.channels} channels; the limit is {MAX_CHANNELS}")
            self.start_samples = round(start * self.sample_rate)
            self._end_samples = sys.maxsize if end is None else round(end * self.sample_rate)
            self._given = 0
            self._resources = stack.pop_all()

    def __iter__(self) -> Iterator[Floats]:
        for block in self._blocks():
            first, self._given = self._given, self._given + len(block)
            if self._given > self.start_samples:
                yield block[max(self.start_samples - first, 0) : self._end_samples - first]
            if self._given >= self._end_samples:
                return
        if 0 < self.start_samples >= self._given:
            seconds = self._given / self.sample_rate
            raise AudioError(f"it ends at {seconds:.1f} s, before the start that was asked for")

    @property
    def progress(self) -> float:
        """The share that has been read, if the header tells the length."""
        length = min(self._promised_seconds() * self.sample_rate, self._end_samples)
        return min(self._given / length, 1) if length else 0

    def _blocks(self) -> Iterator[Floats]:
        # A pipe may be a microphone, so its audio goes on at once; a file's is gathered.
        gathered = min(_FILE_BLOCK_SECONDS * self.sample_rate, _FILE_BLOCK_VALUES // self.channels)
        enough = 1 if self._live else gathered
        parts, count, given = [], 0, 0
        for part in self._decode():
            parts.append(part)
            count += len(part)
            if count - given >= enough:
                yield np.concatenate(parts)
                parts, given = [], count
        if parts:
            yield np.concatenate(parts)
        if self.damage and self._live and not count:
            raise AudioError("none of it can be decoded from a pipe; give the file itself")
        if count / self.sample_rate < 0.98 * self._promised_seconds() - 0.25:
            self.damage = _CUT_OFF

    def _promised_seconds(self) -> float:
        track = self._track
        # Without a header, which also sets a start time, these formats' length is only a guess.
        guessed = self._container.format.name in ("mp3", "aac") and not track.start_time
        return 0 if guessed or self._live else float((track.duration or 0) * (track.time_base or 0))

    def _decode(self) -> Iterator[Floats]:
        converter = Converter(self._track.codec_context.layout, self.sample_rate)
        clock = Clock(self._container)
        try:
            for packet in self._container.demux(self._track):
                if packet.is_corrupt and not self._live:
                    self.damage = _CUT_OFF
                try:
                    frames = packet.decode()
                except av.FFmpegError as error:
                    self.damage = f"part of it cannot be decoded ({error.strerror})"
                    seconds = min((packet.duration or 0) * (packet.time_base or 0), 1)
                    clock.seconds += float(seconds)
                    yield from self._silence(float(seconds))
                    continue
                for frame in frames:
                    if hole := clock.hole_before(frame):
                        yield from self._silence(hole)
                    yield from converter.convert(frame)
        except av.FFmpegError as error:
            self.damage = f"it cannot be read to its end ({error.strerror})"
        yield from converter.flush()

    def _silence(self, seconds: float) -> Iterator[Floats]:
        for left in range(round(seconds * self.sample_rate), 0, -_SILENCE_SAMPLES):
            yield np.zeros((min(left, _SILENCE_SAMPLES), self.channels), np.float32)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()


def _hint(source: StrPath) -> str:
    return f"; {_NEEDS_FORMAT}" if _RAW_NAME.fullmatch(os.path.basename(source)) else ""


@contextmanager
def naming(source: StrPath) -> Iterator[None]:
    """Turn whatever goes wrong with a recording into an `AudioError` that names it."""
    name = "standard input" if source == STANDARD_INPUT else source
    try:
        yield
    except av.FFmpegError as error:
        hint = _hint(source)
        raise AudioError(
            f"{name}: not a recording that can be read ({error.strerror}){hint}"
        ) from None
    except OSError as error:
        raise AudioError(f"{name}: {error.strerror}") from None
    except AudioError as error:
        raise AudioError(f"{name}: {error}") from None


def read_mono(
    source: StrPath, raw: Raw | None = None, start: float = 0, end: float | None = None
) -> Iterator[Floats]:
    """Yield a recording as blocks of mono at 16 kHz."""
    with naming(source), Recording(source, raw, start, end) as recording:
        intake = Intake(recording.sample_rate)
        for block in recording:
            yield intake.push(as_frames(block))
        yield intake.flush()
    if recording.damage:
        log.warning("%s: %s", source, recording.damage)


def find_recordings(source: StrPath, *, raw: bool = False) -> list[str]:
    """Return a file as it was given, or the recordings under a folder in name order."""
    if not os.path.isdir(source):
        return [os.fspath(source)]

    def refuse(error: OSError) -> None:
        log.warning("%s: left out: %s", error.filename, error.strerror)

    found = [
        os.path.join(folder, name)
        for folder, _, names in os.walk(source, onerror=refuse)
        for name in names
        if (_RAW_NAME if raw else _RECORDING_NAME).fullmatch(name)
        and not is_pipe(os.path.join(folder, name))
    ]
    if not found:
        raise AudioError(f"{source}: there are no recordings in this folder")
    return sorted(found)
