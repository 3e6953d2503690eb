"""`replay` beside openSMILE's descriptors, on one core, and what each stage costs."""

import cProfile
import os
import pstats
import time
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import get_args

import opensmile
import soundfile

import emostream
from emostream.cli.running import print_json
from emostream.features.tables import FeatureSet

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


def best_seconds(calls: Mapping[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    """Let the calls take turns, and return each one's best round."""
    best = dict.fromkeys(calls, float("inf"))
    for _ in range(rounds):
        for name, call in calls.items():
            began = time.perf_counter()
            call()
            best[name] = min(best[name], time.perf_counter() - began)
    return best


def report(path: Path) -> None:
    """Print the speeds, and their ratios to the peers'."""
    samples, rate = soundfile.read(path, dtype="float32")
    seconds = len(samples) / rate
    contenders: dict[str, Callable[[], object]] = {
        "`replay`, to JSON lines": partial(_replay, path)
    }
    for name in ("eGeMAPSv02", "emobase"):
        smile = opensmile.Smile(
            opensmile.FeatureSet[name], opensmile.FeatureLevel.LowLevelDescriptors
        )
        contenders[f"openSMILE {name} descriptors"] = partial(smile.process_signal, samples, rate)
    for feature_set in get_args(FeatureSet):
        contenders[f"`feature_table`, {feature_set}"] = partial(
            emostream.feature_table, path, feature_set
        )
    best = best_seconds(contenders)

    ours = next(iter(best.values()))
    peers = [spent for name, spent in best.items() if name.startswith("openSMILE")]
    print("| Work | Times real time | Against eGeMAPSv02 | Against emobase |\n|---|---|---|---|")
    for name, spent in best.items():
        ratios = " | ".join(f"{peer / spent:.2f}x" for peer in peers)
        print(f"| {name} | {seconds / spent:.0f} | {ratios} |")

    with cProfile.Profile() as profile:
        _replay(path)
    calls = pstats.Stats(profile).stats.items()  # type: ignore[attr-defined]
    spent_in = {(Path(file).name, function): row[3] for (file, _, function), row in calls}
    costs = {stage: spent_in[place] for stage, place in _STAGES.items()}
    costs |= {"levels, events, JSON and the rest": ours - sum(costs.values()), "all": ours}
    print("\n| Stage | µs per 10 ms frame |\n|---|---|")
    for stage, spent in costs.items():
        print(f"| {stage} | {spent / seconds * 1e4:.1f} |")
