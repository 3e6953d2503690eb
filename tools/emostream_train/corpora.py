"""The folder of corpora, noise, rooms and read speech that shipped models learn from."""

import csv
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from emostream.errors import DataError

_SHARED = ("neutral", "happy", "sad", "angry", "fearful")
CORPUS_LABELS = {
    "ravdess": (*_SHARED, "calm", "disgust", "surprised"),
    "crema-d": (*_SHARED, "disgust"),
    "emodb": (*_SHARED, "disgust"),
    "nemo": (*_SHARED, "surprised"),
}
"""What each corpus is scored on. EmoDB's bored clips are left out."""
CORPORA = tuple(CORPUS_LABELS)
READ_SPEECH = "read-speech"
_DEV_EVERY = 6
_COLUMNS = ("corpus", "speaker", "sex", "emotion", "split", "fold")


@dataclass(frozen=True)
class Clip:
    """One recording, or with `piece` one stretch of a read passage."""

    path: Path
    corpus: str
    speaker: str
    sex: str
    emotion: str
    split: str
    fold: str = ""
    piece: int | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Corpora:
    """docs/rebuilding.md describes the layout of `root`."""

    root: Path

    @cached_property
    def _clips(self) -> list[Clip]:
        manifest = self.root / "manifest.csv"
        try:
            with manifest.open(encoding="utf-8-sig", newline="") as file:
                rows = list(csv.DictReader(file))
            return [Clip(self.root / row["path"], *(row[key] for key in _COLUMNS)) for row in rows]
        except (OSError, KeyError, TypeError) as error:
            raise DataError(f"{manifest}: not a manifest of the corpora: {error}") from error

    def clips(self, splits: Collection[str], corpora: Collection[str] = CORPORA) -> list[Clip]:
        """Return the emotional clips of these splits."""
        return [clip for clip in self._clips if clip.split in splits and clip.corpus in corpora]

    def scored(self, splits: Collection[str], labels: Collection[str]) -> list[Clip]:
        """Return the clips on which a model with these labels is scored."""
        whole = [corpus for corpus, own in CORPUS_LABELS.items() if set(own) <= set(labels)]
        return [
            clip for clip in self.clips(splits, whole) if clip.emotion in CORPUS_LABELS[clip.corpus]
        ]

    def files(self, folder: str, splits: Collection[str]) -> list[Path]:
        """Return noise, rooms or read speech. Every sixth file under `train/` is the dev split."""
        found = []
        for name in ("train", "test"):
            paths = sorted(p for p in (self.root / folder / name).rglob("*") if p.is_file())
            for number, path in enumerate(paths):
                if ("dev" if name == "train" and number % _DEV_EVERY == 0 else name) in splits:
                    found.append(path)
        return found

    def passages(self, splits: Collection[str]) -> list[Clip]:
        """Return the read passages. They have no labels."""
        return [
            Clip(path, READ_SPEECH, f"reader-{path.name.split('-')[0]}", "", "", split)
            for split in splits
            for path in self.files(READ_SPEECH, [split])
        ]
