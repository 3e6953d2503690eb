"""The FrFT paper's experiment on RAVDESS, and our own network under its protocol."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from emostream.arrays import Ints
from emostream.recognition.model import Model
from emostream.views.drawing import drawing
from emostream_train import trials
from emostream_train.cache import Arrays, file_key
from emostream_train.confusion import accuracy, confusion, draw_confusion, recalls, uar
from emostream_train.corpora import Clip, Corpora
from emostream_train.examples import Material
from emostream_train.methods import FrftLstm, load_method
from emostream_train.papers import frft_lstm
from emostream_train.papers.study import Study, spread, table
from emostream_train.recipe import emotion_recipe
from emostream_train.spoken import Segment
from emostream_train.train_emotion import train_emotion

ACTOR_FOLDS = (
    (2, 5, 14, 15, 16),
    (3, 6, 7, 13, 18),
    (10, 11, 12, 19, 20),
    (8, 17, 21, 23, 24),
    (1, 4, 9, 22),
)
"""Those of Luna-Jiménez et al., on which published speaker-independent figures rest."""

Fold = tuple[Ints, Ints, Ints]


def folds(clips: Sequence[Clip]) -> dict[str, list[Fold]]:
    """Return each protocol's training, validation and test clips. A tenth of the rest validates."""
    order = np.random.default_rng(0).permutation(len(clips))
    actors = np.array([int(clip.speaker[-2:]) for clip in clips])

    def around(test: Ints) -> Fold:
        rest = np.random.default_rng(test).permutation(np.setdiff1d(order, test))
        return rest[len(rest) // 10 + 1 :], rest[: len(rest) // 10 + 1], test

    by_actor = [np.flatnonzero(np.isin(actors, fold)) for fold in ACTOR_FOLDS]
    return {
        "random": [around(test) for test in np.array_split(order, 10)],
        "actor": [around(test) for test in by_actor if 0 < len(test) < len(clips)],
    }


class Experiment:
    """Each fold's result is cached."""

    def __init__(self, study: Study, recipe: str | None) -> None:
        self._study, self._cache = study, study.reader.cache
        self._method: FrftLstm = load_method(recipe or "frft-lstm")
        self._ours = emotion_recipe("quick-ravdess")
        (self.clips,) = study.corpora("ravdess").values()
        self.labels = self._ours.labels
        self._key = str([file_key(clip.path) for clip in self.clips])
        self._material = Material(Corpora(study.data), self._cache)
        self._sequences = functools.cache(self._read)

    def _read(self, fractional: bool) -> frft_lstm.Sequences:
        reader = self._study.reader
        segments = [
            Segment(clip, int(spans.min()), int(spans.max())) if len(spans) else Segment(clip)
            for clip, spans in zip(self.clips, map(reader.spans, self.clips), strict=True)
        ]
        return frft_lstm.sequences(reader, segments, self.labels, fractional=fractional)

    def paper(self, fold: Fold, fractional: bool) -> Arrays:
        """Return the test part's confusion `counts`, and the learning `curves`."""

        def run() -> Arrays:
            train, validation, test = map(self._sequences(fractional).rows, fold)
            network = frft_lstm.fit(self._method, len(self.labels), train, validation, self._cache)
            said = network.logits(test.frames).argmax(axis=1)
            counts = confusion(test.truth, said, len(self.labels))
            return {"counts": counts, "curves": network.curves.numpy()}

        key = f"{self._method} {fractional} {fold[2].tolist()} {self._key}"
        return self._cache.get("folds", key, run)

    def ours(self, fold: Fold) -> Arrays:
        """Train our network from nothing on the training part, and replay the test part."""
        key = f"{self._ours} {fold[2].tolist()} {self._key}"

        def run() -> Arrays:
            train, _, test = ([self.clips[i] for i in sorted(part)] for part in fold)
            path = self._cache.path("models", key).with_suffix(".onnx")
            path.parent.mkdir(parents=True, exist_ok=True)
            train_emotion(self._ours, self._material, path, train)
            verdicts = trials.judge(test, self._cache, model=Model(path))
            said = [np.argmax(list(shares.values())) if shares else -1 for _, shares in verdicts]
            truth = np.array([self.labels.index(clip.emotion) for clip in test])
            return {"counts": confusion(truth, np.array(said), len(self.labels))}

        return self._cache.get("folds", key, run)


def report(study: Study, recipe: str | None = None) -> Iterator[str]:
    """Yield the results. With a `recipe` for the paper's network, ours is left out."""
    experiment = Experiment(study, recipe)
    protocols, results = folds(experiment.clips), {}

    def rows() -> Iterator[Sequence[object]]:
        for protocol, own in filter(lambda entry: entry[1], protocols.items()):
            for name, fractional in ("FrFT", True), ("FFT", False):
                key = f"{name}, {protocol} folds"
                results[key] = [experiment.paper(fold, fractional) for fold in own]
                yield _scores(key, results[key])
        _draw_curves(results, study)
        if recipe is None:
            key = "our network, random folds"
            results[key] = [experiment.ours(fold) for fold in protocols["random"]]
            yield _scores(key, results[key])

    yield from table(("System", "Weighted accuracy", "Unweighted", "Best fold"), rows())
    totals = {key: np.sum([r["counts"] for r in own], axis=0) for key, own in results.items()}
    by_class = ((key, *recalls(counts).tolist()) for key, counts in totals.items())
    yield from table(("Recall", *experiment.labels), by_class)
    name, counts = next(iter(totals.items()))
    draw_confusion(counts, experiment.labels, name, study.output / "frft-confusion.png")


def _scores(name: str, results: Sequence[Arrays]) -> Sequence[object]:
    counts = [result["counts"] for result in results]
    best = max(counts, key=accuracy)
    in_best = f"{accuracy(best):.1f} ({best.trace()} of {best.sum()})"
    return name, spread(map(accuracy, counts)), spread(map(uar, counts)), in_best


def _draw_curves(results: dict[str, list[Arrays]], study: Study) -> None:
    with drawing(study.output / "frft-curves.png", 10, 4) as figure:
        for column, axes in enumerate(figure.subplots(1, 2)):
            for colour, (name, own) in enumerate(results.items()):
                curves = np.mean([result["curves"] for result in own], axis=0)
                epochs = np.arange(1, len(curves) + 1)
                axes.plot(epochs, curves[:, column], f"C{colour}:")
                axes.plot(epochs, curves[:, column + 2], f"C{colour}", label=name)
            axes.set(xlabel="epoch", ylabel=("loss", "accuracy, %")[column])
        axes.legend()
        figure.suptitle("Means over the folds: training (dotted) and validation")
