"""Events on the wire, and the addresses that they may use."""

import functools
import ipaddress
from urllib.parse import quote

import msgspec

from emostream.errors import NetworkError
from emostream.recognition.events import Event

DEFAULT_ADDRESS = "tcp://127.0.0.1:5556"
MAX_MESSAGE_BYTES = 1 << 20

_DECODER = msgspec.json.Decoder(Event)


@functools.lru_cache(maxsize=1024)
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


def endpoint(address: str) -> str:
    """Check an address for ZeroMQ, which binds to no names and wraps large ports around."""
    scheme, _, rest = address.partition("://")
    if scheme == "ipc" and rest:
        return address
    host, _, port = rest.rpartition(":")
    if scheme != "tcp" or not host or not port.isdecimal() or not 0 < int(port) < 2**16:
        raise NetworkError(f"{address}: not an address; write it like {DEFAULT_ADDRESS}")
    return f"tcp://{'127.0.0.1' if host == 'localhost' else host}:{port}"


def is_local(address: str) -> bool:
    """Return whether only this machine can reach an endpoint."""
    scheme, _, rest = address.partition("://")
    try:
        return (
            scheme == "ipc" or ipaddress.ip_address(rest.rpartition(":")[0].strip("[]")).is_loopback
        )
    except ValueError:
        return False
