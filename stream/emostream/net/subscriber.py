"""Receiving events."""

import logging
from collections import deque
from collections.abc import Collection
from typing import Self, get_args

import zmq

from emostream.errors import NetworkError
from emostream.net import wire
from emostream.recognition.events import Estimate, Event

log = logging.getLogger(__name__)

TYPES: tuple[str, ...] = tuple(kind.type for kind in get_args(Event))
_POLL_MS = 200  # Windows lets Ctrl-C through only between waits.
_MAX_DRAIN = 100_000


class Subscription:
    """An iterator of events. It connects at once, and again whenever the publisher restarts."""

    def __init__(
        self, address: str, stream: str | None, types: Collection[str], *, latest: bool
    ) -> None:
        if unknown := set(types) - set(TYPES):
            raise NetworkError(f"'{min(unknown)}' is not a type of event: {', '.join(TYPES)}")
        self.address, self._latest = wire.endpoint(address), latest
        self._ready: deque[Event] = deque()
        self._warned = False
        self._socket: zmq.SyncSocket = zmq.SyncContext.instance().socket(zmq.SUB)
        self._socket.ipv6 = "[" in self.address
        self._socket.linger = 0
        self._socket.maxmsgsize = wire.MAX_MESSAGE_BYTES
        if (
            latest
        ):  # With a limit, a stalled reader's queue would keep the oldest and drop the newest.
            self._socket.rcvhwm = _MAX_DRAIN
        for kind in types:
            self._socket.subscribe(f"{kind}/" if stream is None else wire.topic(kind, stream))
        try:
            self._socket.connect(self.address)
        except zmq.ZMQError as error:
            self.close()
            raise NetworkError(f"{address}: {zmq.strerror(error.errno or 0)}") from None

    def receive(self, timeout_seconds: float) -> Event | None:
        """Return the next event, or None if none comes in time."""
        if not self._ready and self._socket.poll(round(timeout_seconds * 1000)):
            self._take()
        if self._latest:
            for _ in range(_MAX_DRAIN - len(self._ready)):
                if not self._socket.poll(0):
                    break
                self._take()
            newest = {e.stream: e for e in self._ready if isinstance(e, Estimate)}
            self._ready = deque(
                e for e in self._ready if not isinstance(e, Estimate) or newest[e.stream] is e
            )
        return self._ready.popleft() if self._ready else None

    def _take(self) -> None:
        if (event := wire.decode(self._socket.recv())) is not None:
            self._ready.append(event)
        elif not self._warned:
            log.warning("%s: skipping messages that are not emostream events", self.address)
            self._warned = True

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
        while not self._socket.closed:
            if (event := self.receive(_POLL_MS / 1000)) is not None:
                return event
        raise StopIteration

    def close(self) -> None:
        """Disconnect."""
        self._socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def subscribe(
    address: str = wire.DEFAULT_ADDRESS,
    *,
    stream: str | None = None,
    types: Collection[str] = TYPES,
    latest: bool = False,
) -> Subscription:
    """Yield a publisher's events, of one `stream` or of all.

    With `latest`, a reader that falls behind gets only the newest estimate of each stream, and
    still every event of the other types.
    """
    return Subscription(address, stream, types, latest=latest)
