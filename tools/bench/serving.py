"""`serve` on one core, under real-time streams from this process."""

import os
import subprocess
import time
from pathlib import Path

import msgspec
import numpy as np
import psutil
import soundfile
import zmq

from bench.processes import COMMAND, free_address
from emostream.arrays import RATE

_BLOCK_SAMPLES = RATE // 50
_SECONDS, _SETTLE_SECONDS = 20, 3
_LOADS = (50, False), (150, False), (200, False), (250, False), (400, False), (150, True)
"""How many streams, and whether another client floods the server."""
_FLOOD_BLOCKS, _FLOOD_MALFORMED = 200, 20
"""What that client sends for each block of a real-time stream."""


class _Estimate(msgspec.Struct):
    stream: str
    t: float


def report(path: Path) -> None:
    """Print the delay from the moment that a block is due to its estimate at a subscriber."""
    samples, _ = soundfile.read(path, dtype="int16")
    blocks = [block.tobytes() for block in samples.reshape(-1, _BLOCK_SAMPLES)]
    print("| Streams | Median | p99 | Estimates | Core | Memory |\n|---|---|---|---|---|---|")
    for count, flooded in _LOADS:
        ingest, publish = free_address(), free_address()
        options = "--ingest", ingest, "--publish", publish, "--max-streams", str(count + flooded)
        with psutil.Popen([*COMMAND, "serve", *options], stderr=subprocess.DEVNULL) as server:
            try:
                server.cpu_affinity([max(os.sched_getaffinity(0))])
                delays_ms, share = _load(blocks, count, flooded, ingest, publish, server)
                megabytes = server.memory_info().rss / 1e6
            finally:
                server.kill()
        p50, p99 = np.percentile(delays_ms, [50, 99])
        got = len(delays_ms) / (count * 25 * _SECONDS)
        cells = f"{p50:.0f} ms | {p99:.0f} ms | {got:.0%} | {share:.0%} | {megabytes:.0f} MB"
        print(f"| {count}{', beside a flood' * flooded} | {cells} |", flush=True)


def _load(
    blocks: list[bytes],
    count: int,
    flooded: bool,
    ingest: str,
    publish: str,
    server: psutil.Process,
) -> tuple[list[float], float]:
    """The streams begin one after another within a second, each at its own place in the audio."""
    delays_ms, decode = [], msgspec.json.Decoder(_Estimate).decode
    with (
        zmq.Context() as context,
        context.socket(zmq.SUB) as sub,
        context.socket(zmq.DEALER) as out,
        context.socket(zmq.DEALER) as flood,
    ):
        sub.rcvhwm = out.sndhwm = out.linger = 0
        sub.subscribe("status/")
        sub.connect(publish)
        out.connect(ingest)
        flood.linger, burst = 0, b"".join(blocks[:_FLOOD_BLOCKS])
        flood.connect(ingest)
        sub.recv()
        sub.unsubscribe("status/")
        sub.subscribe("estimate/")
        starts = time.perf_counter() + np.random.default_rng(0).random(count)
        seqs = np.arange(50 * (_SETTLE_SECONDS + _SECONDS + 1))
        due = (starts[:, None] + (seqs + 1) / 50).ravel()
        order, used = np.argsort(due), sum(server.cpu_times()[:2])
        for moment, number in zip(due[order].tolist(), order.tolist(), strict=True):
            stream, seq = divmod(number, len(seqs))
            while sub.get(zmq.EVENTS) or moment > time.perf_counter():
                if not sub.get(zmq.EVENTS):
                    time.sleep(0.001)
                elif (frame := sub.recv()).removeprefix(b"estimate/")[:1].isdigit():
                    estimate = decode(frame.partition(b" ")[2])
                    if _SETTLE_SECONDS < estimate.t <= _SETTLE_SECONDS + _SECONDS:
                        needed = starts[int(estimate.stream)] + estimate.t
                        delays_ms.append(1000 * (time.perf_counter() - needed))
            out.send(b'{"stream":"%d","seq":%d,"sample_rate":16000}' % (stream, seq), zmq.SNDMORE)
            out.send(blocks[(37 * stream + seq) % len(blocks)])
            if flooded and not stream:
                flood.send_multipart(
                    [b'{"stream":"flood","seq":%d,"sample_rate":16000}' % seq, burst]
                )
                for _ in range(_FLOOD_MALFORMED):
                    flood.send(b"malformed")
        return delays_ms, (sum(server.cpu_times()[:2]) - used) / (
            time.perf_counter() - starts.min()
        )
