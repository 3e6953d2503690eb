"""The consumer thread: from a live source, through a recognizer, to the caller."""

import queue
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing

import msgspec

from emostream.audio.health import Health
from emostream.audio.ring import BLOCK_SECONDS, Block
from emostream.audio.source import LiveSource, Notice
from emostream.features.steps import STEP_SECONDS
from emostream.recognition.events import Estimate, Event
from emostream.recognition.recognizer import Recognizer

_MAX_BACKLOG = 15_000
"""Ten minutes of estimates. A caller who is further behind loses the oldest events."""
_POLL_SECONDS = 0.2


def run_live(
    source: LiveSource,
    recognizer: Recognizer,
    deliver: Callable[[Event], Event],
    stop: threading.Event | None,
) -> Generator[Event]:
    """Yield the stream's events. A slow caller delays neither recognition nor `deliver`."""
    backlog: queue.SimpleQueue[Event | Exception | None] = queue.SimpleQueue()
    ending = threading.Event()

    def consume() -> None:
        try:
            for event in _recognise(source, recognizer, ending):
                sent = deliver(event)
                if backlog.qsize() >= _MAX_BACKLOG:
                    backlog.get()
                backlog.put(sent)
                if stop and stop.is_set():
                    ending.set()
        except Exception as error:
            backlog.put(error)
        backlog.put(None)

    thread = threading.Thread(target=consume, name="emostream-consumer", daemon=True)
    thread.start()
    try:
        while True:
            try:
                item = backlog.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            if item is None:
                return
            if isinstance(item, Exception):
                raise item
            yield item
    finally:
        ending.set()
        thread.join()


def _recognise(
    source: LiveSource, recognizer: Recognizer, stop: threading.Event
) -> Iterator[Event]:
    health, next_beat, paused = Health(source.sample_rate), None, False
    with closing(source.capture(stop, recognizer.wanted_samples)) as items:
        for item in items:
            now = time.monotonic()
            if next_beat is None:
                yield recognizer.status("start", f"{source.name}, {source.sample_rate} Hz")
                next_beat = now + 1
            if isinstance(item, Block):
                if item.lost_before:
                    yield from recognizer.skip(item.lost_before)
                yield from _push(recognizer, item)
                if not paused and (complaint := health.check(item.samples)):
                    yield recognizer.status(*complaint)
            elif isinstance(item, Notice):
                paused = {"paused": True, "resumed": False}.get(item.status, paused)
                yield recognizer.status(*item)
            if now >= next_beat:
                yield recognizer.status("heartbeat")
                next_beat = now + 1 - (now - next_beat) % 1
    yield from recognizer.flush()
    yield recognizer.status("end")


def _push(recognizer: Recognizer, block: Block) -> Iterator[Event]:
    """Each estimate gets the arrival of the part of the block that completed it."""
    rate, unix_offset = recognizer.sample_rate, time.time() - time.monotonic()
    last_needed = recognizer.wanted_samples() - 1.0
    for event in recognizer.push(block.samples):
        if isinstance(event, Estimate):
            part = min(int(last_needed / round(BLOCK_SECONDS * rate)), len(block.arrivals) - 1)
            event = msgspec.structs.replace(event, captured_at=unix_offset + block.arrivals[part])
            last_needed += STEP_SECONDS * rate
        yield event
