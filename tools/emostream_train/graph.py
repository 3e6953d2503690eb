"""Writing model files node by node."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import onnx

from emostream.outputs import replacing
from emostream.recognition.model import METADATA_KEY, NEXT_PREFIX, STATE_PREFIX, ModelInfo

if TYPE_CHECKING:
    from torch import nn

END = 2**62


class Graph:
    """Collects nodes. An argument is the name of a value, or a constant."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.outputs: list[onnx.ValueInfoProto] = []

    def __call__(self, operator: str, *arguments: Any, **attributes: Any) -> str:
        return self.several(1, operator, *arguments, **attributes)[0]

    def several(self, count: int, operator: str, *arguments: Any, **attributes: Any) -> list[str]:
        """Add a node with `count` results."""
        results = [f"{operator}{len(self.nodes)}_{k}" for k in range(count)]
        names = [a if isinstance(a, str) else self._constant(a) for a in arguments]
        self.nodes.append(onnx.helper.make_node(operator, names, results, **attributes))
        return results

    def _constant(self, value: Any) -> str:
        array = np.array(value.detach().numpy() if hasattr(value, "detach") else value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.constants.append(onnx.numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def input(self, name: str, *shape: int | str) -> str:
        """Declare an input."""
        self.inputs.append(onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))
        return name

    def _output(self, name: str, value: str, *shape: int | str) -> None:
        self.nodes.append(onnx.helper.make_node("Identity", [value], [name]))
        self.outputs.append(onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))

    def state(self, name: str, *shape: int | str) -> str:
        """Declare an input that the last run provides."""
        return self.input(STATE_PREFIX + name, *shape)

    def keep(self, state: str, value: str) -> None:
        """Hand a value to the next run, as this state."""
        (declared,) = (entry for entry in self.inputs if entry.name == state)
        sizes = declared.type.tensor_type.shape.dim
        self._output(
            NEXT_PREFIX + state, value, *(size.dim_param or size.dim_value for size in sizes)
        )

    def linear(self, x: str, layer: "nn.Linear", scale: float = 1.0) -> str:
        """Apply a torch layer."""
        return self("Add", self("MatMul", x, layer.weight.T * scale), layer.bias * scale)

    def save(self, logits: str, info: ModelInfo, path: Path) -> None:
        """Write the model file."""
        self._output("logits", logits, "steps", "batch", len(info.labels))
        model = onnx.helper.make_model(
            onnx.helper.make_graph(
                self.nodes, info.kind, self.inputs, self.outputs, self.constants
            ),
            opset_imports=[onnx.helper.make_opsetid("", 17)],
            ir_version=8,
        )
        onnx.helper.set_model_props(model, {METADATA_KEY: msgspec.json.encode(info).decode()})
        onnx.checker.check_model(model)
        with replacing(path) as file:
            file.write(model.SerializeToString())
