"""Utterances on their way through the second pass."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from emostream.arrays import Floats
from emostream.recognition.events import Event, Status, Summary, Utterance
from emostream.recognition.reading import Reader, Reading

if TYPE_CHECKING:
    from emostream.recognition.refiner import Refiner

_MAX_BACKLOG = 4


class Revisions:
    """Live, nothing waits for the encoder, and one that falls behind misses utterances."""

    def __init__(self, refiner: "Refiner | None", reader: Reader, *, live: bool) -> None:
        self._refiner, self._reader, self._live = refiner, reader, live
        self._worker = ThreadPoolExecutor(1, "emostream-refine")
        self._pending: deque[tuple[Utterance, Future[Floats]]] = deque()

    def submit(self, utterance: Utterance, samples: Floats, logits: Floats) -> bool:
        """Return whether a revision will follow."""
        if self._refiner is None or len(self._pending) >= _MAX_BACKLOG:
            return False
        self._pending.append(
            (utterance, self._worker.submit(self._refiner.revise, samples, logits))
        )
        return True

    def finished(self, *, wait: bool) -> Iterator[tuple[Utterance, Reading]]:
        """Yield utterances with their second readings, in order."""
        while self._pending and (wait or not self._live or self._pending[0][1].done()):
            utterance, revision = self._pending.popleft()
            yield utterance, self._reader.read(revision.result()[None])[0]


def settled(events: Iterable[Event]) -> Iterator[Event]:
    """Yield each utterance once, in order: as revised, or as it was if the encoder missed it."""
    waiting: dict[str, deque[Utterance]] = {}
    for event in events:
        own = waiting.setdefault(event.stream, deque())
        if isinstance(event, Utterance) and not event.refined:
            own.append(event)
            continue
        if isinstance(event, Utterance):
            while (first := own.popleft()).id != event.id:
                yield first
        elif isinstance(event, Summary) or (isinstance(event, Status) and event.status == "end"):
            yield from waiting.pop(event.stream)
        yield event
