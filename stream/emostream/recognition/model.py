"""Model files: one ONNX graph with explicit state, described by its own metadata."""

import functools
import hashlib
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

import emostream_models
from emostream.arrays import Floats
from emostream.audio.files import StrPath
from emostream.errors import ModelError
from emostream.features.steps import SETTINGS
from emostream.recognition.runtime import open_session

FORMAT = 1
METADATA_KEY = "emostream"
STATE_PREFIX = "state_"
NEXT_PREFIX = "next_"
SHIPPED = ("default", "open")
SHIPPED_FOLDER = Path(emostream_models.__file__).parent
MAX_MODEL_BYTES = 500_000_000

State = dict[str, Floats]
Stored = TypeVar("Stored")


class ModelInfo(msgspec.Struct, frozen=True, kw_only=True):
    """A model's metadata."""

    format: int
    kind: str
    """`streaming` for an emotion model, `speech` for the detector that they share."""
    labels: tuple[str, ...]
    features: dict[str, float]
    corpora: tuple[str, ...]
    speakers: tuple[str, ...]
    terms: str
    ordinary_logits: tuple[float, ...] = ()
    """What the model makes of ordinary speech, on average. A profile moves a voice towards it."""


class _Versioned(msgspec.Struct):
    format: int


def decode_versioned(text: str, shape: type[Stored], known: int, name: str, what: str) -> Stored:
    """Decode JSON that has a `format`, so that a newer file is refused as newer, not as damaged."""
    try:
        version = msgspec.json.decode(text, type=_Versioned).format
        if version > known:
            raise ModelError(
                f"{name}: its format is {version}, and this emostream reads {known};"
                " upgrade emostream"
            )
        return msgspec.json.decode(text, type=shape)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise ModelError(f"{name}: not an emostream {what} ({error})") from None


class Model:
    """A loaded model. It holds no stream's state, so any number of recognizers can share it."""

    def __init__(self, source: StrPath = "default", kind: str = "streaming") -> None:
        """`source` is the name of a shipped model, or a file."""
        self.name = str(source)
        path = SHIPPED_FOLDER / f"{source}.onnx" if source in SHIPPED else Path(source)
        try:
            if path.stat().st_size > MAX_MODEL_BYTES:
                raise ModelError(f"{source}: larger than the 500 MB that a model may be")
            graph = path.read_bytes()
        except OSError as error:
            shipped = " and ".join(SHIPPED)
            raise ModelError(
                f"{source}: {error.strerror}; the shipped models are {shipped}"
            ) from None
        try:
            self._session = open_session(graph)
        except Exception as error:  # ONNX Runtime's exceptions share no narrower base.
            raise ModelError(f"{source}: damaged, or not an ONNX model") from error
        self.info = self._read_info(kind)
        self.digest = hashlib.sha256(graph).hexdigest()[:16]
        """Tells these weights from any others."""
        inputs = {entry.name: entry.shape for entry in self._session.get_inputs()}
        self._takes_side = "side" in inputs
        self._shapes = {n: shape for n, shape in inputs.items() if n.startswith(STATE_PREFIX)}
        self._outputs = ["logits", *(NEXT_PREFIX + name for name in self._shapes)]

    def _read_info(self, kind: str) -> ModelInfo:
        text = self._session.get_modelmeta().custom_metadata_map.get(METADATA_KEY, "")
        info = decode_versioned(text, ModelInfo, FORMAT, self.name, "model")
        outputs = {entry.name: entry.shape[-1:] for entry in self._session.get_outputs()}
        if outputs.get("logits") != [len(set(info.labels))] or not info.labels:
            raise ModelError(f"{self.name}: its labels do not match its logits")
        if info.kind != kind:
            raise ModelError(f"{self.name}: its kind is '{info.kind}', where '{kind}' is needed")
        for setting, value in SETTINGS.items():
            if (found := info.features.get(setting)) != value:
                raise ModelError(
                    f"{self.name}: made for {setting} = {found}, not {value}; retrain it"
                )
        return info

    def fresh_state(self) -> State:
        """Return the state in which a stream or an utterance begins."""
        return {
            name: np.zeros([size if isinstance(size, int) else 1 for size in shape], np.float32)
            for name, shape in self._shapes.items()
        }

    def run(self, planes: Floats, side: Floats, state: State) -> tuple[Floats, State]:
        """Return logits (steps, labels), each for all the audio so far, and the next state."""
        feed: dict[str, Any] = {"planes": planes, **state}
        if self._takes_side:
            feed["side"] = side
        logits, *following = self._session.run(self._outputs, feed)
        return logits[:, 0], dict(zip(self._shapes, following, strict=True))


def load_model(source: StrPath | Model) -> Model:
    """Return an emotion model. A shipped one is loaded only once."""
    if isinstance(source, Model):
        return source
    return _shipped(source) if source in SHIPPED else Model(source)


_shipped = functools.cache(Model)
