"""Recipes: everything that decides a model, in one TOML file."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from emostream.errors import DataError
from emostream.recognition.model import SHIPPED_FOLDER

_FOLDER = SHIPPED_FOLDER / "recipes"

Count = Annotated[int, msgspec.Meta(ge=1, le=10**6)]
Positive = Annotated[float, msgspec.Meta(gt=0)]


class Convolution(msgspec.Struct, frozen=True, array_like=True):
    """A layer's output channels, and its kernel and stride as (time, bands)."""

    channels: int
    kernel: tuple[int, int]
    stride: tuple[int, int]

    @property
    def history(self) -> int:
        """How many earlier input frames the layer needs."""
        return self.kernel[0] - self.stride[0]


class Shape(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The size of a network. The time strides multiply to 2: from 20 ms to a step."""

    convolutions: tuple[Convolution, ...]
    width: int
    layers: int
    dropout: float = 0.0


class Schedule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One cycle of the learning rate."""

    batches: Count
    batch_size: Count
    learning_rate: Positive
    weight_decay: float
    optimiser: Literal["adamw", "muon", "adam"] = "adamw"
    """`adam` has its usual settings: a constant rate, and no clipping."""


class _Recipe(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    terms: str
    splits: tuple[str, ...]
    network: Shape
    schedule: Schedule
    seed: int = 0


class SpeechRecipe(_Recipe, frozen=True, kw_only=True, tag_field="kind", tag="speech"):
    """For the speech detector."""

    scenes: int


class Source(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A corpus's share of the examples, and how many takes each of its clips has."""

    share: float
    takes: int


class Teaching(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How much the network learns from the pretrained encoder, beside the labels."""

    components: int
    frame_weight: float
    clip_weight: float
    soft_share: float


class EmotionRecipe(_Recipe, frozen=True, kw_only=True, tag_field="kind", tag="streaming"):
    """For a streaming emotion model."""

    labels: tuple[str, ...]
    sources: dict[str, Source]
    teaching: Teaching
    stranger_share: float = 0.0
    """How much of the offset with which unfamiliar voices are heard is removed."""
    temperature: float = 1.0
    fusion: tuple[float, float] = (1.0, 0.0)
    """In the second pass, the weights of the encoder's logits and of the LSTM's."""
    without_features: tuple[Literal["order", "phase-space"], ...] = ()
    parent: "EmotionRecipe | None" = None
    """A recipe to train first, and to go on from."""

    @property
    def shares(self) -> dict[str, float]:
        """Each corpus's share of the examples."""
        return {name: source.share for name, source in self.sources.items()}


def read_recipe(name: str, shape: Any, folder: Path = _FOLDER) -> Any:
    """Read a shipped recipe by name, or a file. It takes over the settings of `extends`."""
    try:
        return msgspec.convert(_read(name, folder), shape)
    except (OSError, TypeError, ValueError, msgspec.ValidationError, RecursionError) as error:
        shipped = ", ".join(sorted(path.stem for path in folder.glob("*.toml")))
        reason = f"the shipped ones are {shipped}" if isinstance(error, OSError) else error
        raise DataError(f"{name}: not a usable recipe: {reason}") from error


def load_recipe(name: str) -> SpeechRecipe | EmotionRecipe:
    """Read a recipe for the corpora."""
    recipe: SpeechRecipe | EmotionRecipe = read_recipe(name, SpeechRecipe | EmotionRecipe)
    if "test" in recipe.splits:
        raise DataError(f"{name}: a model never learns from the test split")
    return recipe


def emotion_recipe(name: str) -> EmotionRecipe:
    """Read a recipe that must be for an emotion model."""
    recipe = load_recipe(name)
    if not isinstance(recipe, EmotionRecipe):
        raise DataError(f"{name}: this recipe is not for an emotion model")
    return recipe


def _read(name: str, folder: Path) -> dict[str, Any]:
    path = Path(name) if name.lower().endswith(".toml") else folder / f"{name}.toml"
    own = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    base = _read(str(own.pop("extends")), folder) if "extends" in own else {}
    if "parent" in own:
        own["parent"] = _read(str(own["parent"]), folder)
    return base | own
