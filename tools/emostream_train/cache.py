"""A folder of arrays that are slow to compute, so that an interrupted run resumes."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from numpy.typing import NDArray

from emostream.arrays import Floats
from emostream.audio.files import read_mono
from emostream.features.steps import SETTINGS
from emostream.outputs import replacing

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Cache:
    """Entries are plain `.npz` files, written whole or not at all; processes can share a folder."""

    folder: Path

    def path(self, kind: str, key: str) -> Path:
        """Return where an entry is kept, for this revision of the features."""
        digest = hashlib.sha256(f"{SETTINGS['revision']} {key}".encode()).hexdigest()
        return self.folder / kind / f"{digest[:24]}.npz"

    def get(self, kind: str, key: str, compute: Callable[[], Arrays]) -> Arrays:
        """Return the stored arrays for `key`, computing them first if there are none."""
        path = self.path(kind, key)
        if path.exists():
            with np.load(path) as stored:
                return dict(stored)
        arrays = compute()
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            np.savez(file, allow_pickle=False, **arrays)
        return arrays

    def audio(self, path: Path) -> Floats:
        """Return a recording as mono at 16 kHz."""
        entry = self.get(
            "audio", file_key(path), lambda: {"samples": np.hstack([*read_mono(path)])}
        )
        return entry["samples"]


def file_key(path: Path) -> str:
    """Name a file's present content."""
    status = path.stat()
    return f"{path.resolve()} {status.st_size} {status.st_mtime_ns}"


def user_cache(folder: Path | None = None) -> Cache:
    """Return the cache in this folder, or in the user's own."""
    return Cache(folder or platformdirs.user_cache_path("emostream"))
