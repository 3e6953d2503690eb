from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

from emostream_train.corpora import CORPUS_LABELS, Clip
from emostream_train.scoring import Verdict, calibration_error, is_right, uar_by_corpus


def clip(corpus, emotion):
    return Clip(Path("clip.wav"), corpus, "someone", "female", emotion, "dev")


def test_only_the_corpuss_own_labels_compete_and_calm_is_neutral_outside_ravdess():
    said = {"neutral": 0.15, "calm": 0.2, "sad": 0.25, "surprised": 0.4}
    assert is_right(Verdict(clip("crema-d", "neutral"), said))
    assert is_right(Verdict(clip("nemo", "surprised"), said))
    assert not is_right(Verdict(clip("ravdess", "neutral"), said | {"surprised": 0}))
    assert not is_right(Verdict(clip("crema-d", "neutral"), None))


def test_uar_is_scikit_learns_balanced_accuracy():
    random, labels = np.random.default_rng(0), CORPUS_LABELS["emodb"]
    truth = random.choice(labels, 300, p=random.dirichlet([2] * 6))
    said = np.where(random.random(300) < 0.5, truth, random.choice(labels, 300))
    verdicts = [Verdict(clip("emodb", t), {s: 1.0}) for t, s in zip(truth, said, strict=True)]
    expected = 100 * balanced_accuracy_score(truth, said)
    verdicts.append(Verdict(clip("nemo", "sad"), None))
    assert uar_by_corpus(verdicts) == pytest.approx(
        {"emodb": expected, "nemo": 0, "mean": expected / 2}
    )


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    said = {"sad": 0.9, "happy": 0.1}
    verdicts = [Verdict(clip("nemo", emotion), said) for emotion in ["sad"] * 3 + ["happy"] * 2]
    assert calibration_error(verdicts) == pytest.approx(0.3)
