"""Many live streams in one process."""

import itertools
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Self

import msgspec
import zmq

from emostream.audio.files import StrPath
from emostream.features.steps import STEP_SECONDS
from emostream.net import ingest
from emostream.net.addresses import DEFAULT_ADDRESS, DEFAULT_INGEST, endpoint
from emostream.net.backlog import Backlog
from emostream.net.ingest import Header, RefusedError
from emostream.net.keys import Keys
from emostream.net.metrics import Metrics
from emostream.net.publisher import Publisher
from emostream.net.sockets import bound
from emostream.recognition.events import Event
from emostream.recognition.model import Model, load_model
from emostream.recognition.recognizer import Recognizer, push_together

_MAX_BACKLOG_BYTES = 100_000_000
_BATCH_STREAMS = 64
_STEPS_A_ROUND = 5
"""A stream that is behind catches up by so much a round, and holds the others up no longer."""
_GATHER_SECONDS = 0.02
_REFUSALS_A_SECOND = 100
# Larger messages than 4 MiB are cut off by ZeroMQ itself, before they take up memory.
_SOCKET = {"linger": 0, "rcvhwm": 1000, "sndhwm": 10, "maxmsgsize": 4 * ingest.MAX_AUDIO_BYTES}


@dataclass(slots=True)
class _Stream:
    owner: bytes
    backlog: Backlog
    recognizer: Recognizer
    next_beat: float
    heard_at: float
    wanted_bytes: int = 0
    ending: str | None = None


class Server:
    """Takes audio from DEALER sockets at `ingest`, and publishes every stream's events.

    Both addresses are bound at once, under the same `keys`. `metrics` is a port or `HOST:PORT`.
    """

    def __init__(
        self,
        ingest: str = DEFAULT_INGEST,
        publish: str = DEFAULT_ADDRESS,
        *,
        model: StrPath | Model = "default",
        max_streams: int = 200,
        idle_seconds: float = 10,
        metrics: str | None = None,
        keys: Keys | None = None,
        insecure: bool = False,
    ) -> None:
        self._max_streams, self._idle_seconds = max_streams, idle_seconds
        self._model, self.metrics = load_model(model), Metrics()
        self._own = Recognizer(stream="", model=self._model)  # Counts the server's own statuses.
        self._streams: dict[str, _Stream] = {}
        self._ended: list[_Stream] = []
        self._told: set[tuple[bytes, str, str]] = set()
        with ExitStack() as stack:
            self._publisher = stack.enter_context(Publisher(publish, keys=keys, insecure=insecure))
            opened = bound(zmq.ROUTER, endpoint(ingest), "--ingest", keys, insecure, _SOCKET)
            self._socket = stack.enter_context(opened)
            if metrics:
                stack.enter_context(self.metrics.served(metrics, insecure=insecure))
            self._resources = stack.pop_all()

    def run(self, stop: threading.Event | None = None) -> None:
        """Serve until `stop` is set; then end every stream with its last utterance."""
        next_beat, behind = 0.0, False
        while not (stop and stop.is_set()):
            began = time.monotonic()
            self._socket.poll(0 if behind else 100)
            self._receive()
            behind = self._recognise()
            if began >= next_beat:
                next_beat = began + 1
                self._told.clear()
                if not self._streams:
                    self._publish([self._own.status("heartbeat")])
            # The more streams there are, the more it pays to let a batch gather.
            gather = _GATHER_SECONDS * min(len(self._streams) / _BATCH_STREAMS, 1)
            if not behind:
                time.sleep(max(began + gather - time.monotonic(), 0))
        for stream in self._all():
            if len(stream.backlog) and self._is_behind(stream):
                stream.backlog.shed()
            self._end(stream, "the server stopped")
        while self._ended:
            self._recognise()
        self._publish([self._own.status("end")])

    def _all(self) -> list[_Stream]:
        return [*self._ended, *self._streams.values()]

    def _receive(self) -> None:
        now, receive, at_once = time.monotonic(), self._socket.recv, int(zmq.NOBLOCK)
        with suppress(zmq.Again):
            while time.monotonic() < now + 2 * _GATHER_SECONDS:
                # `recv_multipart` would ask the socket, in Python, whether more follows.
                peer, parts, more = receive(at_once), [], True
                while more:
                    frame = receive(copy=False)
                    parts.append(frame.bytes)
                    more = frame.more
                try:
                    self._accept(peer, *ingest.parse(parts), now)
                except RefusedError as refusal:
                    self._refuse(peer, refusal)

    def _accept(self, peer: bytes, header: Header, audio: bytes, now: float) -> None:
        stream = self._streams.get(header.stream)
        if stream is None:
            if not audio:
                return
            if len(self._streams) >= self._max_streams or len(self._ended) >= self._max_streams:
                detail = f"the server is full, with {self._max_streams} streams"
                raise RefusedError("too_many_streams", detail, header.stream)
            recognizer = Recognizer(header.sample_rate, stream=header.stream, model=self._model)
            stream = _Stream(peer, Backlog(header), recognizer, 0, now)
            self._streams[header.stream] = stream
        elif stream.owner != peer:
            raise RefusedError("name_in_use", "another client is using this name", header.stream)
        if audio or header.lost_samples:
            stream.backlog.add(header, audio, time.time())
        stream.heard_at = now
        if not audio:
            self._end(stream, "")

    def _end(self, stream: _Stream, detail: str) -> None:
        """Its name is free at once, and its backlog is still recognised."""
        if stream.ending is None:
            stream.ending = detail
            self._ended.append(self._streams.pop(stream.backlog.header.stream))

    def _refuse(self, peer: bytes, refusal: RefusedError) -> None:
        """Every refusal is counted; the same one is told once a second."""
        self.metrics.refusals.labels(refusal.reason).inc()
        told = peer, refusal.reason, refusal.stream
        if told not in self._told and len(self._told) < _REFUSALS_A_SECOND:
            self._told.add(told)
            named = f"{refusal.stream}: " * bool(refusal.stream)
            status = self._publisher.send(self._own.status("refused", named + refusal.detail))
            answer = msgspec.structs.replace(status, stream=refusal.stream)
            self._socket.send_multipart([peer, msgspec.json.encode(answer)])

    def _recognise(self) -> bool:
        """Do one round, and return whether there is more to do."""
        everyone = self._all()
        self.metrics.streams.set(len(self._streams))
        if sum(stream.backlog.size_bytes for stream in everyone) > _MAX_BACKLOG_BYTES:
            max(everyone, key=lambda stream: stream.backlog.size_bytes).backlog.shed()
        # A stream waits for the end of an earlier one with its name.
        first = {stream.backlog.header.stream: stream for stream in reversed(everyone)}
        ready, served = self._ready(first.values()), list[_Stream]()
        while batch := list(itertools.islice(ready, _BATCH_STREAMS)):
            self._push(batch)
            served += batch
        return bool(self._ended) or any(map(self._is_behind, served))

    def _ready(self, streams: Iterable[_Stream]) -> Iterator[_Stream]:
        now = time.monotonic()
        for stream in streams:
            recognizer, waiting = stream.recognizer, len(stream.backlog)
            if now >= stream.next_beat:
                if stream.next_beat:
                    self._publish([recognizer.status("heartbeat")])
                else:
                    self._publish([recognizer.status("start", f"{recognizer.sample_rate} Hz")])
                stream.next_beat = now + 1
            if stream.ending is None and now - stream.heard_at > self._idle_seconds:
                self.metrics.expired.inc()
                self._end(stream, f"expired: no audio came for {self._idle_seconds:g} s")
            if waiting and (stream.ending is not None or self._is_behind(stream)):
                yield stream
            elif stream.ending is not None:
                self._publish([*recognizer.flush(), recognizer.status("end", stream.ending)])
                self._ended = [other for other in self._ended if other is not stream]

    @staticmethod
    def _is_behind(stream: _Stream) -> bool:
        return stream.backlog.size_bytes > stream.wanted_bytes

    def _push(self, streams: list[_Stream]) -> None:
        pushes = []
        for stream in streams:
            recognizer, backlog = stream.recognizer, stream.backlog
            piece = backlog.take(int(_STEPS_A_ROUND * STEP_SECONDS * recognizer.sample_rate))
            if piece.lost_samples:
                self.metrics.lost.inc(piece.lost_samples / recognizer.sample_rate)
                self._publish(recognizer.skip(piece.lost_samples))
            pushes.append((recognizer, backlog.header.samples(piece.audio), piece.arrived))
        results = push_together(pushes)
        for stream, (recognizer, _, arrived), events in zip(streams, pushes, results, strict=True):
            self._publish(events)
            stream.wanted_bytes = recognizer.wanted_samples() * stream.backlog.frame_bytes - 1
            self.metrics.lag.observe(time.time() - arrived)

    def _publish(self, events: Iterable[Event]) -> None:
        for event in events:
            self._publisher.send(event)

    def close(self) -> None:
        """Free the addresses."""
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
