"""Input far past a limit is refused by name, in less memory than reading it would take."""

import os
import resource
import struct

import pytest

from tests.support import assert_one_clear_line, lines, run

CAP_BYTES, HUGE_BYTES = 1 << 30, 8 << 30


def capped(*arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))

    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # Each of its threads reserves memory.
    return run(*arguments, preexec_fn=cap, env=env)


def huge(path, head=b""):
    """A sparse file, which takes no room on the disk."""
    with path.open("wb") as file:
        file.write(head)
        file.truncate(HUGE_BYTES)
    return path


def huge_wav(folder, rate, channels):
    form = struct.pack("<IHHIIHH", 16, 1, channels, rate, 2 * rate * channels, 2 * channels, 16)
    endless = b"\xff" * 4
    return huge(folder / "huge.wav", b"RIFF" + endless + b"WAVEfmt " + form + b"data" + endless)


@pytest.mark.parametrize(("option", "words"), [("--model", "500 MB"), ("--profile", "profile")])
def test_a_huge_model_or_profile(wav, option, words):
    assert_one_clear_line(capped("replay", wav, option, huge(wav.with_name("huge"))), "huge", words)


def test_a_huge_table(tmp_path):
    table = huge(tmp_path / "huge.csv", b"path,emotion\n")
    assert_one_clear_line(capped("evaluate", table, "-o", tmp_path / "a.png"), "huge.csv", "50 MB")


@pytest.mark.parametrize(
    ("rate", "channels", "words"), [(1, 1, "4000"), (10**8, 1, "384000"), (16_000, 65, "64")]
)
def test_a_huge_recording_with_an_absurd_header(tmp_path, rate, channels, words):
    result = capped("replay", "--summary", huge_wav(tmp_path, rate, channels))
    assert_one_clear_line(result, "huge.wav", words)


def test_a_recording_at_the_limits_fits_too(tmp_path):
    result = capped("replay", "--summary", "--end", 5, huge_wav(tmp_path, 384_000, 64))
    assert lines(result.stdout)[0]["duration"] == 5
