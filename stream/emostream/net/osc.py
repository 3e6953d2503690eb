"""Events as Open Sound Control messages."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Self
from urllib.parse import quote

from pythonosc.udp_client import SimpleUDPClient

from emostream.errors import NetworkError
from emostream.net.addresses import host_and_port, require_local
from emostream.recognition.events import Estimate, Event, Utterance


class OscForwarder:
    """Sends estimates and utterances over UDP, under `/emostream/STREAM/`."""

    def __init__(self, address: str, *, insecure: bool = False) -> None:
        host, port = host_and_port(address, "127.0.0.1:9000")
        require_local(address, insecure)
        try:
            self._client = SimpleUDPClient(host, port)
        except OSError as error:
            raise NetworkError(f"{address}: {error.strerror}") from None
        self._labels: list[str] = []

    def send(self, event: Event) -> Event:
        """Forward an event, and return it."""
        for name, values in self._messages(event):
            with suppress(BlockingIOError, ConnectionError):  # UDP promises no delivery.
                self._client.send_message(f"/emostream/{quote(event.stream, '')}/{name}", values)
        return event

    def _messages(self, event: Event) -> Iterator[tuple[str, list[str | float]]]:
        if isinstance(event, Utterance):
            yield "utterance", [event.emotion, event.confidence, event.start, event.end]
        if isinstance(event, Estimate):
            yield "speech", [int(event.speech)]
            yield "emotion", [event.stable_emotion or ""]
            for name in ("confidence", "arousal", "valence"):
                yield name, [getattr(event, name) or 0.0]
            # Zeros without speech, or whatever these drive would stay where it was.
            shares = event.probabilities or dict.fromkeys(self._labels, 0.0)
            self._labels = list(shares)
            for label, share in shares.items():
                yield f"probability/{quote(label, '')}", [share]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._client._sock.close()
