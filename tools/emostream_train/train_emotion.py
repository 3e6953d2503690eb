"""Training a streaming emotion model."""

import copy
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import torch
from torch import Tensor

from emostream.arrays import Doubles, Flags, Floats
from emostream.features import steps
from emostream.recognition.model import FORMAT, ModelInfo
from emostream_train.batches import Batch, Batches, Example
from emostream_train.corpora import READ_SPEECH, Clip
from emostream_train.examples import Material
from emostream_train.export import export
from emostream_train.labels import log_probabilities
from emostream_train.loop import optimise
from emostream_train.networks import EmotionNetwork
from emostream_train.recipe import EmotionRecipe
from emostream_train.strangers import settle_strangers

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
    examples, chances = material.examples(recipe, clips)
    batches = Batches(examples, chances, recipe.schedule.batch_size, recipe.seed)
    torch.manual_seed(recipe.seed)
    network = EmotionNetwork(recipe.network, len(recipe.labels), recipe.teaching.components)
    if parent:
        network.load_state_dict(parent.network.state_dict())
    else:
        _standardise_side(network, _survey(batches), recipe)

    heard = {clip.speaker for clip in clips}.union(parent.speakers if parent else ())
    speakers = tuple(sorted(heard))
    learning = msgspec.structs.replace(
        recipe, stranger_share=0, temperature=1, fusion=(1, 0), terms="", parent=None
    )
    key = f"{material.corpora} {learning} {clips} {parent and parent.key}"
    checkpoint = material.cache.path("checkpoints", key)
    optimise(network, recipe.schedule, lambda n: _loss(network, batches[n], recipe), checkpoint)

    finished = copy.deepcopy(network)
    ordinary_logits = _finish_head(finished, examples, chances, recipe)
    info = ModelInfo(
        format=FORMAT,
        kind="streaming",
        labels=recipe.labels,
        features=steps.SETTINGS,
        corpora=tuple(recipe.sources),
        speakers=speakers,
        terms=recipe.terms,
        ordinary_logits=ordinary_logits,
    )
    export(finished, info, output, recipe.temperature)
    return Trained(network, speakers, key)


def _survey(batches: Batches) -> list[Batch]:
    return [batches[number] for number in range(_SURVEY_BATCHES)]


def _standardise_side(network: EmotionNetwork, survey: list[Batch], recipe: EmotionRecipe) -> None:
    side = torch.cat([row[:n] for b in survey for row, n in zip(b.side, b.lengths, strict=True)])
    network.trunk.side_mean.copy_(side.mean(0))
    network.trunk.side_scale.copy_(1 / (side.std(0) + 1e-6))
    for name in recipe.without_features:
        network.trunk.side_scale[_SIDE_COLUMNS[name]] = 0


def _loss(network: EmotionNetwork, batch: Batch, recipe: EmotionRecipe) -> Tensor:
    logits, frames, clip = network(batch.planes, batch.side)
    weights = batch.step_weights()
    fit = log_probabilities(logits, batch.merges_calm, recipe.labels) * batch.target[:, None]
    clip_error = (clip - batch.taught_clip[:, None]).square().mean(-1)
    frame_error = (frames - batch.taught_frames).square().mean(-1) * batch.is_taught
    answers = (weights * (recipe.teaching.clip_weight * clip_error - fit.sum(-1))).sum()
    loss: Tensor = (
        answers + recipe.teaching.frame_weight * frame_error.sum() / batch.is_taught.sum()
    )
    return loss


@torch.no_grad()
def _finish_head(
    network: EmotionNetwork, examples: Sequence[Example], chances: Doubles, recipe: EmotionRecipe
) -> tuple[float, ...]:
    """Settle the head for strangers, and return its mean logits for neutral speech."""

    def head_inputs(chosen: Flags) -> tuple[Floats, Flags]:
        survey = _survey(
            Batches(examples, chances * chosen / chances[chosen].sum(), 32, recipe.seed)
        )
        finals = [
            network.pool(network.trunk(b.planes, b.side))[torch.arange(len(b.side)), b.lengths - 1]
            for b in survey
        ]
        targets = torch.cat([batch.target for batch in survey]).numpy()
        return torch.cat(finals).numpy(), targets[:, recipe.labels.index("neutral")] >= 0.5

    is_read = np.array([example.corpus == READ_SPEECH for example in examples])
    acted, is_neutral = head_inputs(~is_read)
    matrix, bias = network.head.weight.detach().numpy().T, network.head.bias.detach().numpy()
    if is_read.any():
        read, share = head_inputs(is_read)[0], recipe.stranger_share
        matrix[:], bias[:] = settle_strangers((matrix, bias), acted, is_neutral, read, share)
    mean = (acted[is_neutral].mean(axis=0) @ matrix + bias) / recipe.temperature
    return tuple(np.round(mean - mean.mean(), 4).tolist())
