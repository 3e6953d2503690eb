"""Scores of verdicts on labelled clips."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from emostream_train.corpora import CORPUS_LABELS, Clip

_CONFIDENCE_BINS = 10


class Verdict(NamedTuple):
    """What was made of a clip; None if no speech was found."""

    clip: Clip
    probabilities: Mapping[str, float] | None


def _as_labelled(label: str, corpus: str) -> str:
    return "neutral" if label == "calm" and corpus != "ravdess" else label


def decide(probabilities: Mapping[str, float], labels: Sequence[str]) -> str:
    """Return the likeliest of these labels. If calm is not among them, it is added to neutral."""
    calm = 0 if "calm" in labels else probabilities.get("calm", 0)
    return max(labels, key=lambda label: probabilities.get(label, 0) + calm * (label == "neutral"))


def is_right(verdict: Verdict) -> bool:
    """Judge a clip among its corpus's own labels."""
    shares, clip = verdict.probabilities, verdict.clip
    return shares is not None and decide(shares, CORPUS_LABELS[clip.corpus]) == clip.emotion


def uar_by_corpus(verdicts: Sequence[Verdict]) -> dict[str, float]:
    """Return each corpus's mean of the per-class recalls, in percent, and their `mean`."""
    hits: dict[str, dict[str, list[bool]]] = {}
    for verdict in verdicts:
        by_emotion = hits.setdefault(verdict.clip.corpus, {})
        by_emotion.setdefault(verdict.clip.emotion, []).append(is_right(verdict))
    uars = {
        corpus: 100 * float(np.mean([np.mean(found) for found in by_emotion.values()]))
        for corpus, by_emotion in hits.items()
    }
    return {**uars, "mean": float(np.mean(list(uars.values())))}


def mean_uar(verdicts: Sequence[Verdict]) -> float:
    """Return the mean over the corpora."""
    return uar_by_corpus(verdicts)["mean"]


def calibration_error(verdicts: Sequence[Verdict]) -> float:
    """Return the mean gap between `confidence` and how often `emotion` is right, in ten bins."""
    gaps, count = np.zeros(_CONFIDENCE_BINS), 0
    for clip, probabilities in verdicts:
        if probabilities is not None:
            emotion, confidence = max(probabilities.items(), key=lambda item: item[1])
            right = _as_labelled(emotion, clip.corpus) == clip.emotion
            gaps[min(int(confidence * _CONFIDENCE_BINS), _CONFIDENCE_BINS - 1)] += (
                confidence - right
            )
            count += 1
    return float(np.abs(gaps).sum() / count)
