"""What the public corpora say in their file names."""

import re
from pathlib import Path

from emostream_train.corpora import Clip

_RAVDESS = ("neutral", "calm", "happy", "sad", "angry", "fearful", "disgust", "surprised")
_EMODB = ("neutral", "bored", "happy", "sad", "angry", "fearful", "disgust")
_CREMA = ("neutral", "happy", "sad", "angry", "fearful", "disgust")
SYNONYMS = {
    "anger": "angry",
    "boredom": "bored",
    "disgusted": "disgust",
    "fear": "fearful",
    "happiness": "happy",
    "joy": "happy",
    "sadness": "sad",
    "surprise": "surprised",
}
"""Other words for the shipped labels."""

# By corpus: its file names, and its codes for the labels.
_CORPORA = {
    "ravdess": (
        r"03-01-0(?P<label>[1-8])-0[12]-0[12]-0[12]-(?P<speaker>\d\d)",
        dict(zip("12345678", _RAVDESS, strict=True)),
    ),
    "emodb": (
        r"(?P<speaker>\d\d)[ab]\d\d(?P<label>[NLFTWAE])[a-z]",
        dict(zip("NLFTWAE", _EMODB, strict=True)),
    ),
    "crema-d": (
        r"(?P<speaker>1\d{3})_[A-Z]{3}_(?P<label>NEU|HAP|SAD|ANG|FEA|DIS)_[A-Z]{1,2}",
        {label[:3].upper(): label for label in _CREMA},
    ),
    "nemo": (
        r"(?P<speaker>[A-Z]{2}\d)_(?P<label>neutral|anger|fear|happiness|sadness|surprised?)_\d+",
        SYNONYMS,
    ),
    "digits": (r"(?P<label>\d)_(?P<speaker>[a-z]+)_\d+", {}),
}


def named_clip(path: Path) -> Clip | None:
    """Return the clip that a file's name describes, if it is from one of the corpora."""
    for corpus, (pattern, labels) in _CORPORA.items():
        if match := re.fullmatch(pattern, path.stem):
            label = labels.get(match["label"], match["label"])
            return Clip(path, corpus, f"{corpus}-{match['speaker']}", "", label, "")
    return None


def named_clips(paths: list[Path]) -> list[Clip]:
    """Return each corpus clip once. A download may hold it twice, or in several formats."""
    best_first = sorted(paths, key=lambda path: path.suffix.lower() not in (".wav", ".flac"))
    once = {path.stem: path for path in reversed(best_first)}
    return [clip for path in sorted(once.values()) if (clip := named_clip(path))]
