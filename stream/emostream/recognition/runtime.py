"""ONNX Runtime sessions that stay on the calling thread."""

import onnxruntime as ort


def open_session(graph: bytes) -> ort.InferenceSession:
    """Load a serialized graph. The defaults would spin one thread per core between calls."""
    options = ort.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # Failures arrive as exceptions; the log would repeat them.
    return ort.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
