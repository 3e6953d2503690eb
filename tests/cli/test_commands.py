import csv
import json
import os
import shutil
import signal
import subprocess
import time

import numpy as np
import psutil
import pytest
import soundfile

from emostream import Publisher, feature_table, replay
from emostream.replaying import DEMO_RECORDING
from tests.support import assert_one_clear_line, assert_same, lines, of_type, run, wait_for


def test_replay_into_a_pipe_prints_the_librarys_events_and_nothing_else(wav):
    result = run("replay", wav)
    assert (result.returncode, result.stderr) == (0, b"")
    assert_same(lines(result.stdout), list(replay(wav)), 0)


def test_standard_input_gives_the_same_result_as_the_file(wav):
    (piped,) = lines(run("replay", "-", "--summary", input=wav.read_bytes()).stdout)
    assert piped["source"] == "-"
    assert_same(piped["probabilities"], of_type(replay(wav), "summary")[0].probabilities)


def test_one_bad_file_does_not_stop_a_folder(wav):
    wav.with_name("bad.wav").write_text("not audio")
    shutil.copy(wav, os.fsencode(wav.parent) + b"/z\xff.wav")
    result = run("replay", "--summary", wav.parent)
    assert result.returncode == 1
    assert [event["source"] for event in lines(result.stdout)] == [
        str(wav),
        f"{wav.parent}/z\\udcff.wav",
    ]
    assert result.stderr.decode().count("\n") == 1
    assert b"bad.wav" in result.stderr


@pytest.mark.parametrize("content", [None, b"", b"not audio"])
@pytest.mark.parametrize("command", ["replay", "features"])
def test_an_unreadable_file_gets_one_clear_line(tmp_path, command, content):
    path = tmp_path / "broken\x1b[31m.wav"
    if content is not None:
        path.write_bytes(content)
    assert_one_clear_line(run(command, path), "broken\\x1b[31m.wav")


@pytest.mark.parametrize("command", ["listen", "demo"])
def test_a_port_in_use_gets_one_clear_line(address, command):
    with Publisher(address):
        assert_one_clear_line(run(command, "--publish", address), address, "in use")


def test_a_wrong_call_exits_with_two():
    assert run("replay").returncode == 2


def test_a_closed_pipe_and_a_full_disk_end_without_a_traceback(start, wav):
    process = start("replay", *[wav] * 50)
    process.stdout.readline()
    process.stdout.close()
    assert (process.wait(60), process.stderr.read()) == (1, b"")
    if os.path.exists("/dev/full"):
        with open("/dev/full", "wb") as full:
            process = start("replay", wav, stdout=full)
        assert (process.wait(60), process.stderr.read()) == (
            1,
            b"emostream: output: No space left on device\n",
        )


def test_an_interrupted_batch_exits_with_130(start, wav):
    process = start("replay", "--summary", *[wav] * 2000)
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert (process.communicate(timeout=60)[1], process.returncode) == (b"", 130)


def test_the_demo_reaches_the_subscribe_command_at_the_recordings_pace(start, address):
    listener = start("subscribe", address, "--stream", "demo")
    player = start("demo", "--publish", address, "--wait-for-subscriber")
    received = [json.loads(listener.stdout.readline())]
    began = time.monotonic()
    while received[-1]["type"] != "utterance":
        received.append(json.loads(listener.stdout.readline()))
    assert time.monotonic() - began > received[-1]["end"] - 1
    for process in player, listener:
        process.send_signal(signal.SIGINT)
    assert lines(player.communicate(timeout=60)[0])[: len(received)] == received
    assert (player.returncode, listener.wait(60)) == (0, 0)
    expected = of_type(replay(DEMO_RECORDING), "utterance")[0]
    assert_same(received[-1]["probabilities"], expected.probabilities)


@pytest.mark.parametrize(
    ("name", "width", "rows"),
    [("mfcc", 41, 599), ("phase-space", 13, 749), ("subband", 33, 599), ("prosody", 10, 746)],
)
def test_features_are_the_same_in_csv_npz_and_python(wav, name, width, rows):
    expected = feature_table(wav, name)
    assert (next(iter(expected)), len(expected), len(expected["t"])) == ("t", width, rows)
    for suffix in ".csv", ".npz":
        assert run("features", wav, "--set", name, "-o", wav.with_suffix(suffix)).returncode == 0
    with wav.with_suffix(".csv").open() as file:
        table = {
            column[0]: np.array(column[1:], float) for column in zip(*csv.reader(file), strict=True)
        }
    for written in table, np.load(wav.with_suffix(".npz")):
        assert list(written) == list(expected)
        for column, values in expected.items():
            np.testing.assert_allclose(written[column], values, rtol=1e-6, atol=1e-14)


def test_a_long_npz_has_its_rows_in_order(wav, demo_speech):
    soundfile.write(wav, np.tile(demo_speech, 4), 16_000)
    run("features", wav, "-o", wav.with_suffix(".npz"))
    with np.load(wav.with_suffix(".npz")) as written:
        np.testing.assert_equal(dict(written), feature_table(wav))


def test_an_output_never_replaces_an_input_or_a_finished_file(wav):
    disguised = wav.rename(wav.with_suffix(".csv"))
    before = disguised.read_bytes()
    assert_one_clear_line(run("features", disguised, "-o", disguised), "also an input")
    assert_one_clear_line(run("features", wav, "-o", disguised), "No such file")
    assert [path.read_bytes() for path in wav.parent.iterdir()] == [before]


def test_models_lists_labels_and_terms():
    default, open_ = lines(run("models").stdout)
    assert (len(default["labels"]), len(open_["labels"])) == (8, 6)
    assert "Non-commercial" in default["terms"]
    assert "Commercial use allowed" in open_["terms"]


def test_a_signal_ends_features_of_a_stalled_pipe_and_leaves_no_file(start, wav):
    process = start("features", "-", "-o", wav.with_name("a.csv"), stdin=subprocess.PIPE)
    process.stdin.write(wav.read_bytes()[:150_000])  # More than a pipe holds, so it is reading.
    process.stdin.flush()
    process.terminate()
    assert (process.wait(20), list(wav.parent.iterdir())) == (130, [wav])
    assert b"Traceback" not in process.stderr.read()


def test_a_signal_ends_a_command_whose_output_nobody_reads(start, wav):
    process = start("replay", *[wav] * 100)
    process.stdout.peek()
    wait_for(lambda: psutil.Process(process.pid).cpu_percent(0.5) == 0)
    process.terminate()
    assert process.wait(60) == 130
