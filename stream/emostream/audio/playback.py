"""A recording that arrives as a microphone's audio would."""

import threading
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future

import numpy as np

from emostream.arrays import Floats
from emostream.audio.files import Recording
from emostream.audio.ring import Block, RingBuffer
from emostream.audio.source import Notice

_POLL_SECONDS = 0.1


class Playback:
    """A thread writes 20 ms blocks into a ring buffer, each when its last sample is due."""

    def __init__(self, recording: Recording) -> None:
        self.name, self.sample_rate = recording.source, recording.sample_rate
        self._recording, self.channels = recording, recording.channels

    def capture(
        self, stop: threading.Event, wanted_samples: Callable[[], int]
    ) -> Generator[Block | Notice | None]:
        """Play the recording, and close it."""
        ring = RingBuffer(self.sample_rate, self._recording.channels)
        played: Future[None] = Future()
        # A daemon, since a silent pipe would hold it for ever.
        threading.Thread(target=self._play, args=(ring, stop, played), daemon=True).start()
        while not stop.is_set():
            finished = played.done()
            block = ring.read(0 if finished else _POLL_SECONDS, wanted_samples())
            if block is None and finished:
                played.result()
                break
            yield block
        if ring.dropped:
            yield Block(np.empty((0, self._recording.channels), np.float32), [], ring.dropped)
        if self._recording.damage:
            yield Notice("damaged", self._recording.damage)

    def _play(self, ring: RingBuffer, stop: threading.Event, played: Future[None]) -> None:
        try:
            with self._recording:
                due = time.monotonic()
                for block in self._blocks(ring.block_samples):
                    # After a stall, go on from now instead of flooding the ring.
                    due = max(due, time.monotonic() - 0.5) + len(block) / self.sample_rate
                    if stop.wait(due - time.monotonic()):
                        break
                    ring.write(block)
        except Exception as error:
            played.set_exception(error)
        else:
            played.set_result(None)

    def _blocks(self, size: int) -> Iterator[Floats]:
        rest = np.empty((0, self._recording.channels), np.float32)
        for decoded in self._recording:
            rest = np.concatenate((rest, decoded))
            while len(rest) >= size:
                yield rest[:size]
                rest = rest[size:]
        if len(rest):
            yield rest
