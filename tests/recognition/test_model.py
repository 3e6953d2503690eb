import json

import onnx
import pytest

from emostream import EmostreamError, Model
from emostream.recognition.model import SHIPPED, SHIPPED_FOLDER


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format": 2}, "upgrade emostream"),
        ({"kind": "speech"}, "kind is 'speech'"),
        ({"features": {"revision": 0}}, "revision = 0"),
        ({"labels": 3}, "labels"),
        ({"labels": ["happy"]}, "labels"),
    ],
)
def test_a_mismatch_is_refused_by_name(tmp_path, change, words):
    graph = onnx.load(SHIPPED_FOLDER / "default.onnx")
    (entry,) = graph.metadata_props
    entry.value = json.dumps(json.loads(entry.value) | change)
    onnx.save(graph, tmp_path / "other.onnx")
    with pytest.raises(EmostreamError, match=f"other.onnx.*{words}"):
        Model(tmp_path / "other.onnx")


def test_a_damaged_file_is_refused(tmp_path):
    (tmp_path / "half.onnx").write_bytes((SHIPPED_FOLDER / "default.onnx").read_bytes()[:9000])
    with pytest.raises(EmostreamError, match=r"half\.onnx: damaged"):
        Model(tmp_path / "half.onnx")


def test_no_shipped_model_has_heard_a_test_speaker(corpora):
    from emostream_train.corpora import Corpora

    data = Corpora(corpora)
    held_out = {clip.speaker for clip in data.clips(["test"]) + data.passages(["test"])}
    for model in (*map(Model, SHIPPED), Model(SHIPPED_FOLDER / "speech.onnx", ["speech"])):
        assert model.info.speakers
        assert not held_out & set(model.info.speakers)


def test_the_open_model_and_the_detector_rest_on_open_data_alone():
    for model in Model("open"), Model(SHIPPED_FOLDER / "speech.onnx", ["speech"]):
        assert {speaker.split("-")[0] for speaker in model.info.speakers} == {"crema", "reader"}
