"""A recording's features as a table, one row per window."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from emostream.arrays import HOP_SAMPLES, RATE, Doubles, Floats
from emostream.audio.files import StrPath, read_mono
from emostream.compiled import announcing_compilation
from emostream.features import frft, mfcc, phase_space, prosody
from emostream.features.framing import Framer, PreEmphasis
from emostream.features.subband import Subbands, SubbandStage

FeatureSet = Literal["mfcc", "phase-space", "subband", "prosody"]

_PHASE_HOP_SAMPLES = phase_space.WINDOW_SAMPLES // 2
_MFCC_COLUMNS = tuple(
    f"{kind}_{c}" for kind in ("mfcc", "delta", "delta2") for c in range(mfcc.COEFFICIENTS)
)


class Table(NamedTuple):
    """Column names, and the rows in blocks as the recording is read. `t` is a window's centre."""

    columns: tuple[str, ...]
    blocks: Iterator[Doubles]


def stream_table(
    audio: Iterable[Floats], feature_set: FeatureSet = "mfcc", subbands: Subbands | None = None
) -> Table:
    """Describe blocks of 16 kHz audio. Only windows that lie wholly within it get a row."""
    if feature_set == "mfcc":
        blocks = _timed(_mfcc_rows(audio), frft.FRAME_SAMPLES, HOP_SAMPLES)
        return Table(("t", "order", *_MFCC_COLUMNS), blocks)
    if feature_set == "phase-space":
        blocks = _timed(_phase_rows(audio), phase_space.WINDOW_SAMPLES, _PHASE_HOP_SAMPLES)
        return Table(("t", *phase_space.COLUMNS), blocks)
    if feature_set == "subband":
        subbands = subbands or Subbands()
        blocks = _timed(map(SubbandStage(subbands).push, audio), frft.FRAME_SAMPLES, HOP_SAMPLES)
        return Table(("t", *subbands.columns()), blocks)
    if feature_set == "prosody":
        rows = map(prosody.ProsodyStage().push, audio)
        blocks = _timed(rows, prosody.WINDOW_SAMPLES, prosody.HOP_SAMPLES)
        return Table(("t", *prosody.COLUMNS), blocks)
    raise ValueError(f"there is no feature set {feature_set!r}")


def feature_table(
    source: StrPath, feature_set: FeatureSet = "mfcc", subbands: Subbands | None = None
) -> dict[str, Doubles]:
    """Return a recording's features by column. A sub-band model has its own `info.subbands`."""
    columns, blocks = stream_table(read_mono(source), feature_set, subbands)
    return dict(zip(columns, np.concatenate(list(blocks)).T, strict=True))


def _mfcc_rows(audio: Iterable[Floats]) -> Iterator[Floats]:
    stage = mfcc.MfccStage()
    yield from map(stage.push, audio)
    yield stage.flush()


def _phase_rows(audio: Iterable[Floats]) -> Iterator[Floats]:
    framer = Framer(phase_space.WINDOW_SAMPLES, _PHASE_HOP_SAMPLES)
    for samples in map(PreEmphasis().push, audio):
        yield phase_space.describe_windows(*framer.push(samples))


def _timed(blocks: Iterator[Floats], length_samples: int, hop_samples: int) -> Iterator[Doubles]:
    done = 0
    with announcing_compilation():
        for rows in blocks:
            centres = np.arange(done, done + len(rows)) * hop_samples + length_samples / 2
            done += len(rows)
            yield np.column_stack((centres / RATE, rows))
