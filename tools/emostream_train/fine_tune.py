"""Fine-tuning a streaming model for other labels, voices or languages."""

import functools
import zlib
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from emostream.arrays import Floats
from emostream.features.levels import Levels
from emostream.features.steps import StepStage
from emostream.recognition.model import Model
from emostream_train import confusion
from emostream_train.augment import Surroundings
from emostream_train.batches import Batches, Example
from emostream_train.export import export
from emostream_train.loop import optimise
from emostream_train.methods import FineTune, Task
from emostream_train.names import SYNONYMS
from emostream_train.networks import EmotionNetwork
from emostream_train.parent import import_network
from emostream_train.recipe import Schedule
from emostream_train.spoken import Segment, truth
from emostream_train.takes import disturb
from emostream_train.temperature import fit_temperature

_FEWEST_BATCHES = 120
_HEAD_ALONE = 0.15
"""At first only the head learns, so that its errors do not wreck what the rest knows."""
_SMOOTHING = 0.1
_UNTAUGHT = np.zeros((1, 1), np.float32)


def fine_tune(task: Task, method: FineTune, parent: Model) -> float:
    """Learn from the training part, score the validation part, and then go on with both."""
    torch.set_num_threads(1)  # The network is too small to gain from more.
    labels, (train, validation) = task.parts.labels, task.utterances
    network = _relabelled(import_network(parent), parent.info.labels, labels)
    segments = train + validation
    takes = [
        task.reader.features(
            segments, f"take {number + 1}", functools.partial(_rows, number=number)
        )
        for number in range(method.takes)
    ]
    answers = truth(segments, labels)
    key = f"{method} {parent.digest} {answers.tolist()} {[segment.key for segment in segments]}"

    def learn(count: int, share: float, head_alone: float) -> None:
        hot, sizes = np.eye(len(labels), dtype=np.float32), np.bincount(answers[:count])
        examples = [
            Example(rows, "", hot[answer], False, _UNTAUGHT[0], _UNTAUGHT, np.full(len(rows), -1))
            for take in takes
            for rows, answer in zip(take[:count], answers, strict=False)
        ]
        chances = np.tile(1 / sizes[answers[:count]], len(takes))
        batches = Batches(examples, chances / chances.sum(), method.batch_size, count)
        wanted = max(method.passes * count // method.batch_size, _FEWEST_BATCHES)
        total = max(round(share * min(wanted, method.most_batches)), 1)

        def loss_of(number: int) -> Tensor:
            batch = batches[number]
            with torch.set_grad_enabled(number >= head_alone * total):
                pooled = network.pool(network.trunk(batch.planes, batch.side))
            target = batch.target * (1 - _SMOOTHING) + _SMOOTHING / len(labels)
            fit = (network.head(pooled).log_softmax(-1) * target[:, None]).sum(-1)
            loss: Tensor = -(batch.step_weights() * fit).sum()
            return loss

        schedule = Schedule(total, method.batch_size, method.learning_rate * share**0.5, 0.05)
        optimise(network, schedule, loss_of, task.reader.cache.path("tuning", f"{key} {count}"))

    learn(len(train), 1, _HEAD_ALONE)
    logits, held = _final_logits(network, takes[0][len(train) :]), answers[len(train) :]
    temperature = fit_temperature(logits, held)
    learn(len(segments), 0.4, 0)
    ordinary = _ordinary_logits(network, segments, takes[0], temperature)
    info = task.info("streaming", parent.info, ordinary_logits=ordinary)
    export(network, info, task.output, temperature)
    return confusion.uar(confusion.confusion(held, logits.argmax(axis=1), len(labels)))


def _rows(samples: Floats, number: int) -> np.ndarray:
    if number:
        random = np.random.default_rng([zlib.crc32(samples.tobytes()), number])
        samples, _ = disturb(samples, Surroundings(), random)
    return StepStage().push(samples).astype(np.float16)


@torch.no_grad()
def _relabelled(network: EmotionNetwork, old: Sequence[str], new: Sequence[str]) -> EmotionNetwork:
    """A label that the parent knows starts from its weights, and any other from their mean."""
    known, network.head = network.head, nn.Linear(network.head.in_features, len(new))
    for row, label in enumerate(new):
        same = [old.index(name) for name in (label, SYNONYMS.get(label)) if name in old]
        for target, source in zip(network.head.parameters(), known.parameters(), strict=True):
            target[row] = source[same[0]] if same else source.mean(0)
    return network


@torch.no_grad()
def _final_logits(network: EmotionNetwork, utterances: Sequence[np.ndarray]) -> Floats:
    inputs = (map(torch.from_numpy, Levels().push(rows.astype(np.float32))) for rows in utterances)
    return np.stack([network(*pair)[0][0, -1].numpy() for pair in inputs])


def _ordinary_logits(
    network: EmotionNetwork,
    segments: Sequence[Segment],
    rows: Sequence[np.ndarray],
    temperature: float,
) -> tuple[float, ...]:
    neutral = [own for s, own in zip(segments, rows, strict=True) if s.clip.emotion == "neutral"]
    if not neutral:
        return ()
    mean = _final_logits(network, neutral[:: 1 + len(neutral) // 300]).mean(axis=0) / temperature
    return tuple(np.round(mean - mean.mean(), 4).tolist())
