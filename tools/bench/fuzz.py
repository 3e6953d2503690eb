"""A bounded fuzzing run: each parser gets damaged input, and may only take it or refuse it."""

import random
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

import emostream
from emostream.ledger import Ledger
from emostream.net import addresses, ingest, wire
from emostream.recognition.model import SHIPPED_FOLDER
from emostream_train.datasets import load_clips
from emostream_train.methods import load_method

_SECONDS = 5
_TOKENS = (
    b'"',
    b"\\",
    b"\0",
    b"\xff",
    b"\n",
    b",",
    b"[" * 999,
    b"-1",
    b"1e999",
    b"9" * 5000,
    b"null",
)


def _damaged(data: bytes, chance: random.Random) -> bytes:
    for _ in range(chance.randint(1, 4)):
        at, other = chance.randrange(len(data) + 1), chance.randrange(len(data) + 1)
        new = chance.choice((b"", chance.randbytes(1), chance.choice(_TOKENS), data[other:][:9]))
        data = data[:at] + new + data[at + chance.randrange(4) :]
    return data


def report(path: Path) -> None:
    """Print how many inputs each parser took, and what else than a refusal it raised."""

    def through(name: str, read: Callable[[Path], object]) -> Callable[[bytes], object]:
        def parse(data: bytes) -> object:
            path.with_name(name).write_bytes(data)
            return read(path.with_name(name))

        return parse

    table = path.with_name("table.csv")
    with Ledger(table, ["a", "b"]) as ledger:
        ledger.write("a", [b"header\n"])
        ledger.write("b", [b"row\n"], "error")
    secret = emostream.make_keys(path.with_name("fuzzed"))[1]
    summary, model = next(emostream.replay(path, types=["summary"])), emostream.Model()
    parsers: dict[str, tuple[bytes, Callable[[bytes], object]]] = {
        "event": (wire.encode(summary), wire.decode),
        "audio header": (
            msgspec.json.encode(ingest.Header("a", 1, 8000, 2, "f32le", 5)),
            lambda data: ingest.parse([data, data[:16]]),
        ),
        "address": (b"tcp://[::1]:5556", lambda data: addresses.endpoint(data.decode("latin-1"))),
        "training table": (
            f'x\npath;emotion;speaker;split\n"{path.name}";sad;a;dev\nC:\\x\\{path.name};sad;a;dev'.encode(),
            through("t.csv", load_clips),
        ),
        "recipe": (
            (SHIPPED_FOLDER / "recipes/train/subband-svm.toml").read_bytes(),
            through("r.toml", lambda file: load_method(str(file))),
        ),
        "profile": (
            msgspec.json.encode(emostream.calibrate(path, model=model)),
            through("p.json", emostream.Profile.load),
        ),
        "key": (secret.read_bytes(), through("k", lambda file: emostream.Keys(file).own())),
        "batch journal": (
            path.with_name(".table.csv.done").read_bytes(),
            through(".table.csv.done", lambda _: Ledger(table, ["a", "b"]).__exit__(None)),
        ),
    }
    print("| Parser | Inputs | Failures |\n|---|---|---|")
    for name, (good, parse) in parsers.items():
        chance, count, failures = random.Random(0), 0, Counter[str]()
        deadline = time.monotonic() + _SECONDS
        while time.monotonic() < deadline:
            count += 1
            try:
                with suppress(emostream.EmostreamError, ingest.RefusedError):
                    parse(_damaged(good, chance))
            except Exception as error:
                failures[repr(error)[:60]] += 1
        print(f"| {name} | {count:,} | {failures.most_common(3) or 'none'} |", flush=True)
