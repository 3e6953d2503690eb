import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

from emostream import EmostreamError, Profile, calibrate, replay
from tests.support import assert_one_clear_line, assert_same, lines, of_type, recognise, run

FORMAT_1 = Path(__file__).with_name("profile-format-1.json")


def test_a_voice_that_is_misjudged_becomes_neutral(corpora):
    """Any voice can be someone's ordinary one; these clips sound sad to the model."""
    clips = sorted((corpora / "emodb").glob("03*T?.flac"))
    assert of_type(replay(clips[0]), "summary")[0].emotion == "sad"
    before, after = (
        of_type(replay(clips[0], profile=profile), "summary")[0].probabilities["neutral"]
        for profile in (None, calibrate(*clips[1:]))
    )
    assert after > max(0.3, 2 * before)


def test_a_labelled_clip_teaches_its_emotion(wav, demo_speech, tmp_path):
    clip = tmp_path / "clip.wav"
    soundfile.write(clip, demo_speech[140_000:210_000], 16_000)
    plain, taught = (
        of_type(replay(clip, profile=calibrate(wav, labelled=labelled)), "summary")[0].probabilities
        for labelled in ({}, {" Disgust": [clip]})
    )
    assert taught["disgust"] > 2 * plain["disgust"]


def test_the_command_writes_what_the_profile_option_reads(wav):
    path = wav.with_name("me.json")
    assert run("calibrate", wav, "-o", path).returncode == 0
    assert path.stat().st_size < 2000
    assert_same(
        lines(run("replay", wav, "--profile", path).stdout),
        list(replay(wav, profile=calibrate(wav))),
    )
    assert_one_clear_line(run("replay", wav, "--profile", path, "--model", "open"), "other labels")


def test_the_command_replaces_only_a_profile(wav):
    notes = wav.with_name("notes.json")
    notes.write_text("{}")
    assert_one_clear_line(run("calibrate", wav, "-o", notes), "not a profile")
    assert notes.read_text() == "{}"


def test_too_little_speech_and_unknown_labels_are_refused(wav, tmp_path):
    soundfile.write(tmp_path / "quiet.wav", np.zeros(160_000), 16_000)
    with pytest.raises(EmostreamError, match="half a minute"):
        calibrate(tmp_path / "quiet.wav")
    with pytest.raises(EmostreamError, match="'bored' is not a label"):
        calibrate(wav, labelled={"bored": [wav]})


def test_a_profile_of_format_1_opens_also_with_newer_weights(speech, caplog):
    plain, shifted = (
        of_type(recognise([speech], profile=p), "utterance")[0] for p in (None, FORMAT_1)
    )
    odds = [
        event.probabilities["sad"] / event.probabilities["neutral"] for event in (plain, shifted)
    ]
    assert odds[1] / odds[0] == pytest.approx(np.e, rel=0.05)
    assert "calibrate again" in caplog.text


@pytest.mark.parametrize(
    ("change", "words"), [({"format": 2}, "upgrade"), ({"shift": [1]}, "do not match")]
)
def test_a_newer_or_damaged_profile_is_refused(tmp_path, change, words):
    (tmp_path / "p.json").write_text(json.dumps(json.loads(FORMAT_1.read_text()) | change))
    with pytest.raises(EmostreamError, match=words):
        Profile.load(tmp_path / "p.json")
