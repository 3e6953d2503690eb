"""Events on the wire."""

import functools
from urllib.parse import quote

import msgspec

from emostream.recognition.events import Event

MAX_MESSAGE_BYTES = 1 << 20

_DECODER = msgspec.json.Decoder(Event)


@functools.lru_cache(maxsize=8192)
def topic(kind: str, stream: str) -> bytes:
    """Return the prefix that matches exactly this type of event from this stream."""
    return f"{kind}/{quote(stream, safe='')} ".encode()


def encode(event: Event) -> bytes:
    """Return the frame: `TYPE/STREAM`, a space, and the JSON."""
    return topic(event.type, event.stream) + msgspec.json.encode(event)


def decode(frame: bytes) -> Event | None:
    """Return a frame's event, or None if it holds none that this version knows."""
    try:
        event: Event = _DECODER.decode(frame.partition(b" ")[2])
    except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError):
        return None
    return event
