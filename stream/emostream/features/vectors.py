"""A whole utterance as one vector, for the two SVM methods."""

import numpy as np

from emostream.arrays import RATE, Floats, Ints
from emostream.features import mfcc, phase_space, prosody
from emostream.features.endpoints import endpoints
from emostream.features.framing import Framer, PreEmphasis
from emostream.features.subband import Subbands, SubbandStage

PHASE_SPACE_SETS = {
    "prosody": slice(0, 43),
    "mfcc": slice(43, 127),
    "attributes": slice(127, 162),
    "contours": slice(162, 197),
}
"""Where each feature set lies in `phase_space_vector`."""

_AMPLITUDE_FLOOR = 1e-6
_WINDOW = np.hamming(prosody.FRAME_SAMPLES).astype(np.float32)


def statistics(rows: Floats) -> Floats:
    """Return the columns' maximum, minimum, mean, variance, median, skewness and kurtosis."""
    values = rows.astype(np.float64) if len(rows) else np.zeros((1, rows.shape[1]))
    mean, variance = values.mean(axis=0), values.var(axis=0)
    standard = (values - mean) / np.sqrt(variance + 1e-30)
    squares = standard * standard
    moments = (squares * standard).mean(axis=0), (squares * squares).mean(axis=0)
    extremes, median = (values.max(axis=0), values.min(axis=0)), np.median(values, axis=0)
    return np.hstack((*extremes, mean, variance, median, *moments)).astype(np.float32)


def trimmed(samples: Floats) -> Floats:
    """Return the speech between the endpoints, long enough for one window of every kind."""
    speech = samples[slice(*endpoints(samples))]
    return np.pad(speech, (0, max(prosody.WINDOW_SAMPLES - len(speech), 0)))


def paper_frames(speech: Floats) -> tuple[Floats, Ints]:
    """Return the pre-emphasised signal and its frames' starts: 256 samples every 128."""
    return Framer(prosody.FRAME_SAMPLES, prosody.HOP_SAMPLES).push(PreEmphasis().push(speech))


def twelve_mfcc(signal: Floats, starts: Ints) -> Floats:
    """Return coefficients 1 to 12 of `paper_frames`, by the plain FFT."""
    plain = np.ones(len(starts), np.float32)
    return mfcc.cepstra(mfcc.log_mel(signal, starts, plain, _WINDOW))[:, 1:]


def phase_space_vector(samples: Floats) -> Floats:
    """Return the speech rate, then the statistics of prosody, MFCC and both nonlinear sets."""
    speech = trimmed(samples)
    rows, frames = prosody.ProsodyStage().push(speech), paper_frames(speech)
    column = prosody.COLUMNS.index
    voiced = rows[rows[:, column("f0")] > 0, column("f0") : column("f3") + 1]
    rate = rows[:, column("syllable")].sum(keepdims=True) * np.float32(RATE / len(speech))
    nonlinear = phase_space.describe_windows(*frames)
    sets = (
        rows[:, : column("voicing")],
        voiced,
        twelve_mfcc(*frames),
        nonlinear[:, phase_space.ATTRIBUTES],
        nonlinear[:, phase_space.CONTOURS],
    )
    return np.hstack((rate, *map(statistics, sets)))


def subband_vector(samples: Floats, settings: Subbands) -> Floats:
    """Return the mean of each of the m × L log amplitudes, and then their standard deviations."""
    levels = np.log(SubbandStage(settings).push(trimmed(samples)) + np.float32(_AMPLITUDE_FLOOR))
    return np.hstack((levels.mean(axis=0), levels.std(axis=0)))
