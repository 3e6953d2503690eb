import csv
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch

from emostream import EmostreamError, Model, replay
from emostream.features import steps
from emostream.recognition.refiner import Head
from emostream_train.cache import Cache
from emostream_train.corpora import Corpora
from emostream_train.examples import Material
from emostream_train.loop import optimise
from emostream_train.recipe import Schedule, load_recipe
from emostream_train.train_emotion import train_emotion
from tests.support import assert_one_clear_line, of_type

TRAINER = sys.executable, "-m", "emostream_train", "--data", "."
TINY = """
extends = "quick"
sources = { emodb = { share = 1, takes = 2 } }
teaching = { components = 8, frame_weight = 1, clip_weight = 1, soft_share = 0.5 }
schedule = { batches = 120, batch_size = 8, learning_rate = 3e-3, weight_decay = 0.05 }
"""


@pytest.mark.parametrize("optimiser", ["adam", "adamw", "muon"])
def test_an_interrupted_run_learns_and_ends_where_an_unbroken_one_does(tmp_path, optimiser):
    schedule = Schedule(450, 1, 1e-2, 0.1, optimiser)

    def train(checkpoint, fail_at=None):
        torch.manual_seed(0)
        network, seen = torch.nn.Conv1d(16, 16, 2), []

        def loss_of(batch):
            if batch == fail_at:
                raise KeyboardInterrupt
            seen.append(batch)
            return (network(sound := torch.randn(8, 16, 2)) - sound[..., :1]).square().sum()

        optimise(network, schedule, loss_of, tmp_path / checkpoint)
        return network.weight.detach().numpy(), seen[0]

    with pytest.raises(KeyboardInterrupt):
        train("broken.npz", fail_at=300)
    (resumed, first_batch), (unbroken, _) = train("broken.npz"), train("whole.npz")
    assert first_batch == 200
    np.testing.assert_array_equal(resumed, unbroken)
    np.testing.assert_allclose(resumed[..., 0], np.eye(16), atol=0.15)


@pytest.mark.parametrize(
    ("line", "words"), [('splits = ["test"]', "never learns"), ("sede = 1", "sede")]
)
def test_a_bad_recipe_is_refused(tmp_path, line, words):
    (tmp_path / "bad.toml").write_text(f'extends = "quick"\n{line}')
    with pytest.raises(EmostreamError, match=words):
        load_recipe(str(tmp_path / "bad.toml"))


def test_the_splits_of_noise_rooms_and_read_speech_are_apart(corpora):
    for folder in "noise", "rooms", "read-speech":
        train, dev, test = (
            set(Corpora(corpora).files(folder, [s])) for s in ("train", "dev", "test")
        )
        assert min(map(len, (train, dev, test))) > 0
        assert len(train | dev | test) == len(train) + len(dev) + len(test)
        assert all(path.is_relative_to(corpora / folder / "train") for path in train | dev)


def test_other_clips_of_the_same_speakers_start_from_nothing(corpora, encoder_folder, tmp_path):
    (tmp_path / "tiny.toml").write_text(TINY.replace("120", "2").replace("takes = 2", "takes = 1"))
    material = Material(Corpora(corpora), Cache(tmp_path))
    clips = [clip for clip in material.corpora.clips(["train"]) if clip.speaker == "emodb-03"]
    for some in clips[:10], clips[1:11]:
        train_emotion(load_recipe(str(tmp_path / "tiny.toml")), material, tmp_path / "m.onnx", some)
    assert len(list((tmp_path / "checkpoints").iterdir())) == 2


def test_a_rebuilt_model_is_never_scored_with_a_shipped_head(tmp_path):
    """That head has heard the dev speakers."""
    shutil.copy(Model().path, tmp_path / "m.onnx")
    result = subprocess.run([*TRAINER, "refined", "m.onnx"], cwd=tmp_path, capture_output=True)
    assert_one_clear_line(result, "m-refine.npz")


def test_cached_work_is_redone_for_another_revision_of_the_features(tmp_path, monkeypatch):
    def cached(value):
        return Cache(tmp_path).get("takes", "clip", lambda: {"rows": np.array(value)})["rows"]

    assert (cached(1), cached(2)) == (1, 1)
    monkeypatch.setitem(steps.SETTINGS, "revision", "next")
    assert cached(3) == 3


def test_one_command_builds_a_model_that_has_learned(corpora, encoder_folder, tmp_path):
    with (corpora / "manifest.csv").open() as file:
        rows = [r for r in csv.DictReader(file) if (r["corpus"], r["split"]) == ("emodb", "train")]
    rows = [row for row in rows if row["emotion"] in ("neutral", "angry")][::5]
    with (tmp_path / "manifest.csv").open("w") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    for folder in "emodb", "noise", "rooms":
        (tmp_path / folder).symlink_to((corpora / folder).resolve())
    (tmp_path / "tiny.toml").write_text(TINY)
    subprocess.run([*TRAINER, "build", "tiny.toml", "-o", "m.onnx"], cwd=tmp_path, check=True)

    model = Model(tmp_path / "m.onnx")
    assert set(model.info.speakers) == {row["speaker"] for row in rows}
    assert Head.load(tmp_path / "m-refine.npz").labels == model.info.labels
    said = [
        of_type(replay(corpora / row["path"], model=model), "summary")[0].emotion for row in rows
    ]
    assert (
        np.mean([row["emotion"] == emotion for row, emotion in zip(rows, said, strict=True)]) > 0.9
    )
