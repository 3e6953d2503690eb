"""Fitting the second pass's head."""

from collections.abc import Sequence

import numpy as np

from emostream.recognition.refiner import Head
from emostream_train.corpora import READ_SPEECH, Clip
from emostream_train.examples import Material
from emostream_train.lessons import fit_head, pooled
from emostream_train.progress import counted
from emostream_train.recipe import EmotionRecipe
from emostream_train.strangers import settle_strangers
from emostream_train.teacher import ENCODER, LAYERS


def train_head(recipe: EmotionRecipe, material: Material, clips: Sequence[Clip]) -> Head:
    """Return a logistic regression on the encoder's layer means, weighted for fusion."""
    features = pooled([material.heard(clip) for clip in counted(clips, "teacher")])
    matrix, bias = fit_head(features, clips, recipe)
    is_read = np.array([clip.corpus == READ_SPEECH for clip in clips])
    if is_read.any():
        is_neutral = np.array([clip.emotion == "neutral" for clip in clips])[~is_read]
        examples = features[~is_read], is_neutral, features[is_read]
        matrix, bias = settle_strangers((matrix, bias), *examples, recipe.stranger_share)
    own, stream = recipe.fusion
    digest = material.teacher.encoder.digest
    return Head(ENCODER, digest, LAYERS, recipe.labels, stream, matrix * own, bias * own)
