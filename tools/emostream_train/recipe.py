"""Recipes: everything that decides a model, in one TOML file."""

import tomllib
from pathlib import Path
from typing import Any, Literal

import msgspec

from emostream.errors import DataError
from emostream.recognition.model import SHIPPED_FOLDER
from emostream_train.networks import Shape

_FOLDER = SHIPPED_FOLDER / "recipes"


class Schedule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """AdamW with one cycle."""

    batches: int
    batch_size: int
    learning_rate: float
    weight_decay: float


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


def load_recipe(name: str) -> SpeechRecipe | EmotionRecipe:
    """Read a shipped recipe by name, or a file. It takes over the settings of `extends`."""
    try:
        recipe: SpeechRecipe | EmotionRecipe = msgspec.convert(
            _read(name), SpeechRecipe | EmotionRecipe
        )
    except (OSError, ValueError, msgspec.ValidationError, RecursionError) as error:
        raise DataError(f"{name}: not a usable recipe: {error}") from error
    if "test" in recipe.splits:
        raise DataError(f"{name}: a model never learns from the test split")
    return recipe


def emotion_recipe(name: str) -> EmotionRecipe:
    """Read a recipe that must be for an emotion model."""
    recipe = load_recipe(name)
    if not isinstance(recipe, EmotionRecipe):
        raise DataError(f"{name}: this recipe is not for an emotion model")
    return recipe


def _read(name: str) -> dict[str, Any]:
    path = Path(name) if name.endswith(".toml") else _FOLDER / f"{name}.toml"
    own = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    base = _read(own.pop("extends")) if "extends" in own else {}
    if "parent" in own:
        own["parent"] = _read(own["parent"])
    return base | own
