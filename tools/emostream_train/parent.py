"""A model file back into the network that `export` made it from."""

from typing import Any, Self

import onnx
import torch
from torch import Tensor, nn

from emostream.errors import ModelError
from emostream.recognition.model import Model
from emostream_train.networks import EmotionNetwork
from emostream_train.recipe import Convolution, Shape

_DROPOUT = 0.15


class _FoldedNorm(nn.BatchNorm2d):
    """The statistics have been folded into the convolution, so they stay as they are."""

    def train(self, mode: bool = True) -> Self:
        return super().train(False)


def import_network(model: Model) -> EmotionNetwork:
    """Return a network that gives the model's logits."""
    try:
        if model.inputs == ("planes", "side"):
            return _read(onnx.load(model.path, load_external_data=False).graph, model)
    except (IndexError, KeyError, RuntimeError, ValueError):
        pass
    raise ModelError(f"{model.name}: only a shipped or fine-tuned model can be a parent")


@torch.no_grad()
def _read(graph: onnx.GraphProto, model: Model) -> EmotionNetwork:
    values = {c.name: torch.tensor(onnx.numpy_helper.to_array(c)) for c in graph.initializer}
    found: dict[str, list[list[Tensor]]] = {}
    strides = []
    for node in graph.node:
        if constants := [values[name] for name in node.input if name in values]:
            found.setdefault(node.op_type, []).append(constants)
        strides += [tuple(entry.ints) for entry in node.attribute if entry.name == "strides"]
    project, side, expand, attend, head = (matrix.T for (matrix,) in found["MatMul"])
    project_bias, expand_bias, attend_bias, _, head_bias = (bias for (bias,) in found["Add"])
    layers = tuple(
        Convolution(len(weight), (weight.shape[2], weight.shape[3]), (stride[0], stride[1]))
        for (weight, _), stride in zip(found["Conv"], strides, strict=True)
    )
    shape = Shape(layers, len(project), len(found["LSTM"]), _DROPOUT)
    network = EmotionNetwork(shape, len(model.info.labels), taught=1)
    trunk: Any = network.trunk
    pairs: list[tuple[Any, Any]] = [
        (trunk.project.parameters(), (project, project_bias)),
        ((trunk.side_mean, trunk.side_scale), (*found["Sub"][0], *found["Mul"][0])),
        (trunk.side.parameters(), (side,)),
        (trunk.norm.parameters(), found["LayerNormalization"][0]),
        (network.expand.parameters(), (expand, expand_bias)),
        (network.attend.parameters(), (attend, attend_bias)),
        (network.head.parameters(), (head, head_bias)),
    ]
    for number, (weight, bias) in enumerate(found["Conv"]):
        norm = trunk.norms[number] = _FoldedNorm(len(bias))
        variance = torch.full_like(bias, 1 - norm.eps)
        targets = trunk.convolutions[number].weight, norm.bias, norm.running_var
        pairs.append((targets, (weight, bias, variance)))
    for lstm, (w, r, biases) in zip(trunk.lstms, found["LSTM"], strict=True):
        pairs.append((lstm.parameters(), map(_gates, (w[0], r[0], *biases[0].chunk(2)))))
    for parameters, weights in pairs:
        for parameter, weight in zip(parameters, weights, strict=True):
            parameter.copy_(weight)
    return network.eval()


def _gates(weights: Tensor) -> Tensor:
    i, o, f, c = weights.chunk(4)
    return torch.cat([i, f, c, o])
