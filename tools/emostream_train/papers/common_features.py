"""The INTERSPEECH 2009 kinds of feature: 16 descriptors and their deltas, by 12 functionals."""

import numpy as np

from emostream.arrays import Floats
from emostream.features import prosody, vectors

DESCRIPTORS = ("zero crossings", "energy", "F0", "voicing", *(f"MFCC {c}" for c in range(1, 13)))


def common_vector(samples: Floats) -> Floats:
    """Return (16, 24): each descriptor's functionals, and those of its delta."""
    speech = vectors.trimmed(samples)
    rows, mfcc = (
        prosody.ProsodyStage().push(speech),
        vectors.twelve_mfcc(*vectors.paper_frames(speech)),
    )
    columns = [prosody.COLUMNS.index(n) for n in ("zero_crossings", "energy_db", "f0", "voicing")]
    own = [
        _functionals(np.tile(part, (2, 1))[: max(len(part), 2)])
        for part in (rows[:, columns], mfcc)
    ]
    return np.vstack(own).astype(np.float32)


def _functionals(rows: Floats) -> np.ndarray:
    both, place = np.hstack((rows, np.gradient(rows, axis=0))), np.linspace(0, 1, len(rows))
    high, low, mean, variance, _, skewness, kurtosis = vectors.statistics(both).reshape(7, -1)
    slope, offset = np.polyfit(place, both, 1)
    error = ((both - np.outer(place, slope) - offset) ** 2).mean(axis=0)
    places = place[both.argmax(axis=0)], place[both.argmin(axis=0)]
    moments = mean, np.sqrt(variance), skewness, kurtosis
    table = np.column_stack((*moments, high, low, high - low, *places, slope, offset, error))
    return np.hstack(np.split(table, 2))
