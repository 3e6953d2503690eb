"""Publishing events."""

import secrets
import threading
import time
from contextlib import AbstractContextManager, ExitStack, nullcontext
from typing import Self

import msgspec
import zmq

from emostream.errors import NetworkError
from emostream.net import wire
from emostream.net.addresses import DEFAULT_ADDRESS, endpoint
from emostream.net.keys import Keys
from emostream.net.sockets import bound
from emostream.recognition.events import Event

_LINGER_MS = 1_000
_PATIENCE_MS = 30_000
_POLL_MS = 100
_QUEUED_EVENTS = 10_000
"""For each subscriber: a second of 400 streams."""
_TOPIC_BYTES = 1 << 16


class Publisher:
    """Binds an address and sends events, from one thread at a time.

    A subscriber that falls behind loses events, and slows nobody. With `wait_for_subscriber`,
    nothing is sent before the first subscription, and nothing is dropped. An address that other
    machines can reach needs `keys`, or `insecure`.
    """

    def __init__(
        self,
        address: str = DEFAULT_ADDRESS,
        *,
        wait_for_subscriber: bool = False,
        keys: Keys | None = None,
        insecure: bool = False,
    ) -> None:
        self.address, self.keys = endpoint(address), keys
        self.run = secrets.token_hex(8)
        self._awaits_subscriber = wait_for_subscriber
        self._resources = ExitStack()
        kind = zmq.XPUB if wait_for_subscriber else zmq.PUB
        settings = {"sndhwm": _QUEUED_EVENTS, "linger": _LINGER_MS, "maxmsgsize": _TOPIC_BYTES}
        if wait_for_subscriber:
            settings |= {"xpub_nodrop": 1, "sndtimeo": _PATIENCE_MS, "linger": _PATIENCE_MS}
        opened = bound(kind, self.address, "--publish", keys, insecure, settings)
        self._socket = self._resources.enter_context(opened)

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
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


Publish = str | Publisher | None


def publishing(publish: Publish) -> AbstractContextManager[Publisher | None]:
    """Open a publisher for an address. One that is open already stays so."""
    return Publisher(publish) if isinstance(publish, str) else nullcontext(publish)
