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


class _Estimate(msgspec.Struct):
    stream: str
    t: float


def report(path: Path, counts: tuple[int, ...] = (50, 150, 200, 400)) -> None:
    """Print the delay from the moment that a block is due to its estimate at a subscriber."""
    samples, _ = soundfile.read(path, dtype="int16")
    blocks = [block.tobytes() for block in samples.reshape(-1, _BLOCK_SAMPLES)]
    print("| Streams | Median | p99 | Estimates | Core | Memory |\n|---|---|---|---|---|---|")
    for count in counts:
        ingest, publish = free_address(), free_address()
        options = "--ingest", ingest, "--publish", publish, "--max-streams", str(count)
        with psutil.Popen([*COMMAND, "serve", *options], stderr=subprocess.DEVNULL) as server:
            try:
                server.cpu_affinity([max(os.sched_getaffinity(0))])
                delays_ms, share = _load(blocks, count, ingest, publish, server)
                megabytes = server.memory_info().rss / 1e6
            finally:
                server.kill()
        p50, p99 = np.percentile(delays_ms, [50, 99])
        got = len(delays_ms) / (count * 25 * _SECONDS)
        cells = f"{p50:.0f} ms | {p99:.0f} ms | {got:.0%} | {share:.0%} | {megabytes:.0f} MB"
        print(f"| {count} | {cells} |", flush=True)


def _load(
    blocks: list[bytes], count: int, ingest: str, publish: str, server: psutil.Process
) -> tuple[list[float], float]:
    """The streams begin one after another within a second, each at its own place in the audio."""
    delays_ms, decode = [], msgspec.json.Decoder(_Estimate).decode
    with (
        zmq.Context() as context,
        context.socket(zmq.SUB) as sub,
        context.socket(zmq.DEALER) as out,
    ):
        sub.rcvhwm = out.sndhwm = out.linger = 0
        sub.subscribe("status/")
        sub.connect(publish)
        out.connect(ingest)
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
                elif (frame := sub.recv()).startswith(b"estimate"):
                    estimate = decode(frame.partition(b" ")[2])
                    if _SETTLE_SECONDS < estimate.t <= _SETTLE_SECONDS + _SECONDS:
                        needed = starts[int(estimate.stream)] + estimate.t
                        delays_ms.append(1000 * (time.perf_counter() - needed))
            out.send(b'{"stream":"%d","seq":%d,"sample_rate":16000}' % (stream, seq), zmq.SNDMORE)
            out.send(blocks[(37 * stream + seq) % len(blocks)])
        return delays_ms, (sum(server.cpu_times()[:2]) - used) / (
            time.perf_counter() - starts.min()
        )
