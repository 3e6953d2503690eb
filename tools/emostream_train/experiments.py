"""Measurements that need retraining: actor folds, left-out corpora and ablations.

Their models stay in the cache. They are never shipped and choose nothing.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np

from emostream.arrays import Floats
from emostream.recognition.model import Model
from emostream.recognition.refiner import Refiner
from emostream_train import trials
from emostream_train.card import profile_gains, uar_table
from emostream_train.corpora import Clip
from emostream_train.examples import Material
from emostream_train.lessons import fit_head
from emostream_train.recipe import EmotionRecipe, emotion_recipe
from emostream_train.scoring import Verdict, mean_uar, uar_by_corpus
from emostream_train.teacher import LAYERS
from emostream_train.train_emotion import Trained, train_emotion
from emostream_train.train_refiner import train_head

_EVERY_SPLIT = ("train", "dev", "test")
_PEER_LAYERS = [LAYERS.index(layer) for layer in (8, 10, 12)]


def _train(
    recipe: EmotionRecipe,
    material: Material,
    clips: Sequence[Clip] | None = None,
    parent: Trained | None = None,
) -> tuple[Model, Trained]:
    path: Path = material.cache.path("models", f"{recipe} {clips}").with_suffix(".onnx")
    path.parent.mkdir(parents=True, exist_ok=True)
    trained = train_emotion(recipe, material, path, clips, parent)
    return Model(path), trained


def _without(recipe: EmotionRecipe, corpus: str) -> EmotionRecipe:
    sources = {name: source for name, source in recipe.sources.items() if name != corpus}
    parent = recipe.parent and _without(recipe.parent, corpus)
    return msgspec.structs.replace(recipe, sources=sources, parent=parent)


def _peer(recipe: EmotionRecipe, material: Material, tested: Sequence[Clip]) -> list[Verdict]:
    """Whisper-small's layers 8, 10 and 12 under a logistic regression, on the recipe's clips."""

    def features(clips: Sequence[Clip]) -> Floats:
        return np.stack([material.heard(clip)["mean"][_PEER_LAYERS].ravel() for clip in clips])

    clips = material.clips(recipe)
    matrix, bias = fit_head(features(clips), clips, recipe)
    logits = features(tested) @ matrix + bias
    shares = np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)).tolist()
    return [
        Verdict(clip, dict(zip(recipe.labels, row, strict=True)))
        for clip, row in zip(tested, shares, strict=True)
    ]


def left_out(material: Material, corpus: str) -> Iterator[str]:
    """Train the short recipe without a corpus, and score it and the peer on all of that corpus."""
    recipe = _without(emotion_recipe("short"), corpus)
    model, _ = _train(recipe, material)
    clips = [c for c in material.corpora.scored(_EVERY_SPLIT, recipe.labels) if c.corpus == corpus]
    yield from (f"| Without {corpus} | Result |", "|---|---|")
    yield f"| UAR | {mean_uar(trials.judge(clips, material.cache, model=model)):.1f} |"
    yield f"| UAR of the Whisper-small peer | {mean_uar(_peer(recipe, material, clips)):.1f} |"
    yield from profile_gains(model, clips, material.cache)


def actor_folds(material: Material) -> Iterator[str]:
    """Score RAVDESS's five actor folds. Each goes on from one network that never heard RAVDESS."""
    _, parent = _train(_without(emotion_recipe("short"), "ravdess"), material)
    recipe, actors = emotion_recipe("fold"), material.corpora.clips(_EVERY_SPLIT, ["ravdess"])
    others = material.clips(_without(recipe, "ravdess"))

    def rows() -> Iterator[tuple[str, Mapping[str, float]]]:
        results = []
        for fold in sorted({clip.fold for clip in actors}):
            clips = others + [clip for clip in actors if clip.fold != fold]
            tested = [clip for clip in actors if clip.fold == fold]
            model, _ = _train(recipe, material, clips, parent)
            refiner = Refiner(model, head=train_head(recipe, material, clips))
            results.append(
                {
                    name: mean_uar(trials.judge(tested, material.cache, model=model, refine=refine))
                    for name, refine in (("streaming", None), ("refined", refiner))
                }
            )
            yield f"fold {fold}", results[-1]
        yield "mean", {name: float(np.mean([r[name] for r in results])) for name in results[0]}

    return uar_table(rows())


def ablations(material: Material, name: str) -> Iterator[str]:
    """Score a recipe on the test splits with all its features, and without each group."""
    recipe = emotion_recipe(name)
    clips = material.corpora.scored(["test"], recipe.labels)

    def rows() -> Iterator[tuple[str, Mapping[str, float]]]:
        for left in (), ("order",), ("phase-space",):
            model, _ = _train(msgspec.structs.replace(recipe, without_features=left), material)
            verdicts = trials.judge(clips, material.cache, model=model)
            yield f"without {left[0]}" if left else "all features", uar_by_corpus(verdicts)

    return uar_table(rows())
