"""The ring buffer between a capture callback and its consumer."""

import threading
import time
from typing import NamedTuple

import numpy as np

from emostream.arrays import Floats

BLOCK_SECONDS = 0.02
_CAPACITY_SECONDS = 2


class Block(NamedTuple):
    """Captured audio, (n, channels): one or more of the ring's blocks, joined."""

    samples: Floats
    arrivals: list[float]
    """When each of them reached the process, on `time.monotonic`."""
    lost_before: int
    """How many samples are missing just before it."""


class RingBuffer:
    """Preallocated blocks for one writing and one reading thread.

    Each side advances only its own counter, and does so last, so neither ever waits for the other.
    When the ring is full, new blocks are dropped and counted.
    """

    def __init__(self, sample_rate: int, channels: int) -> None:
        self.block_samples = round(sample_rate * BLOCK_SECONDS)
        self._slots = slots = round(_CAPACITY_SECONDS / BLOCK_SECONDS)
        self._samples = np.zeros((slots, self.block_samples, channels), np.float32)
        self._lengths, self._lost, self._arrived = [0] * slots, [0] * slots, [0.0] * slots
        self._written = self._read = self._dropped = self._wake_at = 0
        self._bell = threading.Lock()  # Released to wake the reader; cheaper than an Event.

    def write(self, samples: Floats) -> None:
        """Copy in at most one block. Never blocks."""
        if self._written - self._read == self._slots:
            self._dropped += len(samples)
            return
        slot = self._written % self._slots
        self._samples[slot, : len(samples)] = samples
        self._lengths[slot], self._arrived[slot] = len(samples), time.monotonic()
        self._lost[slot], self._dropped = self._dropped, 0
        self._written += 1
        if self._written >= self._wake_at and self._bell.locked():
            self._bell.release()

    def read(self, timeout_seconds: float, wanted_samples: int = 1) -> Block | None:
        """Return a copy of all the blocks up to the next loss, or None if there are none.

        Waking a thread costs more than a block's work, so it sleeps until the wanted samples are
        there, or the time is out. A reader that is behind gets more at once, and so catches up.
        """
        self._wake_at = self._read + max(-(-wanted_samples // self.block_samples), 1)
        while self._written < self._wake_at and self._bell.acquire(timeout=timeout_seconds):
            pass
        slots: list[int] = []
        for number in range(self._read, self._written):
            if slots and self._lost[number % self._slots]:
                break
            slots.append(number % self._slots)
        if not slots:
            return None
        samples = np.concatenate([self._samples[slot, : self._lengths[slot]] for slot in slots])
        block = Block(samples, [self._arrived[slot] for slot in slots], self._lost[slots[0]])
        self._read += len(slots)
        return block

    @property
    def dropped(self) -> int:
        """Samples dropped since the last block that was kept."""
        return self._dropped
