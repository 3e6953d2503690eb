import json
import shutil

import numpy as np
import pytest
import soundfile
import torch
from sklearn import metrics

from emostream import EmostreamError, Model, replay
from emostream.audio.resample import resample
from emostream.features.levels import Levels
from emostream.features.steps import SETTINGS, StepStage
from emostream.recognition.hearing import utterance_mfcc
from emostream.recognition.model import ModelInfo
from emostream_train import confusion
from emostream_train.evaluate import evaluate
from emostream_train.methods import load_method
from emostream_train.papers import bands, frft_lstm, svm
from emostream_train.parent import import_network
from emostream_train.reproduce import reproduce
from emostream_train.train import train
from tests.support import assert_one_clear_line, assert_same, cut, of_type, recognise, run

QUICK = {
    "default": "takes = 2\nmost_batches = 30\nbatch_size = 8\nlearning_rate = 2e-3",
    "frft-lstm": "epochs = 25\nhidden = 16\nbatch_size = 8\nlearning_rate = 1e-2",
    "subband-svm": "bands = [4, 8]\nsinusoids = [1, 2]",
    "phase-space-svm": "",
}


def quick(name, folder):
    (folder / "quick.toml").write_text(f'extends = "{name}"\n{QUICK[name]}')
    return str(folder / "quick.toml")


def info(kind, count):
    facts = {"corpora": (), "speakers": (), "terms": "", "features": SETTINGS}
    return ModelInfo(format=1, kind=kind, labels=tuple("abcde"[:count]), **facts)


@pytest.fixture(scope="module")
def voices(tmp_path_factory, demo_speech):
    """The synthetic voice slowed down and sped up, as two emotions of seven speakers."""
    root = tmp_path_factory.mktemp("voices")
    for n in range(28):
        part = "new" if n >= 20 else "own"
        for label, speed in ("tief", 0.75), ("höher", 1.3):
            path = root / part / label / f"voice {n // 4}" / f"{n}.wav"
            path.parent.mkdir(parents=True, exist_ok=True)
            excerpt = demo_speech[10_000 + n * 37_000 % 270_000 :][:32_000]
            soundfile.write(path, resample(excerpt, round(16_000 * speed)), 16_000)
    return root


@pytest.mark.parametrize("name", QUICK)
def test_each_recipe_learns_new_labels_and_its_model_streams(voices, tmp_path, name):
    options = {"recipe": quick(name, tmp_path), "cache": tmp_path / "cache"}
    options |= {"parent": "open"} if name == "default" else {}
    model = train(voices / "own", tmp_path / "m.onnx", **options)
    assert model.info.labels == ("höher", "tief")
    assert (Model("open").info.terms in model.info.terms) == (name == "default")
    result = evaluate(voices / "new", model=model)
    assert (result.uar > 85, result.heard_speakers) == (True, [])
    assert "voice 0" in evaluate(voices / "own", model=model).heard_speakers

    samples, _ = soundfile.read(next((voices / "new" / "tief").rglob("*.wav")))
    events = recognise([samples], model=model)
    assert_same(recognise(cut(samples, [320]), model=model), events)
    spoken = {e.emotion is None for e in of_type(events, "estimate") if e.speech}
    assert spoken == {"svm" in name}
    assert train(voices / "own", tmp_path / "again.onnx", **options).digest == model.digest


def test_the_commands_train_evaluate_and_show_learned_bands(voices, tmp_path, wav):
    recipe = "--recipe", quick("subband-svm", tmp_path), "--cache", "cache"
    assert run("train", voices / "own", *recipe, "-o", "m.onnx", cwd=tmp_path).returncode == 0
    result = run("evaluate", voices / "own", "--model", "m.onnx", cwd=tmp_path)
    scores = json.loads(result.stdout)
    assert scores["uar_interval"][0] <= scores["uar"] <= scores["uar_interval"][1]
    assert b"has heard these speakers" in result.stderr
    assert (tmp_path / "confusion.png").read_bytes().startswith(b"\x89PNG")
    table = run("features", wav, "--set", "subband", "--model", tmp_path / "m.onnx").stdout
    assert table.split()[0].decode().split(",")[1:] == [
        *Model(tmp_path / "m.onnx").info.subbands.columns()
    ]
    assert_one_clear_line(run("evaluate", voices / "own", cwd=tmp_path), "fewer than two labels")


def test_unreadable_recordings_are_all_named_before_training(voices, tmp_path):
    data = shutil.copytree(voices / "own", tmp_path / "data")
    for name in "tief/voice 0/x.wav", "höher/voice 1/y.wav":
        (data / name).write_text("not audio")
    with pytest.raises(EmostreamError, match=r"y\.wav.*x\.wav"):
        train(data, tmp_path / "m.onnx", cache=tmp_path / "cache")


def test_evaluate_agrees_with_replay_and_scikit_learn(corpora, tmp_path):
    paths = sorted((corpora / "emodb").glob("*[WTF]a.flac"))[::3]
    words = {"W": "Anger", "T": "sad", "F": "happiness"}
    rows = [f"{path},{words[path.stem[5]]}" for path in paths]
    (tmp_path / "t.csv").write_text("\n".join(["path,emotion", *rows]))
    labels = {"W": "angry", "T": "sad", "F": "happy"}
    truth = [labels[path.stem[5]] for path in paths]
    summaries = replay(*paths, types=["summary"], model="open")
    said = [max(labels.values(), key=summary.probabilities.get) for summary in summaries]
    result = evaluate(tmp_path / "t.csv", model="open")
    assert result.uar == pytest.approx(100 * metrics.balanced_accuracy_score(truth, said), abs=0.01)
    assert result.accuracy == pytest.approx(100 * metrics.accuracy_score(truth, said), abs=0.01)


def test_the_interval_is_the_binomial_one_for_independent_clips():
    truth, right = np.arange(400) % 2, np.arange(400) % 10 < 8
    interval = confusion.uar_interval(truth, np.where(right, truth, -1), np.arange(400))
    assert interval == pytest.approx((80 - 3.9, 80 + 3.9), abs=0.5)


@pytest.mark.parametrize("count", [2, 3, 5])
def test_the_exported_svm_equals_scikit_learns(tmp_path, count):
    random, truth = np.random.default_rng(0), np.arange(200) % count
    vectors = (random.normal(size=(200, 9)) + np.eye(9)[truth] * 2).astype(np.float32) * 30
    machine = svm.fit(svm.Labelled(vectors[:150], truth[:150]))
    svm.export(machine, 2.0, info("utterance", count), tmp_path / "m.onnx")
    model = Model(tmp_path / "m.onnx")
    logits = np.vstack([model.run((vector[None],), model.fresh_state()) for vector in vectors])
    np.testing.assert_allclose(logits, svm.logits(machine, vectors) / 2, atol=1e-3)
    np.testing.assert_array_equal(logits.argmax(axis=1), machine.predict(vectors))


def test_the_exported_paper_lstm_stepped_equals_torchs(tmp_path, speech):
    frames = np.ascontiguousarray(utterance_mfcc().push(speech[:32_000])[:, 1:])
    network = frft_lstm.Network(load_method("frft-lstm"), 5, frames).eval()
    frft_lstm.export(network, 1, info("streaming", 5), tmp_path / "m.onnx")
    model = Model(tmp_path / "m.onnx")
    state, ends = model.fresh_state(), range(4, len(frames) + 1, 4)
    for end, expected in zip(ends, network.logits([frames[:end] for end in ends]), strict=True):
        logits = model.run((frames[None, end - 4 : end],), state)
        np.testing.assert_allclose(logits[0], expected, atol=1e-5)


def test_a_parent_comes_back_from_its_file_unchanged(speech):
    model, inputs = Model(), Levels().push(StepStage().push(speech))
    with torch.no_grad():
        logits = import_network(model)(*map(torch.from_numpy, inputs))[0][0].numpy()
    np.testing.assert_allclose(logits, model.run(inputs, model.fresh_state()), atol=2e-3)


def test_edges_crowd_where_the_emotions_differ():
    random, truth = np.random.default_rng(0), np.arange(400) % 2
    spectra = random.normal(size=(400, 513))
    spectra[:, 128:192] += 3 * truth[:, None]
    edges = bands.learn_edges(bands.separation(spectra, truth), 4)
    assert edges == pytest.approx((0, 2250, 2500, 2750, 8000), abs=50)
    assert bands.learn_edges(np.ones(513), 4) == pytest.approx((0, 2000, 4000, 6000, 8000), abs=20)


@pytest.mark.parametrize(
    ("paper", "patterns", "recipe", "rows"),
    [
        (
            "frft-lstm",
            ["ravdess/Actor_0[12]/*-01-01-01-0?.flac"],
            "frft-lstm",
            ["FFT, actor folds"],
        ),
        ("subband", ["emodb/*a0[12][WT]?.flac"], "subband-svm", ["even edges", "F0"]),
        ("phase-space", ["emodb/*a0[124]*", "digits/[01]_*_[0-4].flac"], None, ["C-C", "25 dB"]),
    ],
)
def test_a_reproduction_runs_and_resumes(
    corpora, tmp_path, monkeypatch, paper, patterns, recipe, rows
):
    (tmp_path / "data").mkdir()
    for path in (path for pattern in patterns for path in corpora.glob(pattern)):
        shutil.copy(path, tmp_path / "data")
    monkeypatch.setitem(QUICK, "frft-lstm", "epochs = 2\nhidden = 8")
    options = {"recipe": recipe and quick(recipe, tmp_path), "cache": tmp_path / "cache"}
    first = list(reproduce(paper, tmp_path / "data", tmp_path / "out", **options))
    assert all(row in (tmp_path / "out" / f"{paper}.md").read_text() for row in rows)
    for module in svm, frft_lstm:
        monkeypatch.delattr(module, "fit")
    assert list(reproduce(paper, tmp_path / "data", tmp_path / "out", **options)) == first
