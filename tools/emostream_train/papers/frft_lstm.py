"""The FrFT paper's classifier: an LSTM over the 39 coefficients, judged at its last frame."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from emostream.arrays import Floats, Ints
from emostream.features.mfcc import COEFFICIENTS
from emostream.features.steps import FRAMES_PER_STEP
from emostream.recognition.hearing import utterance_mfcc
from emostream.recognition.model import ModelInfo
from emostream_train import confusion
from emostream_train.cache import Cache
from emostream_train.export import lstm_layer
from emostream_train.graph import END, Graph
from emostream_train.loop import optimise
from emostream_train.methods import FrftLstm, Task
from emostream_train.networks import halved_precision
from emostream_train.recipe import Schedule
from emostream_train.spoken import Reader, Segment, truth
from emostream_train.temperature import fit_temperature

_WIDTH = 3 * COEFFICIENTS
_POOL_BATCHES = 8


class Sequences(NamedTuple):
    """Each example's frames, and its label's number."""

    frames: list[Floats]
    truth: Ints

    def rows(self, chosen: Ints) -> "Sequences":
        """Return some of the examples."""
        return Sequences([self.frames[i] for i in chosen], self.truth[chosen])


def sequences(
    reader: Reader, segments: Sequence[Segment], labels: Sequence[str], *, fractional: bool = True
) -> Sequences:
    """Return the coefficients, by the FrFT or by the plain FFT."""

    def compute(samples: Floats) -> Floats:
        return utterance_mfcc(fractional=fractional).push(samples)[:, 1:]

    frames = reader.features(segments, f"MFCC: {fractional}", compute)
    return Sequences(frames, truth(segments, labels))


class Network(nn.Module):
    """`curves` has each epoch's training loss and accuracy, and those of validation."""

    def __init__(self, method: FrftLstm, labels: int, frames: Floats) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.from_numpy(frames.mean(axis=0)))
        self.scale = nn.Buffer(torch.from_numpy(1 / (frames.std(axis=0) + np.float32(1e-6))))
        self.lstm = nn.LSTM(_WIDTH, method.hidden)
        self.dropout = nn.Dropout(method.dropout)
        self.dense = nn.Linear(method.hidden, method.dense)
        self.head = nn.Linear(method.dense, labels)
        self.curves = nn.Buffer(torch.zeros(method.epochs, 4))
        with torch.no_grad():  # The forget gates start open, as in Keras.
            list(self.lstm.parameters())[2][method.hidden : 2 * method.hidden] = 1

    def forward(self, frames: Sequence[Floats]) -> Tensor:
        """Return (examples, labels)."""
        lengths = torch.tensor(list(map(len, frames)))
        # Few distinct lengths, since torch prepares its LSTM anew for each.
        padded = np.zeros((-(-int(lengths.max()) // 16) * 16, len(frames), _WIDTH), np.float32)
        for number, own in enumerate(frames):
            padded[: len(own), number] = own
        with halved_precision(self):
            outputs, _ = self.lstm((torch.from_numpy(padded) - self.mean) * self.scale)
        last = outputs[lengths - 1, torch.arange(len(frames))].float()
        logits: Tensor = self.head(torch.relu(self.dense(self.dropout(last))))
        return logits

    @torch.no_grad()
    def logits(self, frames: Sequence[Floats]) -> Floats:
        """Judge any number of examples, without dropout."""
        was_training = self.training
        parts = [self.eval()(frames[first : first + 64]) for first in range(0, len(frames), 64)]
        self.train(was_training)
        return torch.cat(parts).numpy()


def fit(
    method: FrftLstm, labels: int, train: Sequences, validation: Sequences, cache: Cache
) -> Network:
    """Return the network after its last epoch."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    frames, size = np.concatenate(train.frames), method.batch_size
    network, count = Network(method, labels, frames), len(train.truth)
    per_epoch, lengths = -(-count // size), np.array(list(map(len, train.frames)))

    def loss_of(number: int) -> Tensor:
        epoch, place = divmod(number, per_epoch)
        # A few batches at a time are sorted by length, so that little is padding.
        random = np.random.default_rng(epoch)
        order = random.permutation(count)
        order = order[np.lexsort((lengths[order], np.arange(count) // (size * _POOL_BATCHES)))]
        batch = train.rows(order[random.permutation(per_epoch)[place] * size :][:size])
        logits = network(batch.frames)
        network.curves[epoch, :2] += _marks(logits.detach(), batch.truth) / per_epoch
        if place == per_epoch - 1:
            held = torch.from_numpy(network.logits(validation.frames))
            network.curves[epoch, 2:] = _marks(held, validation.truth)
        return nn.functional.cross_entropy(logits, torch.from_numpy(batch.truth))

    digest = hashlib.sha256(frames.tobytes() + train.truth.tobytes()).hexdigest()
    schedule = Schedule(method.epochs * per_epoch, size, method.learning_rate, 0, "adam")
    optimise(network, schedule, loss_of, cache.path("frft-lstm", f"{method} {digest}"))
    return network


def _marks(logits: Tensor, truth: Ints) -> Tensor:
    answers = torch.from_numpy(truth)
    right = (logits.argmax(1) == answers).float().mean()
    return torch.stack([nn.functional.cross_entropy(logits, answers), 100 * right])


def export(network: Network, temperature: float, info: ModelInfo, path: Path) -> None:
    """Write a model that answers at every fourth frame."""
    graph = Graph()
    x = graph("Transpose", graph.input("mfcc", "batch", "frames", _WIDTH), perm=[1, 0, 2])
    x = lstm_layer(graph, network.lstm, graph("Mul", graph("Sub", x, network.mean), network.scale))
    x = graph("Slice", x, [FRAMES_PER_STEP - 1], [END], [0], [FRAMES_PER_STEP])
    x = graph("Relu", graph.linear(x, network.dense))
    graph.save(graph.linear(x, network.head, 1 / temperature), info, path)


def train(task: Task, method: FrftLstm) -> float:
    """Learn from the training part alone, as the paper does."""
    labels = task.parts.labels
    learned, held = (sequences(task.reader, part, labels) for part in task.utterances)
    network = fit(method, len(labels), learned, held, task.reader.cache)
    logits = network.logits(held.frames)
    export(network, fit_temperature(logits, held.truth), task.info("streaming"), task.output)
    return confusion.uar(confusion.confusion(held.truth, logits.argmax(axis=1), len(labels)))
