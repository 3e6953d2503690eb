"""A trained network as an ONNX graph that runs any number of steps, with its state explicit.

torch's exporter would trace the whole-utterance form. The streaming form, in which each
convolution keeps its last frames and the pooling keeps its sums, is written out here.
"""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import onnx
import torch
from torch import Tensor, nn

from emostream.features.levels import PLANES, SIDE_WIDTH
from emostream.features.mfcc import BANDS
from emostream.recognition.model import METADATA_KEY, NEXT_PREFIX, STATE_PREFIX, ModelInfo
from emostream_train.networks import (
    ATTENTION_FLOOR,
    SIDE_LIMIT,
    EmotionNetwork,
    SpeechNetwork,
    Trunk,
)

_END = 2**62


class _Graph:
    """Collects nodes. An argument is the name of a value, or a constant."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.outputs: list[onnx.ValueInfoProto] = []

    def __call__(self, operator: str, *arguments: Any, **attributes: Any) -> str:
        return self.several(1, operator, *arguments, **attributes)[0]

    def several(self, count: int, operator: str, *arguments: Any, **attributes: Any) -> list[str]:
        results = [f"{operator}{len(self.nodes)}_{k}" for k in range(count)]
        names = [a if isinstance(a, str) else self._constant(a) for a in arguments]
        self.nodes.append(onnx.helper.make_node(operator, names, results, **attributes))
        return results

    def _constant(self, value: Any) -> str:
        array = value.detach().numpy() if isinstance(value, Tensor) else np.array(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.constants.append(onnx.numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def input(self, name: str, *shape: int | str) -> str:
        self.inputs.append(onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))
        return name

    def output(self, name: str, value: str, *shape: int | str) -> None:
        self.nodes.append(onnx.helper.make_node("Identity", [value], [name]))
        self.outputs.append(onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))

    def state(self, name: str, *shape: int | str) -> str:
        return self.input(STATE_PREFIX + name, *shape)

    def keep(self, state: str, value: str) -> None:
        (declared,) = (entry for entry in self.inputs if entry.name == state)
        sizes = declared.type.tensor_type.shape.dim
        self.output(
            NEXT_PREFIX + state, value, *(size.dim_param or size.dim_value for size in sizes)
        )

    def linear(self, x: str, layer: nn.Linear, scale: float = 1.0) -> str:
        return self("Add", self("MatMul", x, layer.weight.T * scale), layer.bias * scale)


def _convolutions(graph: _Graph, trunk: Trunk) -> str:
    x, channels, bands = graph.input("planes", "batch", PLANES, "halves", BANDS), PLANES, BANDS
    parts: Any = zip(trunk.shape.convolutions, trunk.convolutions, trunk.norms, strict=True)
    for number, (layer, convolution, norm) in enumerate(parts):
        if layer.history:
            past = graph.state(f"frames{number}", "batch", channels, layer.history, bands)
            x = graph("Concat", past, x, axis=2)
            graph.keep(past, graph("Slice", x, [-layer.history], [_END], [2]))
        fused = nn.utils.fuse_conv_bn_eval(convolution, norm)
        pads = [0, layer.kernel[1] // 2] * 2
        x = graph("Conv", x, fused.weight, fused.bias, pads=pads, strides=layer.stride)
        x, channels, bands = graph("Relu", x), layer.channels, bands // layer.stride[1]
    return graph("Reshape", graph("Transpose", x, perm=[2, 0, 3, 1]), [0, 0, channels * bands])


def _gates(weights: Tensor) -> Tensor:
    """Reorder torch's input, forget, cell, output to ONNX's input, output, forget, cell."""
    i, f, c, o = weights.chunk(4)
    return torch.cat([i, o, f, c])[None]


def _trunk(graph: _Graph, trunk: Trunk) -> str:
    """Return (steps, batch, width)."""
    x, width = graph.linear(_convolutions(graph, trunk), trunk.project), trunk.shape.width
    if trunk.side is not None:
        side = graph("Transpose", graph.input("side", "batch", "steps", SIDE_WIDTH), perm=[1, 0, 2])
        side = graph("Mul", graph("Sub", side, trunk.side_mean), trunk.side_scale)
        side = graph("Clip", side, -SIDE_LIMIT, SIDE_LIMIT)
        x = graph("Add", x, graph("MatMul", side, trunk.side.weight.T))
    x = graph("Relu", graph("LayerNormalization", x, trunk.norm.weight, trunk.norm.bias))
    for number, lstm in enumerate(trunk.lstms):
        states = [graph.state(f"{part}{number}", 1, "batch", width) for part in ("hidden", "cell")]
        w, r, w_bias, r_bias = map(_gates, lstm.parameters())
        bias = torch.cat([w_bias, r_bias], 1)
        y, *following = graph.several(3, "LSTM", x, w, r, bias, "", *states, hidden_size=width)
        for state, value in zip(states, following, strict=True):
            graph.keep(state, value)
        x = graph("Add", x, graph("Squeeze", y, [1]))
    return x


def _pooled_logits(graph: _Graph, network: EmotionNetwork, x: str, temperature: float) -> str:
    """The head is linear, so pooling its logits equals applying it to the pooled steps."""
    wide = graph("Relu", graph.linear(x, network.expand))
    weights = graph("Add", graph("Sigmoid", graph.linear(wide, network.attend)), ATTENTION_FLOOR)
    votes = graph("Mul", weights, graph.linear(wide, network.head, 1 / temperature))
    labels = network.head.out_features
    past = graph.state("sums", 1, "batch", labels + 1)
    sums = graph("Add", graph("CumSum", graph("Concat", votes, weights, axis=2), 0), past)
    graph.keep(past, graph("Slice", sums, [-1], [_END], [0]))
    return graph("Div", *graph.several(2, "Split", sums, [labels, 1], axis=2))


def export(
    network: SpeechNetwork | EmotionNetwork, info: ModelInfo, path: Path, temperature: float = 1.0
) -> None:
    """Write the model file. An emotion network's logits are divided by `temperature`."""
    graph = _Graph()
    x = _trunk(graph, network.eval().trunk)
    if isinstance(network, EmotionNetwork):
        logits = _pooled_logits(graph, network, x, temperature)
    else:
        logits = graph.linear(x, network.head)
    graph.output("logits", logits, "steps", "batch", len(info.labels))
    model = onnx.helper.make_model(
        onnx.helper.make_graph(
            graph.nodes, info.kind, graph.inputs, graph.outputs, graph.constants
        ),
        opset_imports=[onnx.helper.make_opsetid("", 17)],
        ir_version=8,
    )
    onnx.helper.set_model_props(model, {METADATA_KEY: msgspec.json.encode(info).decode()})
    onnx.checker.check_model(model)
    partial = path.with_suffix(".partial")
    partial.write_bytes(model.SerializeToString())
    partial.replace(path)
