"""A trained network as an ONNX graph that runs any number of steps, with its state explicit.

torch's exporter would trace the whole-utterance form. The streaming form, in which each
convolution keeps its last frames and the pooling keeps its sums, is written out here.
"""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from emostream.features.levels import PLANES, SIDE_WIDTH
from emostream.features.mfcc import BANDS
from emostream.recognition.model import ModelInfo
from emostream_train.graph import END, Graph
from emostream_train.networks import (
    ATTENTION_FLOOR,
    SIDE_LIMIT,
    EmotionNetwork,
    SpeechNetwork,
    Trunk,
)


def _convolutions(graph: Graph, trunk: Trunk) -> str:
    x, channels, bands = graph.input("planes", "batch", PLANES, "halves", BANDS), PLANES, BANDS
    parts: Any = zip(trunk.shape.convolutions, trunk.convolutions, trunk.norms, strict=True)
    for number, (layer, convolution, norm) in enumerate(parts):
        if layer.history:
            past = graph.state(f"frames{number}", "batch", channels, layer.history, bands)
            x = graph("Concat", past, x, axis=2)
            graph.keep(past, graph("Slice", x, [-layer.history], [END], [2]))
        fused = nn.utils.fuse_conv_bn_eval(convolution, norm)
        pads = [0, layer.kernel[1] // 2] * 2
        x = graph("Conv", x, fused.weight, fused.bias, pads=pads, strides=layer.stride)
        x, channels, bands = graph("Relu", x), layer.channels, bands // layer.stride[1]
    return graph("Reshape", graph("Transpose", x, perm=[2, 0, 3, 1]), [0, 0, channels * bands])


def _gates(weights: Tensor) -> Tensor:
    """Reorder torch's input, forget, cell, output to ONNX's input, output, forget, cell."""
    i, f, c, o = weights.chunk(4)
    return torch.cat([i, o, f, c])[None]


def lstm_layer(graph: Graph, lstm: nn.Module, x: str, number: int = 0) -> str:
    """Add an LSTM over (steps, batch, features), with its state."""
    w, r, w_bias, r_bias = map(_gates, lstm.parameters())
    width, bias = r.shape[2], torch.cat([w_bias, r_bias], 1)
    states = [graph.state(f"{part}{number}", 1, "batch", width) for part in ("hidden", "cell")]
    y, *following = graph.several(3, "LSTM", x, w, r, bias, "", *states, hidden_size=width)
    for state, value in zip(states, following, strict=True):
        graph.keep(state, value)
    return graph("Squeeze", y, [1])


def _trunk(graph: Graph, trunk: Trunk) -> str:
    """Return (steps, batch, width)."""
    x = graph.linear(_convolutions(graph, trunk), trunk.project)
    if trunk.side is not None:
        side = graph("Transpose", graph.input("side", "batch", "steps", SIDE_WIDTH), perm=[1, 0, 2])
        side = graph("Mul", graph("Sub", side, trunk.side_mean), trunk.side_scale)
        side = graph("Clip", side, -SIDE_LIMIT, SIDE_LIMIT)
        x = graph("Add", x, graph("MatMul", side, trunk.side.weight.T))
    x = graph("Relu", graph("LayerNormalization", x, trunk.norm.weight, trunk.norm.bias))
    for number, lstm in enumerate(trunk.lstms):
        x = graph("Add", x, lstm_layer(graph, lstm, x, number))
    return x


def _pooled_logits(graph: Graph, network: EmotionNetwork, x: str, temperature: float) -> str:
    """The head is linear, so pooling its logits equals applying it to the pooled steps."""
    wide = graph("Relu", graph.linear(x, network.expand))
    weights = graph("Add", graph("Sigmoid", graph.linear(wide, network.attend)), ATTENTION_FLOOR)
    votes = graph("Mul", weights, graph.linear(wide, network.head, 1 / temperature))
    labels = network.head.out_features
    past = graph.state("sums", 1, "batch", labels + 1)
    sums = graph("Add", graph("CumSum", graph("Concat", votes, weights, axis=2), 0), past)
    graph.keep(past, graph("Slice", sums, [-1], [END], [0]))
    return graph("Div", *graph.several(2, "Split", sums, [labels, 1], axis=2))


def export(
    network: SpeechNetwork | EmotionNetwork, info: ModelInfo, path: Path, temperature: float = 1.0
) -> None:
    """Write the model file. An emotion network's logits are divided by `temperature`."""
    graph = Graph()
    x = _trunk(graph, network.eval().trunk)
    if isinstance(network, EmotionNetwork):
        logits = _pooled_logits(graph, network, x, temperature)
    else:
        logits = graph.linear(x, network.head)
    graph.save(logits, info, path)
