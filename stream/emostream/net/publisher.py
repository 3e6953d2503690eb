"""Publishing events."""

import secrets
import threading
import time
from typing import Self

import msgspec
import zmq

from emostream.errors import NetworkError
from emostream.net import wire
from emostream.recognition.events import Event

_LINGER_MS = 1_000
_PATIENCE_MS = 30_000
_POLL_MS = 100


class Publisher:
    """Binds an address and sends events, from one thread at a time.

    A subscriber that falls behind loses events, and slows nobody. With `wait_for_subscriber`,
    nothing is sent before the first subscription, and nothing is dropped. An address that other
    machines can reach needs `insecure`, since the events are not encrypted.
    """

    def __init__(
        self,
        address: str = wire.DEFAULT_ADDRESS,
        *,
        wait_for_subscriber: bool = False,
        insecure: bool = False,
    ) -> None:
        self.address = wire.endpoint(address)
        if not insecure and not wire.is_local(self.address):
            raise NetworkError(
                f"{address}: anyone on the network could read the events there;"
                " use 127.0.0.1, or accept that with --insecure"
            )
        self.run = secrets.token_hex(8)
        self._awaits_subscriber = wait_for_subscriber
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.XPUB if wait_for_subscriber else zmq.PUB)
        self._socket.ipv6 = "[" in self.address
        self._socket.maxmsgsize = wire.MAX_MESSAGE_BYTES
        self._socket.linger = _PATIENCE_MS if wait_for_subscriber else _LINGER_MS
        if wait_for_subscriber:
            self._socket.xpub_nodrop = True
            self._socket.sndtimeo = _PATIENCE_MS
        try:
            self._socket.bind(self.address)
        except zmq.ZMQError as error:
            self.close()
            reason = zmq.strerror(error.errno or 0)
            raise NetworkError(f"{address}: {reason}; choose another with --publish") from None

    def await_subscriber(self, stop: threading.Event | None = None) -> None:
        """With `wait_for_subscriber`, block until there has been one, or until `stop` is set."""
        while self._awaits_subscriber and not (stop and stop.is_set()):
            if self._socket.poll(_POLL_MS):
                time.sleep(_POLL_MS / 1000)  # Its other subscriptions are on their way.
                self._awaits_subscriber = False

    def send(self, event: Event) -> Event:
        """Publish an event, and return it as it was sent: with `run`."""
        self.await_subscriber()
        event = msgspec.structs.replace(event, run=self.run)
        try:
            self._socket.send(wire.encode(event))
        except zmq.Again:
            self._socket.linger = 0
            raise NetworkError(f"{self.address}: a subscriber has read nothing for 30 s") from None
        return event

    def close(self) -> None:
        """Deliver what is queued, within a bounded time, and free the address."""
        self._socket.close()
        self._context.term()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
