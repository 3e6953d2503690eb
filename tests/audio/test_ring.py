import threading
import time

import numpy as np
import pytest

from emostream.audio.gaps import GapMeter
from emostream.audio.health import Health
from emostream.audio.ring import RingBuffer


def test_a_full_ring_counts_what_it_drops_and_keeps_the_rest():
    ring, block = RingBuffer(1000, 1), np.empty((20, 1), np.float32)
    for number in range(130):
        block[:] = number
        ring.write(block)
    assert ring.read(0).samples[::20, 0].tolist() == list(range(100))
    assert ring.read(0) is None
    ring.write(block)
    assert ring.read(0).lost_before == 30 * 20


@pytest.mark.parametrize("seed", range(4))
def test_between_real_threads_every_sample_arrives_in_its_place_or_is_counted(seed):
    ring, random = RingBuffer(1000, 2), np.random.default_rng(seed)
    blocks = np.split(np.arange(60_000.0).repeat(2).reshape(-1, 2), 3000)

    def write(pauses):
        for block, pause in zip(blocks, pauses, strict=True):
            ring.write(block)
            if pause:
                time.sleep(0.001)

    writer = threading.Thread(target=write, args=(random.random(3000) < 0.02,))
    writer.start()
    position = 0
    while (running := writer.is_alive()) | (
        (block := ring.read(0.01, int(random.integers(90)))) is not None
    ):
        if block is not None:
            position += block.lost_before
            np.testing.assert_array_equal(
                block.samples.T, [np.arange(len(block.samples)) + position] * 2
            )
            position += len(block.samples)
            if running and random.random() < 0.01:
                time.sleep(0.005)
    assert position + ring.dropped == 60_000


def measured_loss(arrivals):
    meter = GapMeter(48_000)
    return sum(meter.measure(960, arrived) for arrived in arrivals) / 48_000


def test_jitter_bursts_and_a_slow_clock_are_no_loss():
    due = np.arange(100_000) * 0.02 * 1.0005
    late = due + np.random.default_rng(0).uniform(0, 0.03, len(due))
    late[500:550] = late[550]
    assert measured_loss(np.maximum.accumulate(late)) == 0


@pytest.mark.parametrize("gap_seconds", [0.1, 5.0])
def test_a_gap_is_measured(gap_seconds):
    arrivals = np.arange(400) * 0.02 + np.random.default_rng(0).uniform(0, 0.008, 400)
    arrivals[200:] += gap_seconds
    assert measured_loss(arrivals) == pytest.approx(gap_seconds, abs=0.01)


@pytest.mark.parametrize(
    ("gain", "expected"), [(0, ["no_signal"]), (1, []), (30, ["clipping"] * 2)]
)
def test_a_dead_or_clipping_input_is_named(speech, gain, expected):
    health = Health(16_000)
    blocks = np.clip(np.tile(speech, 2)[:160_000] * gain, -1, 1).reshape(-1, 320, 1)
    assert [complaint[0] for complaint in map(health.check, blocks) if complaint] == expected
