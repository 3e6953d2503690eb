"""What the reproductions share: their data, their folder, and Markdown tables."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from emostream.audio.files import find_recordings
from emostream.errors import DataError
from emostream_train.corpora import Clip
from emostream_train.names import named_clips
from emostream_train.spoken import Reader


@dataclass(frozen=True)
class Study:
    """Corpora are found by their file names, anywhere under `data`."""

    data: Path
    output: Path
    reader: Reader

    @cached_property
    def _clips(self) -> list[Clip]:
        return named_clips(list(map(Path, find_recordings(self.data))))

    def corpora(self, *names: str) -> dict[str, list[Clip]]:
        """Return the clips of those of these corpora that are there: at least one."""
        found = {name: [clip for clip in self._clips if clip.corpus == name] for name in names}
        if not any(found.values()):
            raise DataError(f"{self.data}: no recordings of {' or '.join(names)} are in it")
        return {name: clips for name, clips in found.items() if clips}


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """Yield a table's lines as its rows are measured, and an empty one."""
    yield f"| {' | '.join(header)} |"
    yield "|---" * len(header) + "|"
    for row in rows:
        yield f"| {' | '.join(f'{c:.1f}' if isinstance(c, float) else str(c) for c in row)} |"
    yield ""


def spread(scores: Iterable[float]) -> str:
    """Return the mean and the standard deviation over folds."""
    values = list(scores)
    return f"{np.mean(values):.1f} ± {np.std(values, ddof=len(values) > 1):.1f}"
