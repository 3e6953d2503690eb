"""Long runs: a day through one recognizer, and `listen` with subscribers coming and going."""

import itertools
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import soundfile

import emostream
from bench.processes import COMMAND, free_address
from bench.room import Room
from emostream.arrays import RATE

_HOURS = 24
_LIVE_MINUTES = 20
_VISIT_SECONDS = 10


def _own_bytes(process: psutil.Process) -> int:
    """Leave out the pages of libraries, which the system takes back when it likes."""
    memory = process.memory_info()
    return int(memory.rss - memory.shared)


def report(path: Path) -> None:
    """Push the recording over and over, and compare its last pass with an early one."""
    samples, _ = soundfile.read(path, dtype="float32")
    recognizer, process = emostream.Recognizer(), psutil.Process()
    passes, count, wrong_times, kept, sizes = _HOURS * 3600 * RATE // len(samples), 0, 0, [], []
    for number in range(passes):
        events = (
            event for block in np.array_split(samples, 120) for event in recognizer.push(block)
        )
        estimates = [event for event in events if isinstance(event, emostream.Estimate)]
        wrong_times += sum(e.t != (count + n) * 640 / RATE for n, e in enumerate(estimates, 1))
        count += len(estimates)
        if number in (10, passes - 1):
            kept.append(estimates)
        if number in (11, passes - 2):
            sizes.append(_own_bytes(process))
    pairs = list(zip(*kept, strict=True))
    gap = max(abs((a.confidence or 0) - (b.confidence or 0)) for a, b in pairs)
    print(f"| {_HOURS} hours through one recognizer | Result |\n|---|---|")
    print(f"| growth of memory | {(sizes[1] - sizes[0]) / 1e6:.1f} MB |")
    print(f"| estimates whose time is not exact | {wrong_times} of {count:,} |")
    differing = sum(a.emotion != b.emotion for a, b in pairs)
    print(f"| emotions that differ, early and late | {differing} of {len(pairs)} |")
    print(f"| largest change of confidence between those | {gap:.5f} |")


def report_live(path: Path) -> None:
    """Subscribers visit in turn, while another stays connected and never reads."""
    address, sizes, offsets, missed, lost = free_address(), [], [], 0, 0.0
    command = [*COMMAND, "listen", "--device", "pulse", "--publish", address]
    with (
        tempfile.TemporaryDirectory() as folder,
        Room(folder) as room,
        psutil.Popen(command, env=room.env, stdout=subprocess.DEVNULL) as listener,
        emostream.subscribe(address),
    ):
        player = room.play(path)
        try:
            for _ in range(_LIVE_MINUTES * 60 // _VISIT_SECONDS):
                player = player if player.poll() is None else room.play(path)
                with emostream.subscribe(address) as visitor:
                    events = list(itertools.islice(visitor, 26 * _VISIT_SECONDS))
                estimates = [event for event in events if isinstance(event, emostream.Estimate)]
                offsets.append(min((e.captured_at or time.time()) - e.t for e in estimates))
                lost += sum(getattr(event, "lost_seconds", 0) or 0 for event in events)
                missed += visitor.missed
                sizes.append(_own_bytes(listener))
        finally:
            listener.kill()
            player.kill()
    print(f"| {_LIVE_MINUTES} minutes of `listen` | Result |\n|---|---|")
    print(f"| growth of memory after the first minute | {(sizes[-1] - sizes[5]) / 1e6:.1f} MB |")
    print(f"| messages missed by {len(sizes)} subscribers in turn | {missed} |")
    print(f"| audio reported lost | {lost:.2f} s |")
    print(f"| drift of `t` from the clock | {1000 * (offsets[-1] - offsets[0]):.0f} ms |")
