"""The recipes for a user's own recordings, and what each of them is given."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import msgspec

from emostream.errors import DataError
from emostream.features.steps import SETTINGS
from emostream.features.subband import MAX_SINUSOIDS
from emostream.recognition.model import FORMAT, SHIPPED_FOLDER, ModelInfo
from emostream_train.corpora import Clip
from emostream_train.datasets import listed
from emostream_train.evaluate import speaker_names
from emostream_train.names import named_clip
from emostream_train.recipe import Count, Positive, read_recipe
from emostream_train.splits import Parts
from emostream_train.spoken import Reader, Segment

_SOME = msgspec.Meta(min_length=1)
_Share = Annotated[float, msgspec.Meta(ge=0, lt=0.45)]
_NON_COMMERCIAL = {"ravdess", "nemo"}


class _Method(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="method"):
    validation_share: Annotated[float, msgspec.Meta(gt=0, lt=0.45)]
    test_share: _Share


class FineTune(_Method, frozen=True, tag="fine-tune"):
    """Going on from a streaming model."""

    takes: Count
    passes: Count
    """Over the utterances, unless that makes more than `most_batches`."""
    most_batches: Count
    batch_size: Count
    learning_rate: Positive


class FrftLstm(_Method, frozen=True, tag="frft-lstm"):
    """An LSTM on the 39 FrFT-MFCC."""

    hidden: Count
    dense: Count
    dropout: Annotated[float, msgspec.Meta(ge=0, lt=1)]
    epochs: Count
    batch_size: Count
    learning_rate: Positive


class SubbandSvm(_Method, frozen=True, tag="subband-svm"):
    """An SVM on sub-band amplitudes. The validation part chooses among these settings."""

    pre_emphasis: Annotated[tuple[Annotated[float, msgspec.Meta(ge=0, le=1)], ...], _SOME]
    bands: Annotated[tuple[Annotated[int, msgspec.Meta(ge=1, le=64)], ...], _SOME]
    sinusoids: Annotated[tuple[Annotated[int, msgspec.Meta(ge=1, le=MAX_SINUSOIDS)], ...], _SOME]


class PhaseSpaceSvm(_Method, frozen=True, tag="phase-space-svm"):
    """An SVM on the statistics of prosody, MFCC and both nonlinear sets."""


Method = FineTune | FrftLstm | SubbandSvm | PhaseSpaceSvm


def load_method(name: str) -> Any:
    """Read one of the recipes for `train`, or a file."""
    return read_recipe(name, Method, SHIPPED_FOLDER / "recipes" / "train")


@dataclass(frozen=True)
class Task:
    """A model to make."""

    parts: Parts
    reader: Reader
    output: Path

    @cached_property
    def utterances(self) -> tuple[list[Segment], list[Segment]]:
        """Those of the training part, and those of the validation part."""
        found, held = self.reader.utterances(self.clips), set(self.parts.validation)
        train = [segment for segment in found if segment.clip not in held]
        if mute := set(self.parts.labels) - {segment.clip.emotion for segment in train}:
            raise DataError(f"no speech was found in the training clips of {listed(sorted(mute))}")
        if len(train) == len(found):
            raise DataError("no speech was found in the validation clips")
        return train, [segment for segment in found if segment.clip in held]

    @property
    def clips(self) -> list[Clip]:
        """All that the model hears."""
        return self.parts.train + self.parts.validation

    def info(self, kind: str, parent: ModelInfo | None = None, **more: Any) -> ModelInfo:
        """Describe the model. It keeps its parent's history and terms."""
        corpora = {named.corpus if (named := named_clip(c.path)) else "own" for c in self.clips}
        own = "the terms of the recordings that it was trained on"
        if corpora & _NON_COMMERCIAL:
            own += ", some of which are for non-commercial use only"
        speakers = set(parent.speakers if parent else ()).union(*map(speaker_names, self.clips))
        return ModelInfo(
            format=FORMAT,
            kind=kind,
            labels=self.parts.labels,
            features=SETTINGS,
            corpora=tuple(sorted(corpora.union(parent.corpora if parent else ()))),
            speakers=tuple(sorted(speakers)),
            terms=f"{parent.terms}; also {own}" if parent else f"Subject to {own}",
            **more,
        )
