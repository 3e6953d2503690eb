import os
import subprocess

import av
import numpy as np
import pytest
import soundfile

from emostream import EmostreamError, Raw, replay
from emostream.audio.files import find_recordings, read_mono
from emostream.audio.resample import resample
from tests.support import assert_one_clear_line, assert_same, lines, of_type, run, wait_for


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
        ("a.wav", 16_000, "pcm_alaw"),
        ("a.wav", 32_000, "pcm_s32le"),
        ("a.wav", 44_100, "pcm_f64le"),
        ("a.wav", 44_100, "adpcm_ima_wav"),
        ("a.opus", 48_000, "libopus"),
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


@pytest.mark.parametrize("subtype", ["PCM_U8", "GSM610", "MS_ADPCM", "ULAW"])
def test_telephone_formats_are_decoded_as_libsndfile_decodes_them(tmp_path, speech, subtype):
    soundfile.write(tmp_path / "a.wav", resample(speech, 16_000, 8000), 8000, subtype)
    soundfile.write(tmp_path / "b.wav", *soundfile.read(tmp_path / "a.wav"))
    assert_heard_alike(tmp_path / "a.wav", tmp_path / "b.wav")


def write_video(path, samples=None):
    with av.open(path, "w") as container:
        video = container.add_stream("mpeg4", 5, width=32, height=32)
        if samples is not None:
            sound = container.add_stream("flac", 16_000, layout="mono")
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.sample_rate, frame.pts = 16_000, 0
            container.mux(sound.encode(frame) + sound.encode(None))
        container.mux(video.encode(av.VideoFrame(32, 32, "yuv420p")) + video.encode(None))


def test_a_video_gives_its_sound_and_one_without_is_an_error(tmp_path, speech, wav):
    write_video(tmp_path / "a.mkv", speech)
    assert_heard_alike(tmp_path / "a.mkv", wav)
    write_video(tmp_path / "mute.mp4")
    with pytest.raises(EmostreamError, match="no audio"):
        summary_of(tmp_path / "mute.mp4")


def test_tags_in_an_old_encoding_make_no_difference(wav, speech):
    tagged = wav.with_name("tagged.wav")
    with soundfile.SoundFile(tagged, "w", 16_000, 1) as file:
        file.title = "XXXX"
        file.write(speech)
    tagged.write_bytes(tagged.read_bytes().replace(b"XXXX", b"Ger\xe4", 1))
    assert summary_of(tagged).probabilities == summary_of(wav).probabilities


def test_headerless_samples_need_their_format_and_then_equal_the_wav(wav):
    raw = wav.with_name("call.raw")
    raw.write_bytes(soundfile.read(wav, dtype="int16")[0].tobytes())
    assert_one_clear_line(run("replay", raw), "call.raw", "--raw-format")
    expected = summary_of(wav).probabilities
    (found,) = replay(wav.parent, types=["summary"], raw=Raw("s16le", 16_000))
    assert (found.source, found.probabilities) == (str(raw), expected)
    flags = "--raw-format", "s16le", "--raw-rate", 16_000, "--summary"
    (piped,) = lines(run("replay", "-", *flags, input=raw.read_bytes()).stdout)
    assert_same(piped["probabilities"], expected)


@pytest.mark.parametrize("size", [b"\xff\xff\xff\xff", b"\x00\x00\x00\x80"])
def test_a_pipe_from_a_recorder_that_does_not_know_its_length_is_whole(wav, size):
    data = bytearray(wav.read_bytes())
    data[4:8] = data[40:44] = size
    result = run("replay", "-", "--summary", input=bytes(data))
    assert (lines(result.stdout)[0]["duration"], result.stderr) == (6, b"")


def test_a_part_keeps_the_recordings_times(wav):
    samples = soundfile.read(wav, dtype="int16")[0]
    soundfile.write(wav.with_name("part.wav"), samples[16_000:72_000], 16_000)
    ours, cut = list(replay(wav, start=1, end=4.5)), list(replay(wav.with_name("part.wav")))
    times = [[e.t for e in of_type(events, "estimate")] for events in (ours, cut)]
    assert times[0] == pytest.approx(np.add(times[1], 1))
    assert_same(ours[-2].probabilities, cut[-2].probabilities)
    with pytest.raises(EmostreamError, match=r"ends at 6\.0 s"):
        list(replay(wav, start=7))


def test_split_channels_are_each_heard_alone(wav, demo_speech):
    sides = np.column_stack((demo_speech[:96_000], demo_speech[-96_000:]))
    soundfile.write(wav, sides, 16_000)
    both = list(replay(wav, types=["summary"], channels="split"))
    assert [(s.stream, s.source) for s in both] == [(f"{wav}#{n}", str(wav)) for n in (1, 2)]
    for summary, side in zip(both, sides.T, strict=True):
        soundfile.write(wav, side, 16_000)
        assert_same(summary.probabilities, summary_of(wav).probabilities)


def video(path, tracks, pieces):
    """`tracks` sound tracks, of which the last is the default and has (start, samples) pieces."""
    with av.open(path, "w") as container:
        picture = container.add_stream("mpeg4", 1, width=16, height=16)
        sounds = [container.add_stream("pcm_f32le", 16_000, layout="mono") for _ in range(tracks)]
        sounds[-1].disposition = av.stream.Disposition.default
        container.mux(picture.encode(av.VideoFrame(16, 16, "yuv420p")) + picture.encode(None))
        for start, samples in pieces:
            for sound in sounds:
                own = samples[None] * (sound is sounds[-1])
                frame = av.AudioFrame.from_ndarray(own, "flt", "mono")
                frame.sample_rate, frame.pts = 16_000, start
                container.mux(sound.encode(frame))


@pytest.mark.parametrize("tracks", [1, 2])
def test_a_videos_default_sound_keeps_its_times_when_it_is_late_or_pauses(tmp_path, speech, tracks):
    video(tmp_path / "a.mkv", tracks, [(48_000, speech[:50_000]), (400_000, speech[50_000:])])
    played = np.zeros(350_000 + len(speech), np.float32)
    played[48_000:98_000], played[400_000:] = speech[:50_000], speech[50_000:]
    np.testing.assert_array_equal(np.hstack([*read_mono(tmp_path / "a.mkv")]), played)


def test_a_jump_of_years_in_the_timestamps_is_no_hole(tmp_path, speech):
    video(tmp_path / "a.mkv", 1, [(0, speech[:50_000]), (10**12, speech[50_000:])])
    np.testing.assert_array_equal(np.hstack([*read_mono(tmp_path / "a.mkv")]), speech)


def test_a_format_that_a_pipe_cannot_carry_is_an_error(tmp_path, demo_speech):
    encode(tmp_path / "a.m4a", demo_speech, 48_000, "aac")  # Its index comes last.
    result = run("replay", "-", "--summary", input=(tmp_path / "a.m4a").read_bytes())
    assert_one_clear_line(result, "standard input", "give the file")


def test_a_folder_search_leaves_out_pipes(wav):
    os.mkfifo(wav.with_name("pipe.wav"))
    assert find_recordings(wav.parent) == [str(wav)]


def test_a_signal_ends_the_replay_of_a_pipe_whose_writer_has_stalled(start, wav):
    out = wav.with_name("out")
    with out.open("wb") as file:
        process = start("replay", "-", stdin=subprocess.PIPE, stdout=file)
    process.stdin.write(wav.read_bytes()[:150_000])
    process.stdin.flush()
    wait_for(lambda: b'"t":4.4' in out.read_bytes())
    process.terminate()
    assert process.wait(20) == 130
    assert of_type(lines(out.read_bytes()), "summary")[0]["emotion"]
