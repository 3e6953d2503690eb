"""Audio on the wire: a JSON header, and the samples."""

from typing import Annotated, Literal

import msgspec
import numpy as np

from emostream.audio.intake import MAX_CHANNELS, MAX_RATE, MIN_RATE, as_frames

MAX_AUDIO_BYTES = 1 << 20
MAX_HEADER_BYTES = 4096
MAX_NAME_CHARACTERS = 256
DTYPES = {"s16le": "<i2", "s32le": "<i4", "f32le": "<f4"}


class Header(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """The first part of a message."""

    stream: Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_NAME_CHARACTERS)]
    seq: Annotated[int, msgspec.Meta(ge=0, le=2**53)]
    sample_rate: Annotated[int, msgspec.Meta(ge=MIN_RATE, le=MAX_RATE)]
    channels: Annotated[int, msgspec.Meta(ge=1, le=MAX_CHANNELS)] = 1
    format: Literal["s16le", "s32le", "f32le"] = "s16le"
    lost_samples: Annotated[int, msgspec.Meta(ge=0, le=2**40)] = 0
    """How many the sender itself lost just before these."""

    @property
    def frame_bytes(self) -> int:
        """The size of one sample of every channel."""
        return self.channels * (2 if self.format == "s16le" else 4)

    def samples(self, audio: bytes) -> np.ndarray:
        """Return (n, channels)."""
        return np.frombuffer(audio, DTYPES[self.format]).reshape(-1, self.channels)


class RefusedError(Exception):
    """A reason, which is counted, and a detail for people."""

    def __init__(self, reason: str, detail: str, stream: str = "") -> None:
        self.reason, self.detail, self.stream = reason, detail, stream


_DECODER = msgspec.json.Decoder(Header)


def parse(parts: list[bytes]) -> tuple[Header, bytes]:
    """Return a message's header and audio, or refuse it."""
    if len(parts) != 2 or len(parts[0]) > MAX_HEADER_BYTES:
        raise RefusedError("malformed", "a message is a short JSON header, and the samples")
    try:
        header, audio = _DECODER.decode(parts[0]), parts[1]
    except (ValueError, msgspec.MsgspecError, RecursionError) as error:
        raise RefusedError("malformed", f"the header is wrong: {error}") from None
    if len(audio) > MAX_AUDIO_BYTES:
        raise RefusedError("too_large", "a message may hold 1 MiB of samples", header.stream)
    if len(audio) % header.frame_bytes:
        raise RefusedError("malformed", "the audio ends within a sample", header.stream)
    if header.format == "f32le":
        try:
            as_frames(header.samples(audio))
        except ValueError as error:
            raise RefusedError("malformed", str(error), header.stream) from None
    return header, audio
