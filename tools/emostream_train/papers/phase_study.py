"""The phase-space paper's experiments."""

import functools
import zlib
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedKFold

from emostream.arrays import RATE, Floats
from emostream.audio.resample import resample
from emostream.features import phase_space, vectors
from emostream_train import augment
from emostream_train.cache import Arrays
from emostream_train.confusion import accuracy, recalls, uar
from emostream_train.corpora import Clip
from emostream_train.papers import svm
from emostream_train.papers.study import Study, spread, table
from emostream_train.spoken import Segment, truth

_EMOTIONS = ("happy", "sad", "neutral", "angry", "fearful")
_FOLDS = 5
_FIXED = [(delay, dimension) for dimension in (2, 3) for delay in (1, 2, 4, 8)]
_FUSIONS = (
    ("prosody",),
    ("mfcc",),
    ("attributes",),
    ("contours",),
    ("attributes", "contours"),
    ("prosody", "mfcc"),
    ("prosody", "mfcc", "attributes"),
    ("prosody", "mfcc", "contours"),
    ("prosody", "mfcc", "attributes", "contours"),
)
_WORD_SETS = ((), ("attributes",), ("contours",), ("attributes", "contours"))
_WORD_PARTS = 5
_WORD_RATE = 8000
_SNRS_DB = (15, 20, 25, None)


def report(study: Study) -> Iterator[str]:
    """Yield the tables for the corpora that are there."""
    found = study.corpora("emodb", "nemo", "digits")
    digits = found.pop("digits", None)
    sets = {name: [c for c in clips if c.emotion in _EMOTIONS] for name, clips in found.items()}
    if "emodb" in sets:
        header = "Contours on EmoDB", "Random folds", "Speaker folds", *_EMOTIONS
        yield from table(header, _embeddings(study, sets["emodb"]))
    if len(sets) == 2:
        sets["mixed"] = sets["emodb"] + sets["nemo"]
    for apart in (False, True) if sets else ():
        title = f"UAR, {'speaker' if apart else 'random'} folds"
        yield from table((title, *sets), _fusions(study, list(sets.values()), apart))
    if digits:
        levels = (f"{snr} dB" if snr else "clean" for snr in _SNRS_DB)
        yield from table(("Isolated digits, accuracy", *levels), _words(study, digits))


def _examples(
    study: Study, clips: Sequence[Clip], name: str, compute: Callable[[Floats], Floats]
) -> svm.Labelled:
    segments, labels = list(map(Segment, clips)), sorted({clip.emotion for clip in clips})
    rows = np.stack(study.reader.features(segments, name, compute))
    return svm.Labelled(rows, truth(segments, labels))


def _cross_validate(
    study: Study, examples: svm.Labelled, clips: Sequence[Clip], apart: bool
) -> np.ndarray:
    """Return each fold's confusion matrix. A quarter of its training clips choose C and gamma."""
    speakers = np.array([clip.speaker for clip in clips])

    def divided(own: svm.Labelled, who: np.ndarray, count: int) -> list[tuple[np.ndarray, ...]]:
        if apart:
            return list(GroupKFold(min(count, len(set(who)))).split(*own, who))
        return list(StratifiedKFold(count, shuffle=True, random_state=0).split(*own))

    def run(learned: np.ndarray, tested: np.ndarray) -> Arrays:
        train = examples.rows(learned)
        settings = svm.choose(*map(train.rows, divided(train, speakers[learned], 4)[0]))
        return {"counts": svm.judged(svm.fit(train, settings), examples.rows(tested))}

    key = f"{zlib.crc32(examples.vectors.tobytes())} {examples.vectors.shape} {apart}"
    count = len(set(speakers)) if clips[0].corpus == "digits" else _FOLDS
    return np.array(
        [
            study.reader.cache.get("folds", f"{key} {n}", functools.partial(run, *fold))["counts"]
            for n, fold in enumerate(divided(examples, speakers, count))
        ]
    )


def _all_contours(samples: Floats) -> Floats:
    frames = vectors.paper_frames(vectors.trimmed(samples))
    fixed = (phase_space.fixed_contours(*frames, *embedding) for embedding in _FIXED)
    own = phase_space.describe_windows(*frames)[:, phase_space.CONTOURS]
    return np.stack([vectors.statistics(rows) for rows in (own, *fixed)])


def _embeddings(study: Study, clips: Sequence[Clip]) -> Iterator[Sequence[object]]:
    every, answers = _examples(study, clips, f"contours: {_FIXED}", _all_contours)
    names = ["C-C, frame by frame", *(f"delay {t}, dimension {m}" for t, m in _FIXED)]
    labels = sorted({clip.emotion for clip in clips})
    for number, name in enumerate(names):
        examples = svm.Labelled(every[:, number], answers)
        mixed, apart = (_cross_validate(study, examples, clips, flag) for flag in (False, True))
        by_class = dict(zip(labels, recalls(mixed.sum(axis=0)).tolist(), strict=True))
        yield name, spread(map(uar, mixed)), spread(map(uar, apart)), *map(by_class.get, _EMOTIONS)


def _fusions(study: Study, sets: list[list[Clip]], apart: bool) -> Iterator[Sequence[object]]:
    whole = [_examples(study, c, "phase-space vectors", vectors.phase_space_vector) for c in sets]
    for names in _FUSIONS:
        columns = np.r_[tuple(vectors.PHASE_SPACE_SETS[name] for name in names)]
        scores = (
            _cross_validate(study, svm.Labelled(rows[:, columns], answers), clips, apart)
            for (rows, answers), clips in zip(whole, sets, strict=True)
        )
        yield " + ".join(names), *(spread(map(uar, counts)) for counts in scores)


def _word(samples: Floats, snr_db: int | None) -> Floats:
    """Return (parts, 12 + 12): a word is told by its course, so each fifth has its own means.

    The digits are analysed at their own 8 kHz, or half of the spectrum would be empty.
    """
    samples = resample(samples, RATE, _WORD_RATE)
    if snr_db is not None:
        noise = np.random.default_rng(len(samples)).standard_normal(len(samples), np.float32)
        samples = augment.add_noise(samples, noise, snr_db, augment.rms(samples))
    speech = vectors.trimmed(samples) / np.float32(augment.rms(samples))
    frames = vectors.paper_frames(np.pad(speech, (0, max(1024 - len(speech), 0))))
    mfcc = vectors.twelve_mfcc(*frames)
    rows = np.hstack((mfcc - mfcc.mean(axis=0), phase_space.describe_windows(*frames)))
    return np.stack([part.mean(axis=0) for part in np.array_split(rows, _WORD_PARTS)])


def _words(study: Study, clips: Sequence[Clip]) -> Iterator[Sequence[object]]:
    noisy = [
        _examples(study, clips, f"words: {snr} {_WORD_RATE}", functools.partial(_word, snr_db=snr))
        for snr in _SNRS_DB
    ]
    places = {"attributes": phase_space.ATTRIBUTES, "contours": phase_space.CONTOURS}
    for names in _WORD_SETS:
        columns = np.hstack([np.arange(12), *(np.arange(12, 24)[places[name]] for name in names)])
        chosen = (svm.Labelled(x[..., columns].reshape(len(x), -1), y) for x, y in noisy)
        scores = (_cross_validate(study, examples, clips, True) for examples in chosen)
        yield " + ".join(("mfcc", *names)), *(spread(map(accuracy, counts)) for counts in scores)
