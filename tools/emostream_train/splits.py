"""Dividing clips into parts for training, choosing and testing."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from emostream.errors import DataError
from emostream_train.corpora import Clip
from emostream_train.datasets import listed

log = logging.getLogger(__name__)

MIN_CLIPS = 5
MAX_LABELS = 100
_ATTEMPTS = 200


class Parts(NamedTuple):
    """The clips to learn from, to choose settings by, and, if any, to test on."""

    train: list[Clip]
    validation: list[Clip]
    test: list[Clip]

    @property
    def labels(self) -> tuple[str, ...]:
        """In alphabetical order."""
        return tuple(sorted({clip.emotion for clip in self.train}))


def split(
    clips: Sequence[Clip], shares: tuple[float, float], *, mix_speakers: bool = False
) -> Parts:
    """Set aside these shares for validation and test, or follow the clips' own `split`."""
    given = {name: [c for c in clips if c.split == name] for name in ("train", "dev", "test")}
    usable = [clip for clip in clips if clip.split != "test"]
    apart = not mix_speakers and all(clip.speaker for clip in clips)
    _check(usable, apart)
    if given["dev"]:
        parts = Parts(*given.values())
    else:
        if not apart and not mix_speakers:
            log.warning("the speakers are not known, so the held-out scores may flatter the model")
        speakers = len({clip.speaker for clip in usable})
        own_test = shares[1] * (not given["test"] and (speakers > 2 or not apart))
        train, validation, test = _draw(usable, (shares[0], own_test), apart)
        parts = Parts(train, validation, test or given["test"])
    if unlearned := {clip.emotion for clip in usable} - set(parts.labels):
        raise DataError(
            f"no clip of {listed(sorted(unlearned))} is left to train on;"
            " add speakers, or use --mix-speakers"
        )
    if apart and (
        shared := {c.speaker for c in parts.train} & {c.speaker for c in parts[1] + parts[2]}
    ):
        raise DataError(f"{listed(sorted(shared))}: in two splits; --mix-speakers allows that")
    return parts


def _check(clips: Sequence[Clip], apart: bool) -> None:
    sizes, problems = Counter(clip.emotion for clip in clips), []
    if not 2 <= len(sizes) <= MAX_LABELS:
        problems.append(f"a model needs 2 to {MAX_LABELS} emotions, and there are {len(sizes)}")
    if few := [f"{label} has {n}" for label, n in sorted(sizes.items()) if n < MIN_CLIPS]:
        problems.append(f"too few clips: each emotion needs {MIN_CLIPS}, but {listed(few)}")
    if apart and len({clip.speaker for clip in clips}) == 1:
        problems.append(
            "there is only one speaker, so none can be held out;"
            " for a model of that one voice, use --mix-speakers"
        )
    if problems:
        raise DataError("; ".join(problems))


def _draw(clips: Sequence[Clip], shares: tuple[float, float], apart: bool) -> Parts:
    """Of many random divisions, keep the one in which each emotion is nearest to the shares."""
    random = np.random.default_rng(0)
    _, emotions = np.unique([clip.emotion for clip in clips], return_inverse=True)
    numbers: dict[object, int] = {}
    groups = np.array([numbers.setdefault(c.speaker if apart else c, len(numbers)) for c in clips])
    held = [max(round(share * len(numbers)), share > 0) for share in shares]
    places = np.repeat([0, 1, 2], [len(numbers) - sum(held), *held])

    def imbalance(division: np.ndarray) -> float:
        counts = np.zeros((emotions.max() + 1, 3))
        np.add.at(counts, (emotions, division), 1)
        gaps = counts / counts.sum(axis=1, keepdims=True) - [1 - sum(shares), *shares]
        return float((gaps**2).sum() + 100 * (counts[:, 0] == 0).sum())

    best = min((random.permutation(places)[groups] for _ in range(_ATTEMPTS)), key=imbalance)
    return Parts(*([clips[i] for i in np.flatnonzero(best == part).tolist()] for part in range(3)))
