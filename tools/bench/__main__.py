"""Runs the benchmarks."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile

import emostream
from bench import bounds, fuzz, interfaces, live, peers, serving, soak
from emostream.arrays import RATE, Floats
from emostream.audio.files import find_recordings, read_mono
from emostream.replaying import DEMO_RECORDING

_SECONDS = 120
_PARTS: dict[str, Callable[[Path], None]] = {
    "peers": peers.report,
    "live": live.report,
    "interfaces": interfaces.report,
    "large": interfaces.report_large,
    "report": interfaces.report_page,
    "serve": serving.report,
    "bounds": bounds.report,
    "fuzz": fuzz.report,
    "soak": soak.report,
    "soak-live": soak.report_live,
}


def continuous_speech(source: str) -> Floats:
    """Return two minutes of a recording's or a folder's utterances, without the pauses."""
    parts: list[Floats] = []
    for path in find_recordings(source):
        samples = np.hstack([*read_mono(path)])
        for event in emostream.replay(path):
            if isinstance(event, emostream.Utterance):
                parts.append(samples[round(event.start * RATE) : round(event.end * RATE)])
        if sum(map(len, parts)) >= _SECONDS * RATE:
            break
    return np.resize(np.hstack(parts), _SECONDS * RATE)


def main() -> None:
    """Run the chosen parts, or all."""
    parser = argparse.ArgumentParser(prog="python -m bench")
    parser.add_argument("--only", action="append", choices=_PARTS)
    parser.add_argument("--audio", default=DEMO_RECORDING, help="a recording or a folder of speech")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "speech.wav")
        soundfile.write(path, continuous_speech(arguments.audio), RATE)
        for name in arguments.only or _PARTS:
            _PARTS[name](path)
            print(flush=True)


if __name__ == "__main__":
    main()
