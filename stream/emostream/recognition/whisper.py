"""Whisper's audio encoder, run at an utterance's true length with 8-bit weights.

The published encoder always hears 30 s. Laying its weights out as an ONNX graph of free length
makes a short utterance ten times cheaper, and needs no torch.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from safetensors import SafetensorError, safe_open

from emostream.arrays import HOP_SAMPLES, RATE, Floats
from emostream.errors import ModelError
from emostream.features.mel import triangles
from emostream.recognition.runtime import open_session

_FFT_SAMPLES = 400
_LEVEL_RMS = 0.05

_STEM = """
    c1 = Conv<pads=[1,1]>(mel, "conv1.weight", "conv1.bias")
    g1 = Gelu(c1)
    c2 = Conv<pads=[1,1], strides=[2]>(g1, "conv2.weight", "conv2.bias")
    g2 = Gelu(c2)
    sound = Transpose<perm=[0,2,1]>(g2)
    h0 = Add(sound, positions)
"""
_LAYER = """
    n{i} = LayerNormalization(h{i}, "{p}.self_attn_layer_norm.weight", "{p}.self_attn_layer_norm.bias")
    q{i} = {linear}(n{i}, {q_proj})
    k{i} = {linear}(n{i}, {k_proj})
    v{i} = {linear}(n{i}, {v_proj})
    a{i} = com.microsoft.MultiHeadAttention<num_heads={heads}>(q{i}, k{i}, v{i})
    o{i} = {linear}(a{i}, {out_proj})
    r{i} = Add(h{i}, o{i})
    m{i} = LayerNormalization(r{i}, "{p}.final_layer_norm.weight", "{p}.final_layer_norm.bias")
    u{i} = {linear}(m{i}, {fc1})
    e{i} = Gelu(u{i})
    d{i} = {linear}(e{i}, {fc2})
    h{next} = Add(r{i}, d{i})
"""  # noqa: E501


class WhisperEncoder:
    """Gives the hidden states of chosen layers, counted from 1, for up to 30 s of audio."""

    def __init__(self, source: str, layers: Sequence[int]) -> None:
        """`source` is a folder with `config.json` and `model.safetensors`, or a name on the hub."""
        try:
            config = json.loads(_fetch(source, "config.json").read_text(encoding="utf-8"))
            weights = _encoder_weights(_fetch(source, "model.safetensors"))
            self._positions = weights.pop("embed_positions.weight")
            graph = _graph(weights, config["encoder_attention_heads"], layers)
        except (OSError, ValueError, KeyError, SafetensorError) as error:
            raise ModelError(f"{source}: cannot load a Whisper encoder: {error}") from error
        self.digest = hashlib.sha256(weights["layers.0.fc1.weight"].tobytes()).hexdigest()[:16]
        """Tells this encoder from other sizes and from fine-tuned ones."""
        self._filters = _slaney_filters(config["num_mel_bins"])
        self._session = open_session(graph)

    def __call__(self, samples: Floats) -> Floats:
        """Return (layers, frames, width), a frame every 20 ms. The gain makes no difference."""
        mel = self.log_mel(samples * (_LEVEL_RMS / max(float(samples.std()), 1e-9)))
        positions = self._positions[: (mel.shape[1] + 1) // 2]
        return np.concatenate(self._session.run(None, {"mel": mel[None], "positions": positions}))

    def log_mel(self, samples: Floats) -> Floats:
        """Return Whisper's input, (bands, frames)."""
        padded = np.pad(samples, _FFT_SAMPLES // 2, mode="reflect")
        frames = np.lib.stride_tricks.sliding_window_view(padded, _FFT_SAMPLES)[::HOP_SAMPLES]
        power = np.abs(np.fft.rfft(frames[:-1] * np.hanning(_FFT_SAMPLES + 1)[:-1])) ** 2
        # Not `@`: the threads that BLAS wakes would spin through the encoder's run.
        bands = np.einsum("bk,tk->bt", self._filters, power.astype(np.float32))
        mel = np.log10(np.maximum(bands, 1e-10))
        scaled: Floats = (np.maximum(mel, mel.max() - 8) + 4) / 4
        return scaled


def _fetch(source: str, name: str) -> Path:
    return Path(source, name) if Path(source).is_dir() else Path(hf_hub_download(source, name))


def _encoder_weights(path: Path) -> dict[str, Floats]:
    prefix = "model.encoder."
    with safe_open(path, framework="numpy") as file:
        names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
        return {n.removeprefix(prefix): file.get_tensor(n).astype(np.float32) for n in names}


def _slaney_filters(bands: int) -> Floats:
    """Unit-area triangles on a scale that is linear below 1 kHz and logarithmic above."""
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / log_step, bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(log_step * (mels - 15)))
    areas = (edges[2:] - edges[:-2]) / 2
    return np.asarray(triangles(edges, _FFT_SAMPLES) / areas[:, None], np.float32)


def _graph(weights: Mapping[str, Floats], heads: int, layers: Sequence[int]) -> bytes:
    body = _STEM
    tensors: dict[str, np.ndarray] = dict(weights)
    for i in range(max(layers)):
        arguments = {}
        for part in ("q_proj", "k_proj", "v_proj", "out_proj", "fc1", "fc2"):
            name = f"layers.{i}.{part}" if part.startswith("fc") else f"layers.{i}.self_attn.{part}"
            matrix = weights[f"{name}.weight"]
            # Seven bits: with eight, the paired multiply-add of AVX2 saturates.
            scale = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / 63
            tensors[f"{name}.weight"] = np.round(matrix.T / scale).astype(np.int8)
            tensors[f"{name}.scale"] = scale
            tensors.setdefault(f"{name}.bias", np.zeros_like(scale))
            arguments[part] = f'"{name}.weight", "{name}.scale", "", "{name}.bias"'
        linear = "com.microsoft.DynamicQuantizeMatMul"
        body += _LAYER.format(
            i=i, next=i + 1, p=f"layers.{i}", heads=heads, linear=linear, **arguments
        )
    outputs = ", ".join(f"float[1,T,W] h{layer}" for layer in layers)
    model = onnx.parser.parse_model(
        '<ir_version: 9, opset_import: ["": 20, "com.microsoft": 1]> '
        f"encoder (float[1,B,F] mel, float[T,W] positions) => ({outputs}) {{{body}}}"
    )
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(tensor, name)
        for name, tensor in tensors.items()
        if f'"{name}"' in body
    )
    return bytes(model.SerializeToString())
