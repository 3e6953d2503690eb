"""A model's scores on labelled recordings, through the recognizer that users run."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import Unpack

import msgspec
import numpy as np

from emostream.audio.files import StrPath
from emostream.errors import AudioError, DataError
from emostream.recognition.events import Summary
from emostream.recognition.options import Options, load_parts
from emostream.replaying import replay
from emostream_train import confusion
from emostream_train.corpora import Clip
from emostream_train.datasets import listed, load_clips
from emostream_train.names import SYNONYMS, named_clip
from emostream_train.progress import counted
from emostream_train.scoring import decide
from emostream_train.table import tidy

log = logging.getLogger(__name__)

_ENOUGH_SPEAKERS = 5


class Evaluation(msgspec.Struct, frozen=True):
    """Scores are in percent."""

    clips: int
    uar: float
    uar_interval: tuple[float, float]
    """95%, by a bootstrap over `resampled`."""
    resampled: str
    accuracy: float
    recall: dict[str, float]
    confusion: list[list[int]]
    """By true and recognised label, in the order of `recall`; the last column is for no speech."""
    heard_speakers: list[str]
    """Those that the model learned from. They flatter it."""
    unreadable: list[str]

    def lines(self) -> list[str]:
        """Return the scores for a person."""
        low, high = self.uar_interval
        rows = zip(self.recall.items(), self.confusion, strict=True)
        return [
            f"UAR       {self.uar:5.1f}  (95%: {low:.1f} to {high:.1f}, over {self.resampled})",
            f"accuracy  {self.accuracy:5.1f}  ({self.clips} clips)",
            "recall",
            *(f"  {label:<12}{value:5.1f}  of {sum(row)}" for (label, value), row in rows),
        ]


def evaluate(
    source: StrPath, *, split: str | None = None, jobs: int = 1, **options: Unpack[Options]
) -> Evaluation:
    """Score a folder or a table; with `split`, only the table's rows of that split."""
    clips = [clip for clip in load_clips(source) if split in (None, clip.split)]
    if not clips:
        raise DataError(f"{source}: no row has the split '{split}'")
    return score_clips(clips, jobs, **options)


def score_clips(clips: Sequence[Clip], jobs: int = 1, **options: Unpack[Options]) -> Evaluation:
    """Judge each clip by its summary. The likeliest of the labels that the clips have wins."""
    parts = load_parts(**options)
    info = parts.model.info
    known = {SYNONYMS.get(label, label): label for label in info.labels}
    own = {clip.emotion: known.get(SYNONYMS.get(clip.emotion, clip.emotion)) for clip in clips}
    own |= {label: label for label in info.labels if label in own}
    labels = [label for label in info.labels if label in own.values()]
    if len(labels) < 2:
        raise DataError(
            f"fewer than two labels ({listed(own)}) are the model's: {', '.join(info.labels)}"
        )
    if unknown := Counter(clip.emotion for clip in clips if not own[clip.emotion]):
        counts = (f"{count} of {label}" for label, count in unknown.items())
        log.warning("left out, since the model lacks their label: %s", listed(counts))
    clips = [clip for clip in clips if own[clip.emotion]]

    errors: list[AudioError] = []
    paths = [clip.path for clip in clips]
    events = replay(*paths, types=["summary"], jobs=jobs, on_error=errors.append, **parts.options())
    scored: list[Clip] = []
    said = []
    for summary in counted(events, "clips", len(clips)):
        if isinstance(summary, Summary):
            # Each file ends in a summary or in an error, in order.
            scored.append(clips[len(scored) + len(errors)])
            shares = summary.probabilities
            said.append(labels.index(decide(shares, labels)) if shares else -1)
    if not scored:
        raise DataError(f"no recording can be read: {listed(errors)}")

    truth, predicted = (
        np.array([labels.index(own[c.emotion] or "") for c in scored]),
        np.array(said),
    )
    speakers, groups = np.unique([clip.speaker for clip in scored], return_inverse=True)
    by_speaker = len(speakers) >= _ENOUGH_SPEAKERS
    low, high = confusion.uar_interval(
        truth, predicted, groups if by_speaker else np.arange(len(truth))
    )
    matrix = confusion.confusion(truth, predicted, len(labels))
    return Evaluation(
        clips=len(scored),
        uar=round(confusion.uar(matrix), 2),
        uar_interval=(round(low, 2), round(high, 2)),
        resampled="speakers" if by_speaker else "clips",
        accuracy=round(confusion.accuracy(matrix), 2),
        recall=dict(zip(labels, confusion.recalls(matrix).round(2).tolist(), strict=True)),
        confusion=matrix.tolist(),
        heard_speakers=_heard(scored, info.speakers),
        unreadable=list(map(str, errors)),
    )


def speaker_names(clip: Clip) -> set[str]:
    """Return what a clip's speaker is called by the user, and by a corpus's file name."""
    named = named_clip(clip.path)
    return {clip.speaker, named.speaker if named else ""} - {""}


def _heard(clips: Sequence[Clip], learned: Sequence[str]) -> list[str]:
    known = set(map(tidy, learned))
    return sorted({n for clip in clips for n in speaker_names(clip) if tidy(n) in known})
