import numpy as np

from emostream.recognition.reading import Reader
from emostream.recognition.stable import StableEmotion

READER = Reader(["happy", "sad", "angry", "neutral"])


def follow(probabilities):
    return list(map(StableEmotion().step, READER.read(np.log(np.float32(probabilities)))))


def test_it_waits_for_agreement_and_is_unsure_without_a_leader():
    happy, torn = [0.7, 0.1, 0.1, 0.1], [0.25, 0.25, 0.25, 0.25]
    assert follow([happy] * 40 + [torn] * 10) == [None] * 7 + ["happy"] * 40 + [None] * 3


def test_it_changes_at_most_once_a_second():
    random = np.random.default_rng(0)
    restless = np.repeat(random.dirichlet([0.4] * 4, 300), random.integers(1, 15, 300), axis=0)
    stable = np.array(follow(restless))
    changes = np.flatnonzero(stable[1:] != stable[:-1])
    assert len(changes) > 20
    assert np.diff(changes).min() >= 25
