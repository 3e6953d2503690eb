"""A recording's features as a table, one row per window."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from emostream.arrays import HOP_SAMPLES, RATE, Doubles, Floats
from emostream.audio.files import StrPath, read_mono
from emostream.compiled import announcing_compilation
from emostream.features import frft, mfcc, phase_space
from emostream.features.framing import Framer, PreEmphasis

FeatureSet = Literal["mfcc", "phase-space"]

_PHASE_HOP_SAMPLES = phase_space.WINDOW_SAMPLES // 2
_MFCC_COLUMNS = tuple(
    f"{kind}_{c}" for kind in ("mfcc", "delta", "delta2") for c in range(mfcc.COEFFICIENTS)
)


class Table(NamedTuple):
    """Column names, and the rows in blocks as the recording is read. `t` is a window's centre."""

    columns: tuple[str, ...]
    blocks: Iterator[Doubles]


def stream_table(audio: Iterable[Floats], feature_set: FeatureSet = "mfcc") -> Table:
    """Describe blocks of 16 kHz audio. Only windows that lie wholly within it get a row."""
    emphasised = map(PreEmphasis().push, audio)
    if feature_set == "mfcc":
        blocks = _timed(_mfcc_rows(emphasised), frft.FRAME_SAMPLES, HOP_SAMPLES)
        return Table(("t", "order", *_MFCC_COLUMNS), blocks)
    if feature_set == "phase-space":
        blocks = _timed(_phase_rows(emphasised), phase_space.WINDOW_SAMPLES, _PHASE_HOP_SAMPLES)
        return Table(("t", *phase_space.COLUMNS), blocks)
    raise ValueError(f"there is no feature set {feature_set!r}")


def feature_table(source: StrPath, feature_set: FeatureSet = "mfcc") -> dict[str, Doubles]:
    """Return a recording's features by column."""
    columns, blocks = stream_table(read_mono(source), feature_set)
    return dict(zip(columns, np.concatenate(list(blocks)).T, strict=True))


def _mfcc_rows(audio: Iterable[Floats]) -> Iterator[Floats]:
    framer, deltas = Framer(frft.FRAME_SAMPLES, HOP_SAMPLES), mfcc.Deltas()
    waiting = np.empty(0, np.float32)  # Orders of the frames whose deltas are still to come.
    for samples in audio:
        signal, count = framer.push(samples)
        orders = frft.best_orders(signal, count)
        rows = deltas.push(mfcc.cepstra(mfcc.log_mel(signal, orders)))
        ready, waiting = np.split(np.concatenate((waiting, orders)), [len(rows)])
        yield np.column_stack((ready, rows))
    yield np.column_stack((waiting, deltas.flush()))


def _phase_rows(audio: Iterable[Floats]) -> Iterator[Floats]:
    framer = Framer(phase_space.WINDOW_SAMPLES, _PHASE_HOP_SAMPLES)
    for samples in audio:
        yield phase_space.describe_windows(*framer.push(samples), _PHASE_HOP_SAMPLES)


def _timed(blocks: Iterator[Floats], length_samples: int, hop_samples: int) -> Iterator[Doubles]:
    done = 0
    with announcing_compilation():
        for rows in blocks:
            centres = np.arange(done, done + len(rows)) * hop_samples + length_samples / 2
            done += len(rows)
            yield np.column_stack((centres / RATE, rows))
