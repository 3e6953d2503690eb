"""Fitting the second pass's head."""

from collections.abc import Sequence

from emostream.recognition.refiner import Head
from emostream_train.corpora import Clip
from emostream_train.examples import Material
from emostream_train.lessons import fit_head, pooled
from emostream_train.progress import counted
from emostream_train.recipe import EmotionRecipe
from emostream_train.teacher import ENCODER, LAYERS


def train_head(recipe: EmotionRecipe, material: Material, clips: Sequence[Clip]) -> Head:
    """Return a logistic regression on the encoder's layer means, weighted for fusion."""
    features = pooled([material.heard(clip) for clip in counted(clips, "teacher")])
    matrix, bias = fit_head(features, clips, recipe)
    own, stream = recipe.fusion
    digest = material.teacher.encoder.digest
    return Head(ENCODER, digest, LAYERS, recipe.labels, stream, matrix * own, bias * own)
