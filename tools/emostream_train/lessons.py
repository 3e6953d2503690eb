"""The teacher's outputs, boiled down to what a small network can learn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.decomposition import PCA

from emostream.arrays import Doubles, Floats
from emostream_train.cache import Arrays
from emostream_train.corpora import READ_SPEECH, Clip
from emostream_train.labels import chances, log_probabilities, targets
from emostream_train.recipe import EmotionRecipe
from emostream_train.teacher import FRAME_LAYER, LAYERS

_POSITIONS = 60
_FITTED_FRAMES = 60_000
_PENALTY = 0.03


def pooled(heard: Sequence[Arrays]) -> Floats:
    """Return (clips, features): the layers' means, end to end."""
    return np.stack([h["mean"].ravel() for h in heard])


def fit_head(
    features: Floats, clips: Sequence[Clip], recipe: EmotionRecipe
) -> tuple[Floats, Floats]:
    """Return the matrix and bias of a logistic regression, for features as they are given."""
    labels, weights = recipe.labels, chances(clips, recipe.shares | {READ_SPEECH: 0})
    centre, scale = features.mean(axis=0), features.std(axis=0) + np.float32(1e-6)
    x = torch.from_numpy((features - centre) / scale)
    hot, merges_calm = map(torch.from_numpy, targets(clips, labels))
    weighted = hot * torch.from_numpy(weights).float()[:, None]
    matrix = torch.zeros(x.shape[1], len(labels), requires_grad=True)
    bias = torch.zeros(len(labels), requires_grad=True)
    optimiser = torch.optim.LBFGS([matrix, bias], max_iter=40, line_search_fn="strong_wolfe")

    def closure() -> torch.Tensor:
        optimiser.zero_grad()
        fit = (weighted * log_probabilities(x @ matrix + bias, merges_calm, labels)).sum()
        loss = _PENALTY * matrix.square().sum() - fit
        loss.backward()  # type: ignore[no-untyped-call]
        return loss

    optimiser.step(closure)  # type: ignore[no-untyped-call]
    unscaled = matrix.detach().numpy() / scale[:, None]
    return unscaled, bias.detach().numpy() - centre @ unscaled


@dataclass(frozen=True)
class Lessons:
    """By clip: the teacher's verdict, and whitened components of its clip and frame states."""

    verdicts: Floats
    clips: Floats
    frames: list[Floats]


def prepare_lessons(
    heard: Sequence[Arrays], clips: Sequence[Clip], recipe: EmotionRecipe
) -> Lessons:
    """Fit the head and both projections on these clips alone."""
    features, components = pooled(heard), recipe.teaching.components
    matrix, bias = fit_head(features, clips, recipe)
    verdicts = torch.from_numpy(features @ matrix + bias).softmax(-1).numpy()
    means = np.stack([h["mean"][LAYERS.index(FRAME_LAYER) :].ravel() for h in heard])
    whitened = PCA(components, whiten=True, random_state=0).fit_transform(
        (means - means.mean(axis=0)) / means.std(axis=0)
    )
    frames = _frame_components(heard, chances(clips, recipe.shares), components)
    return Lessons(verdicts, whitened, frames)


def _frame_components(heard: Sequence[Arrays], weights: Doubles, components: int) -> list[Floats]:
    # The encoder adds a position code to every frame; it says nothing about the voice.
    sums, counts = np.zeros((_POSITIONS, heard[0]["frames"].shape[1])), np.zeros((_POSITIONS, 1))
    for h in heard:
        head = h["frames"][:_POSITIONS]
        sums[: len(head)] += head
        counts[: len(head)] += 1
    by_position = (sums / np.maximum(counts, 1)).astype(np.float32)

    def centred(h: Arrays) -> Floats:
        positions = np.minimum(np.arange(len(h["frames"])), _POSITIONS - 1)
        return np.asarray(h["frames"] - by_position[positions])

    drawn = np.random.default_rng(0).choice(len(heard), _FITTED_FRAMES // _POSITIONS, p=weights)
    sample = np.concatenate([centred(heard[i]) for i in drawn])
    scale = sample.std(axis=0)
    analysis = PCA(components, whiten=True, random_state=0).fit(sample / scale)
    projection = (analysis.components_ / scale).T / np.sqrt(analysis.explained_variance_)
    return [np.clip(centred(h) @ projection, -4, 4) for h in heard]
