import threading
import time

import numpy as np
import pytest

from emostream import Recognizer, replay
from emostream.audio.ring import Block
from emostream.live import run_live
from tests.support import assert_same, of_type


def test_a_starved_consumer_catches_up_and_loses_nothing(wav, monkeypatch):
    """Each turn costs five steps' time, as when other threads hold the interpreter."""
    expected, push = of_type(replay(wav), "estimate"), Recognizer.push
    monkeypatch.setattr(Recognizer, "push", lambda *given: time.sleep(0.2) or push(*given))
    events = list(replay(wav, realtime=True))
    assert "lost_audio" not in [event.status for event in of_type(events, "status")]
    assert_same(
        [(e.t, e.probabilities) for e in of_type(events, "estimate")],
        [(e.t, e.probabilities) for e in expected],
    )


class Joined:
    """A source whose block n arrives at second n, and which hands them over `count` at a time."""

    name, channels = "joined", 1

    def __init__(self, rate, count):
        self.sample_rate, self._count = rate, count
        self._blocks = np.zeros((50, rate // 50), np.float32)

    def capture(self, stop, wanted_samples):
        for first in range(0, len(self._blocks), self._count):
            part = self._blocks[first : first + self._count]
            yield Block(part.reshape(-1, 1), list(range(first, first + len(part))), 0)


@pytest.mark.parametrize(("rate", "completing"), [(16_000, 1), (44_100, 2), (48_000, 2)])
@pytest.mark.parametrize("count", [1, 7, 50])
def test_an_estimate_has_the_arrival_of_the_block_that_completed_it(rate, completing, count):
    """A step is two blocks, and a resampler needs the start of a third."""
    events = run_live(Joined(rate, count), Recognizer(rate), lambda e: e, threading.Event())
    offset = time.time() - time.monotonic()
    arrivals = [e.captured_at - offset for e in of_type(events, "estimate")[:24]]
    assert arrivals == pytest.approx(completing + 2 * np.arange(24), abs=0.4)
