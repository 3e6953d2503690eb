import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import soundfile

from emostream import replay
from emostream.audio.microphone import Device, choose_device
from emostream.errors import DeviceError
from tests.support import (
    assert_one_clear_line,
    assert_same,
    lines,
    of_type,
    require,
    run,
    small_disk,
    wait_for,
)

INPUTS = [
    Device(0, "USB Audio", "MME", 1, 44_100, False),
    Device(3, "Webcam Audio", "MME", 2, 48_000, True),
    Device(7, "USB Audio", "Windows WASAPI", 1, 48_000, False),
    Device(8, "Line In", "Windows WASAPI", 2, 48_000, False),
]


@pytest.mark.parametrize(
    ("wanted", "number"), [(None, 3), (0, 0), ("8", 8), ("webc", 3), ("usb", 7)]
)
def test_a_device_is_chosen_by_number_or_part_of_its_name(wanted, number):
    assert choose_device(wanted, INPUTS).number == number


@pytest.mark.parametrize(("wanted", "words"), [("i", "several"), ("5", "no microphone matches")])
def test_an_unclear_choice_is_refused(wanted, words):
    with pytest.raises(DeviceError, match=words):
        choose_device(wanted, INPUTS)


def receive_until(subscriber, found):
    events, deadline = [], time.monotonic() + 60
    while not events or not found(events[-1]):
        assert time.monotonic() < deadline, "timed out"
        topic, _, body = subscriber.recv().partition(b" ")
        events.append(json.loads(body))
        assert topic == f"{events[-1]['type']}/mic".encode()
    return events


def has_status(name):
    return lambda event: event.get("status") == name


@pytest.fixture
def listening(room, start, address, subscriber, tmp_path):
    with (tmp_path / "out").open("wb") as out:
        process = start(
            "listen", "--device", "pulse", "--publish", address, env=room.env, stdout=out
        )
    receive_until(subscriber, has_status("heartbeat"))
    return process


def test_devices_lists_the_virtual_microphone(room):
    assert "pulse" in [device["name"] for device in lines(run("devices", env=room.env).stdout)]


def test_real_speech_goes_from_the_microphone_to_a_plain_subscriber(
    corpora, room, listening, subscriber, tmp_path
):
    clip = tmp_path / "angry.wav"
    voice, rate = soundfile.read(corpora / "emodb" / "03a01Wa.flac")
    soundfile.write(clip, np.pad(voice, rate // 4), rate)
    (expected,) = of_type(replay(clip), "summary")
    room.play(clip).wait()
    events = receive_until(subscriber, lambda event: event["type"] == "utterance")

    utterance, estimates = events[-1], of_type(events, "estimate")
    assert utterance["emotion"] == expected.emotion == "angry"
    assert utterance["end"] - utterance["start"] == pytest.approx(expected.speech_seconds, abs=0.25)
    assert set(np.diff([estimate["seq"] for estimate in estimates])) == {1}
    assert estimates[-1]["captured_at"] == pytest.approx(time.time(), abs=10)
    assert len({event["run"] for event in events}) == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_stopping_mid_sentence_delivers_the_last_utterance(
    room, listening, subscriber, wav, tmp_path, number
):
    player = room.play(wav)
    receive_until(subscriber, lambda event: event.get("speech"))
    listening.send_signal(number)
    ending = receive_until(subscriber, has_status("end"))[-3:]
    player.kill()
    assert (listening.wait(20), listening.stderr.read()) == (0, b"")
    assert [event["type"] for event in ending] == ["utterance", "summary", "status"]
    assert lines((tmp_path / "out").read_bytes())[-3:] == ending


def clock_offset(subscriber):
    """How far the stream's time is behind the clock, once a second has passed."""
    events = [e for _ in range(2) for e in receive_until(subscriber, has_status("heartbeat"))]
    return min(e["captured_at"] - e["t"] for e in of_type(events, "estimate")[-15:])


def test_times_stay_true_when_the_process_is_suspended(listening, subscriber):
    """The sound server keeps the audio, so how much the ring then drops depends on scheduling."""
    before = clock_offset(subscriber)
    listening.send_signal(signal.SIGSTOP)
    time.sleep(5)
    listening.send_signal(signal.SIGCONT)
    events = receive_until(subscriber, has_status("heartbeat"))
    events += receive_until(subscriber, has_status("heartbeat"))
    lost = sum(event.get("lost_seconds", 0) for event in events)
    times = [estimate["t"] for estimate in of_type(events, "estimate")]
    assert 0.04 * len(times) + lost == pytest.approx(times[-1] - times[0], abs=0.25)
    assert times[-1] - times[0] > 5
    assert clock_offset(subscriber) == pytest.approx(before, abs=0.15)


def test_an_unplugged_device_is_reported_and_reopened(room, listening, subscriber, wav):
    before = clock_offset(subscriber)
    room.unplug()
    receive_until(subscriber, has_status("device_lost"))
    room.plug_in()
    receive_until(subscriber, has_status("device_back"))
    assert receive_until(subscriber, has_status("lost_audio"))[-1]["lost_seconds"] > 1
    assert clock_offset(subscriber) == pytest.approx(before, abs=0.15)
    player = room.play(wav)
    receive_until(subscriber, lambda event: event.get("speech"))
    player.kill()


def test_no_microphone_gets_one_clear_line(room, address):
    room.unplug()
    env = room.env
    require(not run("devices", env=env).stdout, "needs a machine without a sound card")
    assert_one_clear_line(run("listen", "--publish", address, env=env), "no microphone")


@pytest.fixture
def without_portaudio(tmp_path):
    """An environment in which the real sounddevice finds no library."""
    (tmp_path / "sitecustomize.py").write_text(
        "import ctypes.util\nctypes.util.find_library = lambda name: None\n"
    )
    return os.environ | {"PYTHONPATH": str(tmp_path)}


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it is bundled")
def test_without_portaudio_listen_names_the_package_and_replay_works(
    without_portaudio, address, wav
):
    assert_one_clear_line(
        run("listen", "--publish", address, env=without_portaudio), "libportaudio2"
    )
    result = run("replay", "--realtime", "--publish", address, wav, env=without_portaudio)
    assert result.returncode == 0
    assert of_type(lines(result.stdout), "utterance")


@pytest.mark.parametrize(("suffix", "number"), [("wav", signal.SIGKILL), ("flac", signal.SIGINT)])
def test_what_listen_keeps_replays_to_the_same_events_even_after_a_kill(
    room, start, address, subscriber, wav, suffix, number
):
    audio, log = wav.with_name(f"kept.{suffix}"), wav.with_name("kept.jsonl")
    arguments = "listen", "--publish", address, "--record", audio, "-o", log
    process = start(*arguments, env=room.env, stdout=subprocess.DEVNULL)
    receive_until(subscriber, has_status("start"))
    player = room.play(wav)
    receive_until(subscriber, lambda event: event["type"] == "utterance")
    receive_until(subscriber, lambda event: event["type"] == "estimate")
    process.send_signal(number)
    process.wait(20)
    player.kill()
    logged = lines(log.read_bytes())
    # Lost audio is stored as silence, which a replay hears; up to then the two must agree.
    lost = [e["t"] - e["lost_seconds"] for e in logged if e.get("status") == "lost_audio"]
    live = [e for e in of_type(logged, "estimate") if e["t"] < min(lost, default=np.inf) - 0.1]
    assert of_type(logged, "utterance")
    assert soundfile.info(audio).duration >= of_type(logged, "estimate")[-1]["t"]
    fields = "t", "speech", "probabilities", "level_db"
    replayed = of_type(replay(audio), "estimate")[: len(live)]
    assert_same(
        [[e[k] for k in fields] for e in live], [[getattr(e, k) for k in fields] for e in replayed]
    )
    assert_one_clear_line(run(*arguments, env=room.env), "would be lost")
    assert lines(log.read_bytes()) == logged


@pytest.mark.parametrize("kept", [("--record", "a.wav"), ("--record", "a.flac"), ("-o", "a.jsonl")])
def test_a_full_disk_ends_listen_with_one_line(room, start, address, wav, kept):
    options = {"cwd": wav.parent, **small_disk(3000, room.env)}
    process, player = start("listen", "--publish", address, *kept, **options), room.play(wav)
    message = process.communicate(timeout=60)[1].decode()
    player.kill()
    # PulseAudio's library has its own complaint about the limit.
    (ours,) = (line for line in message.splitlines() if "ftruncate" not in line)
    assert (process.returncode, kept[1] in ours) == (1, True)


def test_listen_stores_nothing_unless_asked(room, start, address, subscriber, tmp_path):
    process = start("listen", "--publish", address, env=room.env, cwd=tmp_path)
    receive_until(subscriber, has_status("heartbeat"))
    process.terminate()
    assert (process.wait(20), list(tmp_path.iterdir())) == (0, [])


PAUSING = """
import sys, emostream
with emostream.listen(publish=sys.argv[1]) as listener:
    with listener.paused():
        next(listener)
        input()
    input()
"""


def test_a_paused_listener_hears_nothing_and_keeps_time(room, address, subscriber, wav):
    command = [sys.executable, "-c", PAUSING, address]
    with subprocess.Popen(command, env=room.env, stdin=subprocess.PIPE, bufsize=0) as process:
        receive_until(subscriber, has_status("heartbeat"))
        player = room.play(wav)
        deaf = receive_until(subscriber, lambda event: event.get("t", 0) > 4.5)
        player.kill()
        process.stdin.write(b"\n")
        deaf += receive_until(subscriber, has_status("resumed"))
        player = room.play(wav)
        heard = receive_until(subscriber, lambda event: event.get("speech"))
        process.stdin.write(b"\n")
        player.kill()
        wait_for(lambda: process.poll() == 0)
    assert {e["level_db"] for e in of_type(deaf, "estimate")} == {-120}
    assert "no_signal" not in [e["status"] for e in of_type(deaf, "status")]
    assert heard[-1]["t"] > 4.5
