"""Each interface, on small and large inputs."""

import os
import shutil
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

import emostream
from bench.chromium import chromium
from bench.peers import best_seconds
from bench.processes import measured
from emostream.arrays import RATE, Floats
from emostream.audio.resample import resample
from emostream.views.report import linked, page
from emostream.views.timeline import gather

_CLIPS = 10_000
_CLIP_SECONDS = 3


def report(path: Path) -> None:
    """Print speeds in Python, and then of whole commands, start-up included."""
    samples, _ = soundfile.read(path, dtype="float32")
    stereo = resample(samples, RATE, 48_000).repeat(2).reshape(-1, 2)
    calls: dict[str, Callable[[], object]] = {
        f"`push`, blocks of {ms} ms": partial(_push, samples, RATE * ms // 1000)
        for ms in (10, 20, 10_000)
    }
    for suffix in (".wav", ".mp3"):
        other = path.with_name(f"stereo{suffix}")
        soundfile.write(other, stereo, 48_000)
        calls[f"`replay()`, 48 kHz stereo {suffix}"] = partial(_replay, other)
    print("| Interface | Times real time | Seconds | Peak memory |\n|---|---|---|---|")
    for name, spent in best_seconds(calls, rounds=3).items():
        print(f"| {name} | {len(samples) / RATE / spent:.0f} | | |")

    hour = _repeated(samples, 1, path.with_name("hour.wav"))
    _command("`replay`, one hour", 3600, "replay", hour)
    _command("`replay -o .html`, one hour", 3600, "replay", hour, "-o", hour.with_suffix(".html"))
    for feature_set in ("mfcc", "phase-space", "subband", "prosody"):
        for suffix in (".csv", ".npz"):
            arguments = "features", hour, "--set", feature_set, "-o", hour.with_suffix(suffix)
            _command(f"`features --set {feature_set}`, one hour to {suffix}", 3600, *arguments)


def report_large(path: Path) -> None:
    """Print the speeds of one clip, of ten hours, and of ten thousand clips."""
    samples, _ = soundfile.read(path, dtype="float32")
    folder, distinct = path.with_name("clips"), len(samples) // (_CLIP_SECONDS * RATE)
    for number in range(_CLIPS):
        clip = folder / ("angry", "sad")[number % 2] / f"{number}.wav"
        clip.parent.mkdir(parents=True, exist_ok=True)
        if number < distinct:
            soundfile.write(clip, np.array_split(samples, distinct)[number], RATE)
        else:
            os.link(next(folder.glob(f"*/{number % distinct}.wav")), clip)
    print("| Interface | Times real time | Seconds | Peak memory |\n|---|---|---|---|")
    _command("`replay`, one clip of 3 s", _CLIP_SECONDS, "replay", clip)
    _command(
        "`replay`, ten hours", 36_000, "replay", _repeated(samples, 10, path.with_name("ten.wav"))
    )
    seconds = _CLIPS * _CLIP_SECONDS
    for jobs in "12":
        arguments = "replay", "--summary", "--jobs", jobs, folder, "-o", folder / f"{jobs}.csv"
        _command(f"`replay --summary --jobs {jobs} -o .csv`, {_CLIPS:,} clips", seconds, *arguments)
    picture = folder / "confusion.png"
    _command(
        "`evaluate --jobs 2`, the same clips",
        seconds,
        "evaluate",
        "--jobs",
        "2",
        folder,
        "-o",
        picture,
    )


def report_page(path: Path) -> None:
    """Print what an hour's HTML report costs to write and to open."""
    hour = _repeated(soundfile.read(path, dtype="float32")[0], 1, path.with_name("hour.wav"))
    target, began = hour.with_suffix(".html"), time.perf_counter()
    events = list(emostream.replay(hour, types=["utterance", "summary", "status"]))
    recognised = time.perf_counter()
    target.write_text("\n".join(page(gather(events), linked(str(hour), target))), "utf-8")
    written = time.perf_counter()
    print("| An hour's report | Seconds |\n|---|---|")
    print(f"| recognising | {recognised - began:.2f} |\n| writing | {written - recognised:.2f} |")
    if driver := shutil.which("chromedriver"):
        with chromium(driver) as browser:
            began = time.perf_counter()
            browser.get(target.as_uri())
            browser.get_screenshot_as_png()
            print(f"| opening and drawing in Chromium | {time.perf_counter() - began:.2f} |")


def _repeated(samples: Floats, hours: int, path: Path) -> Path:
    with soundfile.SoundFile(path, "w", RATE, 1) as file:
        for _ in range(hours * 3600 * RATE // len(samples)):
            file.write(samples)
    return path


def _push(samples: Floats, size: int) -> None:
    recognizer = emostream.Recognizer()
    for start in range(0, len(samples), size):
        recognizer.push(samples[start : start + size])


def _replay(path: Path) -> None:
    deque(emostream.replay(path), 0)


def _command(name: str, seconds: float, *arguments: str | Path) -> None:
    spent, megabytes = measured(*arguments)
    print(f"| {name} | {seconds / spent:.0f} | {spent:.1f} | {megabytes:.0f} MB |", flush=True)
