"""Model files: one ONNX graph with explicit state, described by its own metadata."""

import functools
import hashlib
import itertools
import math
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np

import emostream_models
from emostream.arrays import Floats
from emostream.audio.files import StrPath
from emostream.errors import ModelError
from emostream.features.steps import SETTINGS
from emostream.features.subband import Subbands
from emostream.recognition.runtime import open_session

FORMAT = 1
METADATA_KEY = "emostream"
STATE_PREFIX = "state_"
NEXT_PREFIX = "next_"
SHIPPED = ("default", "open")
SHIPPED_FOLDER = Path(emostream_models.__file__).parent
MAX_MODEL_BYTES = 500_000_000

_INPUTS: dict[str, list[tuple[str, ...]]] = {
    "speech": [("planes",)],
    "streaming": [("planes", "side"), ("mfcc",)],
    "utterance": [("vector",)],
}

State = Floats
"""All of a stream's state tensors, end to end, so that a batch gathers them in one call."""
Inputs = Sequence[Floats]
Stored = TypeVar("Stored")


class ModelInfo(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A model's metadata."""

    format: int
    kind: str
    """`streaming`, `utterance` for one that decides only at the end, or the `speech` detector."""
    labels: tuple[str, ...]
    features: dict[str, float]
    corpora: tuple[str, ...]
    speakers: tuple[str, ...]
    terms: str
    ordinary_logits: tuple[float, ...] = ()
    """What the model makes of ordinary speech, on average. A profile moves a voice towards it."""
    subbands: Subbands | None = None
    """With these, an `utterance` model takes the sub-band vector; without, the phase-space one."""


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

    def __init__(
        self, source: StrPath = "default", kinds: Collection[str] = ("streaming", "utterance")
    ) -> None:
        """`source` is the name of a shipped model, or a file."""
        self.name = str(source)
        self.path = path = SHIPPED_FOLDER / f"{source}.onnx" if source in SHIPPED else Path(source)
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
        self.info = self._read_info(kinds)
        self.digest = hashlib.sha256(graph).hexdigest()[:16]
        """Tells these weights from any others."""
        shapes = {entry.name: entry.shape for entry in self._session.get_inputs()}
        self._states = {n: shape for n, shape in shapes.items() if n.startswith(STATE_PREFIX)}
        self.inputs = tuple(name for name in shapes if name not in self._states)
        """The names of its inputs beside the state."""
        batched = all("batch" in shape for shape in shapes.values())
        if self.inputs not in _INPUTS[self.info.kind] or not batched:
            raise ModelError(f"{source}: its inputs are not those of a {self.info.kind} model")
        self._feeds = (*self.inputs, *self._states)
        self._shapes = [
            [size if isinstance(size, int) else -1 for size in shape]
            for shape in self._states.values()
        ]
        # Only axes of one come before the batch's, so each stream's numbers lie together.
        if any(math.prod(shape[: shape.index(-1)]) != 1 for shape in self._shapes):
            raise ModelError(f"{source}: its state is not laid out stream by stream")
        ends = [0, *itertools.accumulate(abs(math.prod(shape)) for shape in self._shapes)]
        self._places, self._state_size = list(map(slice, ends, ends[1:])), ends[-1]
        self._outputs = ["logits", *(NEXT_PREFIX + name for name in self._states)]

    def _read_info(self, kinds: Collection[str]) -> ModelInfo:
        text = self._session.get_modelmeta().custom_metadata_map.get(METADATA_KEY, "")
        info = decode_versioned(text, ModelInfo, FORMAT, self.name, "model")
        outputs = {entry.name: entry.shape[-1:] for entry in self._session.get_outputs()}
        if outputs.get("logits") != [len(set(info.labels))] or not info.labels:
            raise ModelError(f"{self.name}: its labels do not match its logits")
        if info.kind not in kinds:
            raise ModelError(f"{self.name}: its kind is '{info.kind}', not {' or '.join(kinds)}")
        for setting, value in SETTINGS.items():
            if (found := info.features.get(setting)) != value:
                raise ModelError(
                    f"{self.name}: made for {setting} = {found}, not {value}; retrain it"
                )
        return info

    def fresh_state(self) -> State:
        """Return the state in which a stream or an utterance begins."""
        return np.zeros(self._state_size, np.float32)

    def run(self, inputs: Inputs, state: State) -> Floats:
        """Return logits (steps, labels), each for all the audio so far, and update the state."""
        return self.run_together([(inputs, state)])[0]

    def run_together(self, calls: Sequence[tuple[Inputs, State]]) -> list[Floats]:
        """Do several `run`s of equal length as one batch."""
        given, own = zip(*calls, strict=True)
        alone = len(calls) == 1
        inputs = given[0] if alone else map(np.concatenate, zip(*given, strict=True))
        states = own[0][None] if alone else np.array(own)
        parts = zip(self._places, self._shapes, strict=True)
        logits, *following = self._run(
            (*inputs, *(states[:, place].reshape(shape) for place, shape in parts))
        )
        for place, part in zip(self._places, following, strict=True):
            states[:, place] = part.reshape(len(calls), -1)
        for state, new in () if alone else zip(own, states, strict=True):
            state[:] = new
        return list(logits.swapaxes(0, 1))

    def _run(self, values: Sequence[Floats]) -> list[Floats]:
        try:
            feed = dict(zip(self._feeds, values, strict=True))
            outputs: list[Floats] = self._session.run(self._outputs, feed)
        except Exception as error:
            raise ModelError(f"{self.name}: damaged; its graph does not run") from error
        return outputs


def load_model(source: StrPath | Model) -> Model:
    """Return an emotion model. A shipped one is loaded only once."""
    if isinstance(source, Model):
        return source
    return _shipped(source) if source in SHIPPED else Model(source)


_shipped = functools.cache(Model)
