"""Each interface, on small and large inputs."""

import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import soundfile

import emostream
from emostream.arrays import RATE, Floats
from emostream.audio.resample import resample

_CLIPS = 1000
_CLIP_SECONDS = 3


def report(path: Path) -> None:
    """Print speeds in Python, and then of whole commands, start-up included."""
    samples, _ = soundfile.read(path, dtype="float32")
    seconds = len(samples) / RATE
    stereo = resample(samples, RATE, 48_000).repeat(2).reshape(-1, 2)
    calls: dict[str, Callable[[], object]] = {
        f"`push`, blocks of {ms} ms": partial(_push, samples, RATE * ms // 1000)
        for ms in (10, 20, 10_000)
    }
    for suffix in (".wav", ".mp3"):
        other = path.with_name(f"stereo{suffix}")
        soundfile.write(other, stereo, 48_000)
        calls[f"`replay()`, 48 kHz stereo {suffix}"] = partial(_replay, other)
    print("| Interface | Times real time | Peak memory |\n|---|---|---|")
    for name, call in calls.items():
        print(f"| {name} | {seconds / min(_timed(call) for _ in range(3)):.0f} | |")

    hour, folder = path.with_name("hour.wav"), path.with_name("clips")
    soundfile.write(hour, np.resize(samples, 3600 * RATE), RATE)
    folder.mkdir()
    for number, clip in enumerate(np.resize(samples, (_CLIPS, _CLIP_SECONDS * RATE))):
        soundfile.write(folder / f"{number}.wav", clip, RATE)
    _command("`replay`, one hour", 3600, "replay", hour)
    _command(
        f"`replay --summary`, {_CLIPS} clips of 3 s",
        _CLIPS * _CLIP_SECONDS,
        "replay",
        "--summary",
        folder,
    )
    for feature_set in ("mfcc", "phase-space"):
        for suffix in (".csv", ".npz"):
            name = f"`features --set {feature_set}`, one hour to {suffix}"
            _command(
                name, 3600, "features", hour, "--set", feature_set, "-o", hour.with_suffix(suffix)
            )


def _timed(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def _push(samples: Floats, size: int) -> None:
    recognizer = emostream.Recognizer()
    for start in range(0, len(samples), size):
        recognizer.push(samples[start : start + size])


def _replay(path: Path) -> None:
    deque(emostream.replay(path), 0)


def _command(name: str, seconds: float, *arguments: str | Path) -> None:
    began, peak = time.perf_counter(), 0
    with psutil.Popen(
        [sys.executable, "-m", "emostream", *arguments], stdout=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
    if process.returncode:
        raise RuntimeError(f"{name} failed")
    print(
        f"| {name} | {seconds / (time.perf_counter() - began):.0f} | {peak / 1e6:.0f} MB |",
        flush=True,
    )
