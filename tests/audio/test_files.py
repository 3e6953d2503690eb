import os

import av
import numpy as np
import pytest
import soundfile

from emostream import EmostreamError, replay
from emostream.audio.files import find_recordings, read_mono
from emostream.audio.resample import resample
from tests.support import assert_same, of_type


def encode(path, samples, rate, codec):
    with av.open(path, "w") as container:
        track = container.add_stream(codec, rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(resample(samples, 16_000, rate)[None], "flt", "mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux(track.encode(frame) + track.encode(None))


def summary_of(path):
    return of_type(replay(path), "summary")[0]


def assert_heard_alike(path, clean):
    ours, expected = summary_of(path), summary_of(clean)
    assert ours.emotion == expected.emotion
    assert ours.speech_seconds == pytest.approx(expected.speech_seconds, abs=0.3)
    assert_same(ours.probabilities, expected.probabilities, 0.1)


@pytest.mark.parametrize(
    ("name", "rate", "codec"),
    [
        ("a.mp3", 44_100, "libmp3lame"),
        ("a.m4a", 48_000, "aac"),
        ("a.webm", 48_000, "libopus"),
        ("a.aiff", 22_050, "pcm_s16be"),
        ("a.flac", 96_000, "flac"),
        ("a.wav", 192_000, "pcm_s24le"),
        ("a.wav", 16_000, "pcm_mulaw"),
    ],
)
def test_other_formats_are_heard_like_a_clean_wav(tmp_path, speech, wav, name, rate, codec):
    encode(tmp_path / name, speech, rate, codec)
    assert_heard_alike(tmp_path / name, wav)


@pytest.mark.parametrize(
    ("gains", "offset"),
    [([1, -1], 0), ([0, 1], 0), ([0, 0, 0, 1, 0, 0], 0), ([1], 0.25), ([1, -1], 0.1)],
)
def test_channel_layouts_and_offsets_are_heard_like_a_clean_wav(
    tmp_path, speech, wav, gains, offset
):
    soundfile.write(tmp_path / "a.wav", np.outer(speech, gains) + offset, 16_000, "FLOAT")
    assert_heard_alike(tmp_path / "a.wav", wav)


@pytest.mark.parametrize(
    "name", ["wrong.mp3", "UPPER.WAV", "with spaces и 音.wav", "http:x.wav", "none"]
)
def test_the_name_makes_no_difference(wav, name):
    expected = summary_of(wav).probabilities
    assert summary_of(wav.rename(wav.with_name(name))).probabilities == expected


def test_a_header_that_was_never_finished_loses_nothing(wav):
    data = bytearray(wav.read_bytes())
    data[4:8] = data[40:44] = bytes(4)
    wav.write_bytes(data)
    assert summary_of(wav).duration == 6


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3"])
def test_a_cut_off_file_yields_what_is_there_and_says_so(tmp_path, speech, suffix):
    path = tmp_path / f"a.{suffix}"
    soundfile.write(path, speech, 16_000)
    assert "damaged" not in [event.status for event in of_type(replay(path), "status")]
    os.truncate(path, path.stat().st_size // 2)
    events = list(replay(path))
    assert 2 < of_type(events, "summary")[0].duration < 4
    assert "damaged" in [event.status for event in of_type(events, "status")]


@pytest.mark.parametrize("count", [0, 1, 16_000])
def test_tiny_and_silent_recordings_get_a_summary_without_emotion(tmp_path, count):
    soundfile.write(tmp_path / "a.wav", np.zeros(count), 16_000)
    summary = summary_of(tmp_path / "a.wav")
    assert (summary.duration, summary.emotion, summary.probabilities) == (
        count / 16_000,
        None,
        None,
    )


def test_a_playlist_in_disguise_opens_nothing(wav):
    playlist = wav.with_name("list.wav")
    playlist.write_text("ffconcat version 1.0\nfile speech.wav\n")
    with pytest.raises(EmostreamError, match=r"list\.wav"):
        list(read_mono(playlist))


def test_a_folder_gives_its_recordings_in_order_and_nothing_else(tmp_path):
    (tmp_path / "deep").mkdir()
    for name in "b.WAV", "deep/c.mp3", "a.flac", "notes.txt", "._a.flac":
        (tmp_path / name).touch()
    assert find_recordings(tmp_path) == [
        str(tmp_path / n) for n in ("a.flac", "b.WAV", "deep/c.mp3")
    ]
