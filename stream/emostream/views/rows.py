"""Events as the lines of a `.jsonl` file or the rows of a `.csv` table."""

import csv
import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import msgspec

from emostream.errors import OutputError
from emostream.outputs import creating
from emostream.recognition.events import TYPES, Estimate, Event, Status, Summary, Utterance
from emostream.views.text import printable

Rows = Literal["file", "utterance", "estimate"]

SUFFIXES = (".jsonl", ".csv")
PEAK_SECONDS = 20
_READING = ("emotion", "confidence", "arousal", "valence")
_FIELDS = {
    "file": ("duration", "speech_seconds", *_READING),
    "utterance": ("id", "start", "end", *_READING, "refined"),
    "estimate": ("t", "speech", *_READING, "stable_emotion", "level_db"),
}
_TYPE = {"file": "summary", "utterance": "utterance", "estimate": "estimate"}


class JsonLines:
    """Every event, or those of one kind of row. A failure's status is always kept."""

    header = b""

    def __init__(self, rows: Rows | None) -> None:
        self._kept = {_TYPE[rows]} if rows else set(TYPES)
        self.types = self._kept | {"status"}

    def encode(self, event: Event, source: str) -> bytes:
        """Return the event's line, or nothing."""
        troubled = isinstance(event, Status) and event.status in ("error", "damaged")
        return msgspec.json.encode(event) + b"\n" if troubled or event.type in self._kept else b""


class Csv:
    """A row per file, utterance or estimate. Text is quoted, and never starts a formula."""

    def __init__(self, rows: Rows, labels: Sequence[str]) -> None:
        self._rows, self._labels = rows, labels
        self.types = {_TYPE[rows], "status", *["utterance"] * (rows == "file")}
        self._buffer = io.StringIO()
        self._writer = csv.writer(self._buffer, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        self._utterances: dict[str, dict[int, Utterance]] = {}
        self._damage = ""
        kinds = ("p", "seconds", "peak") if rows == "file" else ("p",)
        by_label = [f"{kind}_{label}" for kind in kinds for label in labels]
        columns = ["source", "stream", *_FIELDS[rows], *by_label, "error"]
        self.header, self._width = self._line(columns), len(columns)

    def encode(self, event: Event, source: str) -> bytes:
        """Return the row that this event completes, or nothing."""
        if isinstance(event, Status):
            if event.status == "start":
                self._damage, self._utterances[event.stream] = "", {}
            elif event.status == "damaged" and self._rows == "file":
                self._damage = event.detail
            elif event.status in ("error", "damaged"):
                return self._line([source, event.stream, *[None] * (self._width - 3), event.detail])
            return b""
        if self._rows == "file" and isinstance(event, Utterance):
            self._utterances[event.stream][event.id] = event
        return self._row(event, source) if event.type == _TYPE[self._rows] else b""

    def _row(self, event: Estimate | Utterance | Summary, source: str) -> bytes:
        cells = [source, event.stream, *(getattr(event, name) for name in _FIELDS[self._rows])]
        cells += (event.probabilities or dict.fromkeys(self._labels)).values()
        if isinstance(event, Summary):
            spoken = self._utterances.pop(event.stream).values()
            cells += [*event.seconds.values(), *(peak(spoken, label) for label in self._labels)]
        return self._line([*cells, self._damage])

    def _line(self, cells: Iterable[object]) -> bytes:
        self._buffer.seek(0)
        self._buffer.truncate()
        self._writer.writerow([_as_text(c) if isinstance(c, str) else c for c in cells])
        return self._buffer.getvalue().encode()


def _as_text(cell: str) -> str:
    shown = printable(cell)
    return f"'{shown}" if shown.lstrip().startswith(("=", "+", "-", "@")) else shown


def peak(utterances: Iterable[Utterance], label: str) -> float:
    """Return the largest share of any 20 s that went to an emotion, however long the rest is."""
    recent: deque[Utterance] = deque()
    most = 0.0
    for last in utterances:
        recent.append(last)
        since = last.end - PEAK_SECONDS
        while recent[0].end <= since:
            recent.popleft()
        most = max(
            most, sum((u.end - max(u.start, since)) * u.probabilities[label] for u in recent)
        )
    return round(most / PEAK_SECONDS, 4)


def row_format(path: Path, rows: Rows | None, labels: Sequence[str]) -> JsonLines | Csv:
    """Choose by the suffix. Unless `rows` says otherwise, a table has a row per utterance."""
    if rows and rows not in _TYPE:
        raise ValueError(f"rows must be one of {', '.join(_TYPE)}, not {rows!r}")
    if path.suffix.lower() not in SUFFIXES:
        raise OutputError(f"{path}: its name must end in {' or '.join(SUFFIXES)}")
    return Csv(rows or "utterance", labels) if path.suffix.lower() == ".csv" else JsonLines(rows)


@contextmanager
def logging_to(path: Path, labels: Sequence[str]) -> Iterator[Callable[[Event], None]]:
    """Yield a function that stores a live event at once, so that a killed run loses none."""
    form = row_format(path, None, labels)
    header = [form.header]

    def log(event: Event) -> None:
        line = b"".join([*header, form.encode(event, event.stream)])
        header.clear()
        written = 0
        try:
            while written < len(line):
                written += file.write(line[written:])
        except OSError as error:
            file.truncate(file.tell() - written)  # Half a line would spoil the log.
            raise OutputError(f"{path}: {error.strerror}") from None

    with creating(path) as file:
        yield log
