"""The second pass: a pretrained encoder and a linear head, fused with the LSTM's answer."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from emostream.arrays import Floats
from emostream.audio.files import StrPath
from emostream.errors import ModelError
from emostream.outputs import replacing
from emostream.recognition.model import SHIPPED, SHIPPED_FOLDER, Model
from emostream.recognition.whisper import WhisperEncoder


class Head(NamedTuple):
    """Fused logits are the layers' means × `matrix` + `bias` + `stream_weight` × the LSTM's."""

    encoder: str
    encoder_digest: str
    layers: tuple[int, ...]
    labels: tuple[str, ...]
    stream_weight: float
    matrix: Floats
    bias: Floats

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read an `.npz` file."""
        with np.load(path) as stored:
            return cls(
                str(stored["encoder"]),
                str(stored["encoder_digest"]),
                tuple(stored["layers"].tolist()),
                tuple(stored["labels"].tolist()),
                float(stored["stream_weight"]),
                stored["matrix"],
                stored["bias"],
            )

    def save(self, path: Path) -> None:
        """Write an `.npz` file."""
        with replacing(path) as file:
            np.savez(file, allow_pickle=False, **self._asdict())

    def fuse(self, means: Floats, logits: Floats) -> Floats:
        """Take (layers, width) means over an utterance, and the LSTM's logits for it."""
        own = np.einsum("f,fl->l", means.ravel(), self.matrix) + self.bias
        return np.asarray(own + self.stream_weight * logits, np.float32)


def head_path(model: Path) -> Path:
    """Return where a model file's own head is kept."""
    return model.with_name(f"{model.stem}-refine.npz")


def shipped_head(model: Model) -> Head:
    """Return the head with the model's labels."""
    for name in SHIPPED:
        head = Head.load(head_path(SHIPPED_FOLDER / f"{name}.onnx"))
        if head.labels == model.info.labels:
            return head
    raise ModelError(f"{model.name}: the second pass knows only the labels of the shipped models")


class Refiner:
    """Holds no stream's state, so recognizers can share it."""

    def __init__(
        self, model: Model, encoder: StrPath | None = None, head: Head | None = None
    ) -> None:
        """`encoder` is a folder or a hub name. By default the head's own is fetched, once."""
        self._head = head or shipped_head(model)
        self.source = source = str(encoder or self._head.encoder)
        self._encoder = WhisperEncoder(source, self._head.layers)
        if self._encoder.digest != self._head.encoder_digest:
            raise ModelError(f"{source}: the second pass needs the weights of {self._head.encoder}")

    def check(self, model: Model) -> None:
        """Refuse a model with other labels."""
        if self._head.labels != model.info.labels:
            raise ModelError(f"{model.name}: its labels are not those of this second pass")

    def revise(self, samples: Floats, logits: Floats) -> Floats:
        """Return new logits for an utterance's 16 kHz audio."""
        return self._head.fuse(self._encoder(samples).mean(axis=1), logits)
