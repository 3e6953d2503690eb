"""Receiving events."""

import logging
import math
import time
from collections import deque
from collections.abc import Collection, Iterable
from contextlib import ExitStack
from typing import Self

import zmq

from emostream.net import wire
from emostream.net.addresses import DEFAULT_ADDRESS, endpoint
from emostream.net.handshakes import Handshakes
from emostream.net.keys import Keys
from emostream.net.sockets import connected
from emostream.net.watch import Watch
from emostream.recognition.events import TYPES, Estimate, Event, Status, checked_types

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.2  # Windows lets Ctrl-C through only between waits.
_ASYNC_SECONDS = 0.005  # Nor can its default event loop wait on a ZeroMQ socket.
_MAX_DRAIN = 100_000
_STALE_SECONDS = 1


class Subscription:
    """Events, for `for` and `async for`. It connects at once, and again after a restart."""

    def __init__(
        self,
        address: str,
        stream: str | None,
        types: Collection[str],
        *,
        latest: bool,
        keys: Keys | None,
    ) -> None:
        self._types = checked_types(types)
        self.address, self._latest = endpoint(address), latest
        self._ready: deque[Event] = deque()
        self._watch, self._warned, self._usual_lag = Watch(), False, math.inf
        # A full queue keeps the oldest and drops the newest, so `latest` needs a long one.
        queued = _MAX_DRAIN if latest else 1000
        settings = {"linger": 0, "maxmsgsize": wire.MAX_MESSAGE_BYTES, "rcvhwm": queued}
        self._resources, self._handshakes = ExitStack(), Handshakes(self.address)
        opened = connected(zmq.SUB, self.address, keys, settings, self._handshakes.watch)
        self._socket = self._resources.enter_context(opened)
        self._resources.callback(self._handshakes.close)
        for kind in {*self._types, "status"}:  # The heartbeats tell whether the publisher lives.
            self._socket.subscribe(f"{kind}/" if stream is None else wire.topic(kind, stream))

    @property
    def missed(self) -> int:
        """How many messages are known to have been lost on the way."""
        return self._watch.missed

    def receive(self, timeout_seconds: float) -> Event | None:
        """Return the next event, or None if none comes in time."""
        deadline = time.monotonic() + timeout_seconds
        while True:
            wait = min(max(deadline - time.monotonic(), 0), _POLL_SECONDS)
            if not self._fill() and wait:
                if not self._socket.poll(math.ceil(wait * 1000)):
                    self._report(self._watch.waited(wait))
                self._fill()
            if self._latest:
                self._catch_up()
            if self._ready or time.monotonic() >= deadline:
                return self._ready.popleft() if self._ready else None

    def _fill(self) -> bool:
        """Read past what is filtered out, and return whether an event is ready."""
        for _ in range(_MAX_DRAIN):
            if self._ready or not self._take():
                break
        return bool(self._ready)

    def _take(self) -> bool:
        try:
            event = wire.decode(self._socket.recv(zmq.NOBLOCK))
        except zmq.Again:
            self._handshakes.retry_if_refused()
            return False
        if event is not None:
            self._report(self._watch.heard(event))
            if event.type in self._types:
                self._ready.append(event)
        elif not self._warned:
            log.warning("%s: skipping messages that are not emostream events", self.address)
            self._warned = True
        return True

    def _report(self, notices: Iterable[Status]) -> None:
        for notice in notices:
            if "status" in self._types:
                self._ready.append(notice)
            else:
                log.warning("%s: %s", self.address, notice.detail)

    def _catch_up(self) -> None:
        taken = sum(1 for _ in zip(range(_MAX_DRAIN), iter(self._take, False), strict=False))
        if not taken and len(self._ready) > 1:
            return
        newest = {e.stream: e for e in self._ready if isinstance(e, Estimate)}
        self._ready = deque(
            e
            for e in self._ready
            if not isinstance(e, Estimate) or (newest[e.stream] is e and self._is_fresh(e))
        )

    def _is_fresh(self, estimate: Estimate) -> bool:
        """Old estimates may still be on their way. The two machines' clocks need not agree."""
        if estimate.captured_at is None:
            return True
        lag = time.time() - estimate.captured_at
        self._usual_lag = min(lag, self._usual_lag + 0.01)
        return lag - self._usual_lag < _STALE_SECONDS

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
        while not self._socket.closed:
            if (event := self.receive(_POLL_SECONDS)) is not None:
                return event
        raise StopIteration

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        import asyncio

        await asyncio.sleep(0)
        while not self._socket.closed:
            if (event := self.receive(0)) is not None:
                return event
            await asyncio.sleep(_ASYNC_SECONDS)
            self._report(self._watch.waited(_ASYNC_SECONDS))
        raise StopAsyncIteration

    def close(self) -> None:
        """Disconnect."""
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()


def subscribe(
    address: str = DEFAULT_ADDRESS,
    *,
    stream: str | None = None,
    types: Collection[str] = TYPES,
    latest: bool = False,
    keys: Keys | None = None,
) -> Subscription:
    """Yield a publisher's events, of one `stream` or of all.

    Missed messages and a dead or restarted publisher come as statuses, or are logged if `types`
    leaves those out. With `latest`, a reader that falls behind gets only the newest estimate of
    each stream, and still every event of the other types.
    """
    return Subscription(address, stream, types, latest=latest, keys=keys)
