"""Helpers that several test files share."""

import json
import os
import resource
import subprocess
import time
from pathlib import Path

import msgspec
import numpy as np
import pytest

from bench.processes import COMMAND
from emostream import Recognizer, Status

ROOT = Path(__file__).parents[1]


def require(condition, reason):
    """Skip on a user's machine, but never in CI."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def heartbeat(stream, seq=0):
    return Status(1, stream, seq, 0.0, "heartbeat", "")


def join(publisher, subscription, stream):
    """Publish until the subscription has arrived, and then drain it."""
    wait_for(lambda: publisher.send(heartbeat(stream)) and subscription.receive(0.05))
    while subscription.receive(0.1):
        pass


def run(*arguments, **options):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, timeout=180, check=False, **options)


def small_disk(size, env=os.environ):
    """Options for a process whose files cannot grow past a size. It would cut bytecode short."""
    return {
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        "env": env | {"PYTHONDONTWRITEBYTECODE": "1"},
    }


def lines(output):
    return [json.loads(line) for line in output.splitlines()]


def assert_one_clear_line(result, *words, status=1):
    message = result.stderr.decode()
    assert (result.returncode, result.stdout) == (status, b""), message
    assert len(message.splitlines()) == 1, message
    for word in words:
        assert str(word) in message


def wait_for(condition, seconds=30, pause=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(pause)
    return result


def cut(samples, sizes):
    """Cut into blocks of these sizes, over and over."""
    ends = np.cumsum(np.resize(sizes, len(samples) * len(sizes) // sum(sizes) + len(sizes)))
    return np.split(samples, ends[ends < len(samples)])


def recognise(blocks, rate=16_000, **options):
    recognizer = Recognizer(rate, **options)
    return [event for block in blocks for event in recognizer.push(block)] + recognizer.flush()


def of_type(events, kind):
    return [e for e in events if (e["type"] if isinstance(e, dict) else e.type) == kind]


def assert_same(actual, expected, tolerance=1e-3):
    """Events, or any nesting of plain values, are equal but for small differences in numbers."""

    def compare(a, b):
        if isinstance(b, dict):
            assert list(a) == list(b)
            compare(list(a.values()), list(b.values()))
        elif isinstance(b, list | tuple):
            for pair in zip(a, b, strict=True):
                compare(*pair)
        elif isinstance(b, float):
            assert abs(a - b) <= tolerance
        else:
            assert a == b

    compare(msgspec.to_builtins(actual), msgspec.to_builtins(expected))
