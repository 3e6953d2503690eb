"""A user's labelled recordings: a folder per emotion, a table, or a corpus as downloaded."""

import dataclasses
import logging
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from emostream.audio.files import StrPath, find_recordings
from emostream.errors import DataError
from emostream_train.corpora import Clip
from emostream_train.names import named_clip, named_clips
from emostream_train.table import read_table, tidy

log = logging.getLogger(__name__)

_NOT_AN_EMOTION = re.compile(
    r"actor_\d+|(audio|video|ravdess|crema|emo-?db|nemo).*|wav|samples|data|train|dev|test", re.I
)
_LISTED = 5


def listed(items: Iterable[object]) -> str:
    """Name the first few, and count the rest."""
    names = list(map(str, items))
    rest = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + rest


def load_clips(source: StrPath) -> list[Clip]:
    """Return the clips in path order. An unknown speaker or split is empty."""
    path = Path(source)
    if not path.exists():
        raise DataError(f"{path}: there is no such folder or table")
    clips = _from_folder(path) if path.is_dir() else _checked(read_table(path), path)
    if not clips:
        raise DataError(f"{path}: no labelled recordings; give a folder per emotion, or a table")
    if not any(clip.speaker for clip in clips):
        named = [named_clip(clip.path) for clip in clips]
        if all(named):
            pairs = zip(clips, filter(None, named), strict=True)
            clips = [dataclasses.replace(clip, speaker=name.speaker) for clip, name in pairs]
    return clips


def _from_folder(folder: Path) -> list[Clip]:
    paths = list(map(Path, find_recordings(folder)))
    places = [path.relative_to(folder).parts[:-1] for path in paths]
    tops = {place[0] for place in places if place}
    if (len(tops) < 2 and not all(places)) or any(map(_NOT_AN_EMOTION.fullmatch, tops)):
        if named := named_clips(paths):
            return named
        if tops and all(map(_NOT_AN_EMOTION.fullmatch, tops)):
            raise DataError(f"{folder}: {listed(sorted(tops))} is no emotion; give a folder in it")
    if tops and not all(places):
        strays = (path for path, place in zip(paths, places, strict=True) if not place)
        log.warning("left out, since they are in no emotion's folder: %s", listed(strays))
    by_speaker = all(len(place) != 1 for place in places)
    return [
        Clip(path, "", tidy(place[1]) if by_speaker else "", "", tidy(place[0]), "")
        for path, place in zip(paths, places, strict=True)
        if place
    ]


def _checked(clips: Sequence[Clip], table: Path) -> list[Clip]:
    problems = []
    if missing := [clip.path for clip in clips if not os.path.isfile(clip.path)]:
        problems.append(f"{len(missing)} of its files are missing: {listed(missing)}")
    once = {clip.path: clip for clip in clips}
    if conflicts := sorted({clip.path for clip in clips if once[clip.path] != clip}):
        problems.append(f"its rows disagree about {listed(conflicts)}")
    for column in ("speaker", "split"):
        if 0 < len(blank := [c.path for c in clips if not getattr(c, column)]) < len(clips):
            problems.append(f"give a {column} in every row or in none; not for {listed(blank)}")
    if problems:
        raise DataError(f"{table}: {'; '.join(problems)}")
    return [once[path] for path in sorted(once)]
