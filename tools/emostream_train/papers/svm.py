"""An RBF SVM on min-max scaled vectors, as two of the papers use it."""

import itertools
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from emostream.arrays import Floats, Ints
from emostream.recognition.model import ModelInfo
from emostream_train.confusion import confusion, uar
from emostream_train.graph import Graph


class Labelled(NamedTuple):
    """A row of features for each label number."""

    vectors: Floats
    truth: Ints

    def rows(self, chosen: np.ndarray | slice) -> "Labelled":
        """Return some of the examples."""
        return Labelled(self.vectors[chosen], self.truth[chosen])


class Settings(NamedTuple):
    """C, and gamma as a multiple of 1 / (features × their variance)."""

    penalty: float = 10
    sharpness: float = 0.3


_GRID = [Settings(*pair) for pair in itertools.product((1, 10, 100), (0.1, 0.3, 1))]


def fit(examples: Labelled, settings: Settings = Settings()) -> Pipeline:  # noqa: B008
    """Return the scaler and the SVM. Each label weighs the same."""
    spread = MinMaxScaler().fit_transform(examples.vectors).var(axis=0).sum()
    gamma = settings.sharpness / max(float(spread), 1e-9)
    svm = SVC(C=settings.penalty, gamma=gamma, class_weight="balanced", break_ties=True)
    return make_pipeline(MinMaxScaler(), svm).fit(*examples)


def judged(machine: Pipeline, examples: Labelled) -> Ints:
    """Return the confusion matrix."""
    return confusion(examples.truth, machine.predict(examples.vectors), len(machine.classes_))


def choose(train: Labelled, validation: Labelled) -> Settings:
    """Return the settings with the best validation UAR."""
    return max(_GRID, key=lambda settings: uar(judged(fit(train, settings), validation)))


def logits(machine: Pipeline, vectors: Floats) -> Floats:
    """Return a score for each label."""
    scores = machine.decision_function(vectors)
    return np.asarray(scores if scores.ndim == 2 else np.outer(scores, [-1, 1]), np.float32)


def export(machine: Pipeline, temperature: float, info: ModelInfo, path: Path) -> None:
    """Write a model whose logits are `logits` over the temperature."""
    (_, scaler), (_, svm) = machine.steps
    graph, support = Graph(), svm.support_vectors_
    x = graph("Mul", graph.input("vector", "batch", support.shape[1]), scaler.scale_)
    x = graph("Add", x, scaler.min_)
    squares = graph("Add", graph("ReduceSumSquare", x, axes=[1]), (support**2).sum(axis=1))
    squares = graph("Sub", squares, graph("MatMul", x, 2 * support.T))
    kernel = graph("Exp", graph("Mul", squares, -float(svm.gamma)))

    # One machine for each pair of labels; a positive margin is a vote for the first of them.
    owner = np.repeat(svm.classes_, svm.n_support_)
    first, second = np.triu_indices(len(svm.classes_), 1)
    weights = svm.dual_coef_[second - 1] * (owner == first[:, None])
    weights += svm.dual_coef_[first] * (owner == second[:, None])
    margins = graph("Add", graph("MatMul", kernel, weights.T), svm.intercept_)
    signs = np.eye(len(svm.classes_))[first] - np.eye(len(svm.classes_))[second]
    if len(signs) == 1:  # With two labels, scikit-learn turns the sign over.
        scores = graph("MatMul", margins, -signs)
    else:
        votes = graph("MatMul", graph("Sign", margins), signs / 2)
        ties = graph("Mul", graph("Softsign", graph("MatMul", margins, signs)), 1 / 3)
        scores = graph("Add", graph("Add", votes, ties), (len(svm.classes_) - 1) / 2)
    graph.save(graph("Unsqueeze", graph("Div", scores, temperature), [0]), info, path)
