import numpy as np
import pytest
import torch

from emostream import Model
from emostream.features.levels import Levels
from emostream.features.steps import StepStage
from emostream.recognition.model import SHIPPED_FOLDER
from emostream_train.export import export
from emostream_train.networks import EmotionNetwork, SpeechNetwork
from emostream_train.recipe import load_recipe


@pytest.mark.parametrize("block_steps", [1, 7, 150])
@pytest.mark.parametrize("name", ["default", "speech"])
def test_the_onnx_model_stepped_equals_the_torch_model(tmp_path, speech, name, block_steps):
    torch.manual_seed(0)
    planes, side = Levels().push(StepStage().push(speech))
    shape, kind = load_recipe(name).network, "speech" if name == "speech" else "streaming"
    network = SpeechNetwork(shape) if name == "speech" else EmotionNetwork(shape, 8, 4)
    inputs = [torch.from_numpy(planes), *[torch.from_numpy(side)] * (name != "speech")]
    with torch.no_grad():
        for parameter in network.parameters():
            parameter += 0.05 * torch.randn_like(parameter)
        network.trunk.side_mean.normal_()
        network.trunk.side_scale.uniform_(0.1, 1)
        network.train()(*inputs)  # Moves the normalisation statistics off their defaults.
        expected = network.eval()(*inputs)[0][0].numpy()

    export(network, Model(SHIPPED_FOLDER / f"{name}.onnx", [kind]).info, tmp_path / "m.onnx")
    model, logits = Model(tmp_path / "m.onnx", [kind]), []
    state = model.fresh_state()
    for first in range(0, side.shape[1], block_steps):
        end = first + block_steps
        block = planes[:, :, 2 * first : 2 * end], side[:, first:end]
        part = model.run(block[: len(inputs)], state)
        logits.append(part)
    assert np.ptp(expected, axis=0).min() > 0.02
    np.testing.assert_allclose(np.concatenate(logits), expected, atol=1e-4)
