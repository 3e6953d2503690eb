"""What a subscriber can tell from the events that it gets, and from those that it does not."""

from collections.abc import Iterator
from typing import NamedTuple

from emostream.recognition.events import VERSION, Estimate, Event, Status, StatusName

SILENT_SECONDS = 3
_MAX_STREAMS = 50_000


class _Seen(NamedTuple):
    run: str | None
    seqs: dict[str, int]


def _notice(stream: str, t: float, status: StatusName, detail: str) -> Status:
    """Its `seq` is -1, since the publisher did not count it."""
    return Status(VERSION, stream, -1, t, status, detail)


class Watch:
    """Makes the statuses that report missed messages, and a dead or restarted publisher."""

    def __init__(self) -> None:
        self.missed = 0
        self._streams: dict[str, _Seen] = {}
        self._expecting = self._lost = False
        self._silence = 0.0

    def heard(self, event: Event) -> Iterator[Status]:
        """Take every event that arrives."""
        status = event.status if isinstance(event, Status) else None
        stream, t = event.stream, getattr(event, "t", getattr(event, "end", 0.0))
        if self._lost:
            yield _notice("", 0.0, "publisher_back", "the publisher is sending again")
        self._silence, self._lost = 0.0, False
        # Only a stream that beats, or gives estimates, promises more.
        if status in ("heartbeat", "end") or isinstance(event, Estimate):
            self._expecting = status != "end"
        seen = self._streams.get(stream)
        if seen and seen.run != event.run:
            yield _notice(stream, t, "publisher_restarted", "the publisher has restarted")
        if seen is None or seen.run != event.run or status == "start":
            if len(self._streams) >= _MAX_STREAMS:
                self._streams.clear()
            seen = self._streams[stream] = _Seen(event.run, {})
        if (gap := event.seq - 1 - seen.seqs.get(event.type, event.seq)) > 0:
            self.missed += gap
            yield _notice(stream, t, "missed", f"missed {gap} messages of type {event.type}")
        seen.seqs[event.type] = event.seq

    def waited(self, seconds: float) -> Iterator[Status]:
        """Take a wait in which nothing came. A reader's own delays thus never count."""
        self._silence += seconds
        if self._expecting and not self._lost and self._silence >= SILENT_SECONDS:
            self._lost = True
            detail = f"the publisher has been silent for {SILENT_SECONDS} s"
            yield _notice("", 0.0, "publisher_lost", detail)
