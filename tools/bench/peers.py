"""`replay` beside openSMILE's descriptors, on one core, and what each stage costs."""

import cProfile
import os
import pstats
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import opensmile
import soundfile

import emostream
from emostream.cli.running import print_json

_ROUNDS = 5
_STAGES = {
    "decoding": ("files.py", "__iter__"),
    "order search": ("frft.py", "best_orders"),
    "spectra": ("frft.py", "band_powers"),
    "phase space": ("phase_space.py", "describe_windows"),
    "both networks": ("model.py", "_run"),
}


def _replay(path: Path) -> None:
    with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):
        print_json(emostream.replay(path), live=False)


def report(path: Path) -> None:
    """Print the speeds. The contenders take turns, and each keeps its best round."""
    samples, rate = soundfile.read(path, dtype="float32")
    seconds = len(samples) / rate
    contenders: dict[str, Callable[[], object]] = {"emostream replay": partial(_replay, path)}
    for name in ("eGeMAPSv02", "emobase"):
        smile = opensmile.Smile(
            opensmile.FeatureSet[name], opensmile.FeatureLevel.LowLevelDescriptors
        )
        contenders[f"openSMILE {name} descriptors"] = partial(smile.process_signal, samples, rate)
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(_ROUNDS):
        for name, run in contenders.items():
            began = time.perf_counter()
            run()
            best[name] = min(best[name], time.perf_counter() - began)

    ours = best["emostream replay"]
    print("| Work | Times real time | emostream is faster by |\n|---|---|---|")
    for name, spent in best.items():
        print(f"| {name} | {seconds / spent:.0f} | {spent / ours:.1f}x |")

    with cProfile.Profile() as profile:
        _replay(path)
    calls = pstats.Stats(profile).stats.items()  # type: ignore[attr-defined]
    spent_in = {(Path(file).name, function): row[3] for (file, _, function), row in calls}
    costs = {stage: spent_in[place] for stage, place in _STAGES.items()}
    costs |= {"levels, events, JSON and the rest": ours - sum(costs.values()), "all": ours}
    print("\n| Stage | µs per 10 ms frame |\n|---|---|")
    for stage, spent in costs.items():
        print(f"| {stage} | {spent / seconds * 1e4:.1f} |")
