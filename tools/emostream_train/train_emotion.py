"""Training a streaming emotion model."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import torch
from torch import Tensor

from emostream.features import steps
from emostream.recognition.model import FORMAT, ModelInfo
from emostream_train.batches import Batch, Batches
from emostream_train.corpora import Clip
from emostream_train.examples import Material
from emostream_train.export import export
from emostream_train.labels import log_probabilities
from emostream_train.loop import optimise
from emostream_train.networks import EmotionNetwork
from emostream_train.recipe import EmotionRecipe

_SIDE_COLUMNS = {
    "order": slice(steps.ORDER - steps.CEPSTRA, steps.PHASE - steps.CEPSTRA),
    "phase-space": slice(steps.PHASE - steps.CEPSTRA, None),
}
_SURVEY_BATCHES = 40


class Trained(NamedTuple):
    """A network to go on from, whom it has heard, and what its checkpoint is kept under."""

    network: EmotionNetwork
    speakers: tuple[str, ...]
    key: str


def train_emotion(
    recipe: EmotionRecipe,
    material: Material,
    output: Path,
    clips: Sequence[Clip] | None = None,
    parent: Trained | None = None,
) -> Trained:
    """Write the model file. For cross-validation, `clips` and `parent` replace the recipe's own."""
    if parent is None and recipe.parent:
        with tempfile.TemporaryDirectory() as folder:
            parent = train_emotion(recipe.parent, material, Path(folder, "parent.onnx"))
    clips = material.clips(recipe) if clips is None else clips
    batches = Batches(*material.examples(recipe, clips), recipe.schedule.batch_size, recipe.seed)
    survey = [batches[number] for number in range(_SURVEY_BATCHES)]
    torch.manual_seed(recipe.seed)
    network = EmotionNetwork(recipe.network, len(recipe.labels), recipe.teaching.components)
    if parent:
        network.load_state_dict(parent.network.state_dict())
    else:
        _standardise_side(network, survey, recipe)

    heard = {clip.speaker for clip in clips}.union(parent.speakers if parent else ())
    speakers = tuple(sorted(heard))
    learning = msgspec.structs.replace(recipe, temperature=1, fusion=(1, 0), terms="", parent=None)
    key = f"{material.corpora} {learning} {speakers} {parent and parent.key}"
    checkpoint = material.cache.path("checkpoints", key)
    optimise(network, recipe.schedule, lambda n: _loss(network, batches[n], recipe), checkpoint)

    info = ModelInfo(
        format=FORMAT,
        kind="streaming",
        labels=recipe.labels,
        features=steps.SETTINGS,
        corpora=tuple(recipe.sources),
        speakers=speakers,
        terms=recipe.terms,
        ordinary_logits=_ordinary_logits(network, survey, recipe),
    )
    export(network, info, output, recipe.temperature)
    return Trained(network, speakers, key)


def _standardise_side(network: EmotionNetwork, survey: list[Batch], recipe: EmotionRecipe) -> None:
    side = torch.cat([row[:n] for b in survey for row, n in zip(b.side, b.lengths, strict=True)])
    network.trunk.side_mean.copy_(side.mean(0))
    network.trunk.side_scale.copy_(1 / (side.std(0) + 1e-6))
    for name in recipe.without_features:
        network.trunk.side_scale[_SIDE_COLUMNS[name]] = 0


def _loss(network: EmotionNetwork, batch: Batch, recipe: EmotionRecipe) -> Tensor:
    """Every step is an answer for the utterance so far, and later ones count for more."""
    logits, frames, clip = network(batch.planes, batch.side)
    progress = torch.arange(1, logits.shape[1] + 1) / batch.lengths[:, None]
    weights = progress**2 * (progress <= 1)
    weights /= weights.sum()
    fit = log_probabilities(logits, batch.merges_calm, recipe.labels) * batch.target[:, None]
    clip_error = (clip - batch.taught_clip[:, None]).square().mean(-1)
    frame_error = (frames - batch.taught_frames).square().mean(-1) * batch.is_taught
    answers = (weights * (recipe.teaching.clip_weight * clip_error - fit.sum(-1))).sum()
    loss: Tensor = (
        answers + recipe.teaching.frame_weight * frame_error.sum() / batch.is_taught.sum()
    )
    return loss


@torch.no_grad()
def _ordinary_logits(
    network: EmotionNetwork, survey: list[Batch], recipe: EmotionRecipe
) -> tuple[float, ...]:
    finals = []
    for batch in survey:
        logits = network(batch.planes, batch.side)[0][
            torch.arange(len(batch.side)), batch.lengths - 1
        ]
        strongest, label = batch.target.max(1)
        finals.append(logits[(strongest > 0) & (label == recipe.labels.index("neutral"))])
    mean = torch.cat(finals).mean(0).numpy() / recipe.temperature
    return tuple(np.round(mean - mean.mean(), 4).tolist())
