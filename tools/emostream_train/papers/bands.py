"""Learning the sub-band method's settings from labelled speech."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from emostream.arrays import RATE, Doubles, Floats, Ints
from emostream.features.subband import BIN_HZ, Subbands, SubbandStage
from emostream.features.vectors import subband_vector, trimmed
from emostream_train.confusion import uar
from emostream_train.methods import SubbandSvm
from emostream_train.papers import svm
from emostream_train.spoken import Reader, Segment

_NARROWEST_BINS = 6


class Choice(NamedTuple):
    """Settings, their vectors of all the segments, and their UAR on the validation part."""

    subbands: Subbands
    examples: svm.Labelled
    score: float


def mean_spectra(reader: Reader, segments: Sequence[Segment]) -> Floats:
    """Return each segment's mean spectrum in dB, without pre-emphasis."""

    def compute(samples: Floats) -> Floats:
        magnitudes = SubbandStage(Subbands(0)).magnitudes(trimmed(samples))
        return np.asarray(20 * np.log10(magnitudes + 1e-6).mean(axis=0))

    return np.stack(reader.features(segments, "mean spectra", compute))


def separation(spectra: Floats, truth: Ints) -> Doubles:
    """Return each bin's Fisher ratio: the variance between emotions over that within them."""
    groups = [spectra[truth == label].astype(float) for label in np.unique(truth)]
    within = np.mean([group.var(axis=0) for group in groups], axis=0)
    return np.asarray(np.var([group.mean(axis=0) for group in groups], axis=0) / (within + 1e-9))


def learn_edges(ratios: Doubles, bands: int) -> tuple[float, ...]:
    """Give each band the same share of the separation, so telling regions get narrow bands."""
    shares = np.cumsum(ratios + 1e-9)
    inner = np.searchsorted(shares / shares[-1], np.arange(1, bands) / bands)
    # Pushed apart where a band would be too narrow to hold a peak.
    room = np.arange(1, bands) * _NARROWEST_BINS
    spare = np.clip(inner - room, 0, len(ratios) - 1 - bands * _NARROWEST_BINS)
    return (0.0, *((np.maximum.accumulate(spare) + room) * BIN_HZ).tolist(), RATE / 2)


def choose(
    method: SubbandSvm,
    reader: Reader,
    segments: Sequence[Segment],
    truth: Ints,
    parts: tuple[slice, slice],
    *,
    learned: bool = True,
) -> Choice:
    """Learn edges on the first of `parts`; choose pre-emphasis, m and L on the second."""
    train, validation = parts
    ratios = separation(mean_spectra(reader, segments[train]), truth[train])
    ratios, most = ratios if learned else np.ones_like(ratios), max(method.sinusoids)
    widest = [
        Subbands(strength, learn_edges(ratios, bands), most)
        for strength in method.pre_emphasis
        for bands in method.bands
    ]
    compute = functools.partial(_vectors, all_settings=widest)
    vectors = np.stack(reader.features(segments, f"sub-bands: {widest}", compute))
    ends = np.cumsum([2 * len(settings.columns()) for settings in widest])

    def tried(settings: Subbands, own: Floats, count: int) -> Choice:
        # Sinusoids come strongest first, so fewer of them are a part of more.
        fewer = own.reshape(len(own), -1, most)[..., :count].reshape(len(own), -1)
        examples = svm.Labelled(fewer, truth)
        score = uar(svm.judged(svm.fit(examples.rows(train)), examples.rows(validation)))
        return Choice(Subbands(settings.pre_emphasis, settings.edges_hz, count), examples, score)

    pairs = zip(widest, np.split(vectors, ends[:-1], axis=1), strict=True)
    choices = (tried(*pair, count) for pair in pairs for count in method.sinusoids)
    return max(choices, key=lambda choice: choice.score)


def _vectors(samples: Floats, all_settings: Sequence[Subbands]) -> Floats:
    return np.hstack([subband_vector(samples, settings) for settings in all_settings])
