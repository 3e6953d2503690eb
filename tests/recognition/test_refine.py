import threading

import numpy as np
import pandas as pd
import pytest
import torch
from transformers import WhisperConfig, WhisperFeatureExtractor, WhisperForConditionalGeneration

from emostream import EmostreamError, Model, Recognizer, export, replay
from emostream.recognition import revisions
from emostream.recognition.refiner import Head, Refiner
from emostream.recognition.whisper import WhisperEncoder
from emostream.replaying import DEMO_RECORDING
from tests.support import assert_same, lines, of_type, recognise, run, wait_for


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A small random Whisper that hears exactly eight seconds, saved as the hub would have it."""
    torch.manual_seed(0)
    sizes = {"encoder_layers": 3, "encoder_ffn_dim": 96, "decoder_layers": 1, "decoder_ffn_dim": 8}
    config = WhisperConfig(d_model=48, max_source_positions=400, init_std=0.1, **sizes)
    whisper, folder = (
        WhisperForConditionalGeneration(config).eval(),
        tmp_path_factory.mktemp("tiny"),
    )
    whisper.save_pretrained(folder)
    return whisper, folder


def test_the_encoder_agrees_with_transformers(tiny, demo_speech):
    whisper, folder = tiny
    samples = demo_speech[:128_000] * 0.05 / demo_speech[:128_000].std()
    mel = WhisperFeatureExtractor()(
        samples, sampling_rate=16_000, padding="longest", return_tensors="pt"
    )
    with torch.no_grad():
        states = whisper.model.encoder(mel.input_features, output_hidden_states=True).hidden_states
    encoder, expected = WhisperEncoder(str(folder), [1, 2]), torch.cat(states[1:3]).numpy()
    np.testing.assert_allclose(encoder.log_mel(samples), mel.input_features[0], atol=1e-3)
    assert np.linalg.norm(encoder(samples * 3) - expected) < 0.03 * np.linalg.norm(expected)


@pytest.fixture
def always_sad(tiny):
    folder, model = str(tiny[1]), Model()
    bias = np.float32([label == "sad" for label in model.info.labels]) * 30
    digest, matrix = WhisperEncoder(folder, [1]).digest, np.zeros((48, 8), np.float32)
    return Refiner(model, head=Head(folder, digest, (1,), model.info.labels, 0.5, matrix, bias))


def test_each_utterance_is_revised_and_the_summary_follows(always_sad, speech):
    plain, events = recognise([speech]), recognise([speech], refine=always_sad)
    utterances = of_type(events, "utterance")
    assert [u.seq for u in utterances] == list(range(2 * len(of_type(plain, "utterance"))))
    for first, second in zip(utterances[::2], utterances[1::2], strict=True):
        assert (first.refined, second.refined, second.emotion) == (False, True, "sad")
        assert (first.id, first.start, first.end) == (second.id, second.start, second.end)
    assert of_type(events, "estimate") == of_type(plain, "estimate")
    assert plain[-1].emotion != events[-1].emotion == "sad"
    assert events[-1].speech_seconds == plain[-1].speech_seconds


def test_live_estimates_never_wait_for_the_encoder(always_sad, demo_speech, monkeypatch):
    gate, revise = threading.Event(), always_sad.revise
    monkeypatch.setattr(always_sad, "revise", lambda *given: gate.wait(30) and revise(*given))
    recognizer = Recognizer(live=True, refine=always_sad)
    assert recognizer.push(demo_speech) == Recognizer().push(demo_speech)
    gate.set()
    assert wait_for(lambda: recognizer.push(demo_speech[:0]))[0].refined
    assert recognizer.flush()[-1].speech_seconds == recognise([demo_speech])[-1].speech_seconds


def test_a_table_keeps_the_utterances_that_a_slow_encoder_misses(always_sad, monkeypatch, tmp_path):
    """The encoder is held up by the first utterance until the third has come."""
    gate, revise = threading.Event(), always_sad.revise
    monkeypatch.setattr(always_sad, "revise", lambda *given: gate.wait(30) and revise(*given))
    monkeypatch.setattr(revisions, "_MAX_BACKLOG", 1)
    plain = list(replay(DEMO_RECORDING, types=["utterance"]))[:4]
    submit = revisions.Revisions.submit

    def submit_and_release(self, utterance, *rest):
        accepted = submit(self, utterance, *rest)
        if utterance.id == 2:
            gate.set()
        return accepted

    monkeypatch.setattr(revisions.Revisions, "submit", submit_and_release)
    options = {"refine": always_sad, "realtime": True, "end": plain[-1].end}
    export(DEMO_RECORDING, output=tmp_path / "a.csv", **options)
    table = pd.read_csv(tmp_path / "a.csv")
    assert table["id"].tolist() == [0, 1, 2, 3]
    assert table["refined"].tolist() == [True, False, False, True]


def test_another_encoder_or_none_is_refused_by_name(tiny, tmp_path):
    for folder in tiny[1], tmp_path:
        with pytest.raises(EmostreamError, match=folder.name):
            Recognizer(refine=folder)


@pytest.mark.parametrize("model", ["default", "open"])
def test_the_shipped_heads_run_from_the_hub_and_from_a_folder(encoder_folder, wav, model):
    by_name = lines(run("replay", wav, "--model", model, "--refine").stdout)
    assert of_type(by_name, "utterance")[-1]["refined"]
    assert_same(
        lines(run("replay", wav, "--model", model, "--encoder", encoder_folder).stdout), by_name
    )
