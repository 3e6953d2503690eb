"""Training the speech detector."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from emostream.features.steps import SETTINGS
from emostream.recognition.model import FORMAT, ModelInfo
from emostream.recognition.speech import detector_levels
from emostream_train.batches import recolour
from emostream_train.cache import Cache
from emostream_train.corpora import READ_SPEECH, Corpora
from emostream_train.export import export
from emostream_train.loop import optimise
from emostream_train.networks import SpeechNetwork
from emostream_train.progress import counted
from emostream_train.recipe import SpeechRecipe
from emostream_train.scenes import Scenes

_CARRIED_SHARE = 0.6


def train_speech(recipe: SpeechRecipe, corpora: Corpora, cache: Cache, output: Path) -> None:
    """Write the detector's model file."""
    source = Scenes(corpora, cache, recipe.splits)
    scenes = [source.get(number) for number in counted(range(recipe.scenes), "scenes")]
    torch.manual_seed(recipe.seed)
    network, size = SpeechNetwork(recipe.network), recipe.schedule.batch_size
    state = (torch.zeros(1, size, recipe.network.width),) * 2

    def loss_of(batch: int) -> Tensor:
        nonlocal state
        random = np.random.default_rng([recipe.seed, batch])
        chosen = [scenes[i] for i in random.integers(len(scenes), size=size)]
        planes = [detector_levels().push(recolour(scene["rows"], random))[0] for scene in chosen]
        # Most scenes start in the state that another left, so hours of audio hold no surprise.
        carried = torch.from_numpy(random.random((1, size, 1)) < _CARRIED_SHARE)
        state = (state[0].detach() * carried, state[1].detach() * carried)
        logits, state = network(torch.from_numpy(np.concatenate(planes)), state)
        speech = torch.from_numpy(np.stack([scene["speech"] for scene in chosen]))
        return torch.nn.functional.binary_cross_entropy_with_logits(logits[..., 0], speech)

    optimise(network, recipe.schedule, loss_of, cache.path("checkpoints", f"{corpora} {recipe}"))
    info = ModelInfo(
        format=FORMAT,
        kind="speech",
        labels=("speech",),
        features=SETTINGS,
        corpora=("crema-d", READ_SPEECH),
        speakers=tuple(sorted({clip.speaker for clip in source.acted + source.read})),
        terms=recipe.terms,
    )
    export(network, info, output)
