"""Scores of predicted labels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from emostream.arrays import Doubles, Ints
from emostream.views.drawing import drawing

_RESAMPLES = 2000


def confusion(truth: Ints, predicted: Ints, labels: int) -> Ints:
    """Count by (true, predicted) label. A last column takes -1, for no speech."""
    counts = np.zeros((labels, labels + 1), np.int64)
    np.add.at(counts, (truth, predicted), 1)
    return counts


def recalls(counts: Ints) -> Doubles:
    """Return each label's recall in percent, or NaN if it does not occur."""
    totals = counts.sum(axis=-1)
    return np.asarray(100 * counts.diagonal(0, -2, -1) / np.where(totals, totals, np.nan))


def uar(counts: Ints) -> float:
    """Return the unweighted average recall."""
    return float(np.nanmean(recalls(counts)))


def accuracy(counts: Ints) -> float:
    """Return the share of right answers in percent, which papers call weighted accuracy."""
    return float(100 * counts.trace() / counts.sum())


def uar_interval(truth: Ints, predicted: Ints, groups: Ints) -> tuple[float, float]:
    """Return a 95% bootstrap interval, drawing whole groups of clips."""
    hits, totals = np.zeros((2, groups.max() + 1, truth.max() + 1))
    np.add.at(hits, (groups, truth), truth == predicted)
    np.add.at(totals, (groups, truth), 1)
    random, scores = np.random.default_rng(0), []
    for _ in range(_RESAMPLES):
        times = np.bincount(random.integers(len(hits), size=len(hits)), minlength=len(hits))
        drawn = times @ totals
        scores.append(100 * np.mean((times @ hits)[drawn > 0] / drawn[drawn > 0]))
    low, high = np.percentile(scores, [2.5, 97.5])
    return float(low), float(high)


def draw_confusion(counts: Ints, labels: Sequence[str], title: str, path: Path) -> None:
    """Draw the counts, shaded by their share of each true label."""
    counts = counts if counts[:, -1].any() else counts[:, :-1]
    shares, size = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1), 3 + len(labels) / 2.5
    with drawing(path, size + 0.5, size) as figure:
        axes = figure.subplots()
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, str(count), ha="center", va="center", color=colour)
        names = [*labels, "no speech"][: counts.shape[1]]
        axes.set_xticks(range(len(names)), names, rotation=45, ha="right")
        axes.set_yticks(range(len(labels)), labels)
        axes.set(xlabel="recognised as", ylabel="labelled as", title=title)
