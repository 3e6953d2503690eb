"""`listen` on a virtual microphone: delay to a subscriber, processor use and start-up time."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import zmq

from bench.processes import COMMAND, free_address
from bench.room import Room

_ADDRESS = free_address()
_SETTLE_SECONDS = 2
_SECONDS = 60
_CAPTURE_ONLY = """
import signal, sounddevice
with sounddevice.InputStream(44100, 882, "pulse", 2, latency=0.04, callback=lambda *_: None):
    signal.pause()
"""


def report(path: Path) -> None:
    """Print the figures, while the recording plays into the microphone."""
    print("| Measure | Result |\n|---|---|")
    with tempfile.TemporaryDirectory() as folder, Room(folder) as room:
        listen = [*COMMAND, "listen", "--device", "pulse", "--publish", _ADDRESS]
        for name, command in ("listen", listen), ("replay", [*COMMAND, "replay", str(path)]):
            waits = [_first_estimate_seconds(command, room) for _ in range(5)]
            print(f"| from starting `{name}` to its first estimate | {np.median(waits):.2f} s |")
        delays_ms, share = _follow(listen, room, path)
        floor = _capture_share(room)
        unplugged = _unplugged_seconds(listen, room)
    p50, p99 = np.percentile(delays_ms, [50, 99])
    print(f"| capture callback to subscriber | {p50:.2f} ms median, {p99:.2f} ms at p99 |")
    print(f"| processor time of `listen` | {share:.1%} of a core |")
    print(f"| processor time of PortAudio with an empty callback | {floor:.1%} of a core |")
    print(f"| from unplugging the device to `device_lost` | {unplugged:.2f} s |")


def _first_estimate_seconds(command: list[str], room: Room) -> float:
    began = time.perf_counter()
    with subprocess.Popen(command, env=room.env, stdout=subprocess.PIPE) as process:
        next(line for line in process.stdout or () if b'"estimate"' in line)
        waited = time.perf_counter() - began
        process.kill()
    return waited


def _capture_share(room: Room) -> float:
    with psutil.Popen([sys.executable, "-c", _CAPTURE_ONLY], env=room.env) as process:
        time.sleep(_SETTLE_SECONDS)
        percent: float = process.cpu_percent(_SECONDS / 4)
        process.kill()
    return percent / 100


def _unplugged_seconds(command: list[str], room: Room) -> float:
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with psutil.Popen(command, env=room.env, **pipes) as process:
        next(line for line in process.stdout if b'"heartbeat"' in line)
        began = time.perf_counter()
        room.unplug()
        next(line for line in process.stdout if b'"device_lost"' in line)
        waited = time.perf_counter() - began
        process.kill()
    return waited


def _follow(command: list[str], room: Room, path: Path) -> tuple[list[float], float]:
    with (
        zmq.Context() as context,
        context.socket(zmq.SUB) as client,
        psutil.Popen(command, env=room.env, stdout=subprocess.DEVNULL) as listener,
        room.play(path) as player,
    ):
        try:
            client.rcvtimeo = 30_000
            client.subscribe("estimate/")
            client.connect(_ADDRESS)
            for _ in range(25 * _SETTLE_SECONDS):
                client.recv()
            delays_ms, began, used = [], time.perf_counter(), sum(listener.cpu_times()[:2])
            for _ in range(25 * _SECONDS):
                frame, now = client.recv(), time.time()
                delays_ms.append(1000 * (now - json.loads(frame.partition(b" ")[2])["captured_at"]))
            return delays_ms, (sum(listener.cpu_times()[:2]) - used) / (time.perf_counter() - began)
        finally:
            listener.kill()
            player.kill()
