"""A speaker's profile: a small correction of a model's logits."""

import logging
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from emostream.arrays import Floats
from emostream.audio.files import StrPath
from emostream.errors import ModelError
from emostream.outputs import replacing
from emostream.recognition.model import Model, decode_versioned

log = logging.getLogger(__name__)

FORMAT = 1
_MAX_BYTES = 1_000_000


class Profile(msgspec.Struct, frozen=True, kw_only=True):
    """Corrected logits are `matrix` × logits + `shift`. It holds no audio."""

    format: int
    model: str
    """The digest of the model that it was made with."""
    labels: tuple[str, ...]
    shift: tuple[float, ...]
    matrix: tuple[tuple[float, ...], ...]

    def __post_init__(self) -> None:
        if {len(row) for row in (self.shift, self.matrix, *self.matrix)} != {len(self.labels)}:
            raise ValueError("its numbers do not match its labels")

    @classmethod
    def load(cls, path: StrPath, model: Model | None = None) -> Self:
        """Read a profile, and warn if it was made with other weights than `model`'s."""
        try:
            with open(path, "rb") as file:
                text = file.read(_MAX_BYTES).decode("utf-8-sig", "replace")
        except OSError as error:
            raise ModelError(f"{path}: {error.strerror}") from None
        profile = decode_versioned(text, cls, FORMAT, f"{path}", "profile")
        if model and profile.labels == model.info.labels and profile.model != model.digest:
            log.warning("%s: made with another model; calibrate again for the full gain", path)
        return profile

    def save(self, path: StrPath) -> None:
        """Write it as JSON."""
        with replacing(Path(path)) as file:
            file.write(msgspec.json.encode(self) + b"\n")

    def check(self, model: Model) -> None:
        """Refuse a model with other labels."""
        if self.labels != model.info.labels:
            raise ModelError(
                f"the profile has other labels than the model '{model.name}';"
                " calibrate again with that model"
            )

    def apply(self, logits: Floats) -> Floats:
        """Correct each row of (n, labels)."""
        centred = logits - logits.mean(axis=1, keepdims=True)
        return np.asarray(centred @ np.transpose(self.matrix) + self.shift, np.float32)
