"""The four kinds of event. Times are seconds of audio since the stream began."""

from collections.abc import Iterable
from typing import Any, ClassVar, Literal, get_args

import msgspec

VERSION = 1

Probabilities = dict[str, float]
StatusName = Literal[
    "start",
    "end",
    "heartbeat",
    "lost_audio",
    "device_lost",
    "device_back",
    "clipping",
    "no_signal",
    "damaged",
    "error",
    "paused",
    "resumed",
    "refused",
    "missed",
    "publisher_lost",
    "publisher_back",
    "publisher_restarted",
]


class _Event(msgspec.Struct, frozen=True, tag_field="type", omit_defaults=True, gc=False):
    v: int
    stream: str
    seq: int
    """Counts up by one per stream and type, so a loss shows."""


class Estimate(_Event, frozen=True, tag="estimate"):
    """The utterance so far, every 40 ms. Without speech, all that describes emotion is None."""

    type: ClassVar[Literal["estimate"]] = "estimate"
    t: float
    """The end of the newest audio that this used."""
    speech: bool
    """Whether an utterance is open. A model that decides only at its end says no more."""
    emotion: str | None
    confidence: float | None
    probabilities: Probabilities | None
    arousal: float | None
    valence: float | None
    stable_emotion: str | None
    """Steady enough to act on; None when unsure."""
    level_db: float
    """The level of these 40 ms, relative to full scale."""
    captured_at: float | None = None
    """Live only: the Unix time at which the block that completed this reached the process."""
    run: str | None = None


class Utterance(_Event, frozen=True, tag="utterance"):
    """A finished stretch of speech. A revision by the second pass repeats the `id`."""

    type: ClassVar[Literal["utterance"]] = "utterance"
    id: int
    start: float
    end: float
    emotion: str
    confidence: float
    probabilities: Probabilities
    arousal: float | None
    valence: float | None
    refined: bool
    run: str | None = None


class Peak(msgspec.Struct, frozen=True):
    """One of a recording's strongest utterances."""

    id: int
    start: float
    end: float
    emotion: str
    confidence: float


class Summary(_Event, frozen=True, tag="summary"):
    """A whole recording: its utterances, weighted by their length."""

    type: ClassVar[Literal["summary"]] = "summary"
    source: str
    duration: float
    speech_seconds: float
    emotion: str | None
    confidence: float | None
    probabilities: Probabilities | None
    arousal: float | None
    valence: float | None
    seconds: dict[str, float]
    peaks: tuple[Peak, ...]
    run: str | None = None


class Status(_Event, frozen=True, tag="status"):
    """News of the stream itself."""

    type: ClassVar[Literal["status"]] = "status"
    t: float
    status: StatusName
    detail: str
    lost_seconds: float | None = None
    """With `lost_audio`: how much is missing before `t`."""
    run: str | None = None


Event = Estimate | Utterance | Summary | Status
TYPES: tuple[str, ...] = tuple(kind.type for kind in get_args(Event))


def checked_types(types: Iterable[str]) -> set[str]:
    """Return these names, or raise `ValueError` for one that is no type of event."""
    chosen = {types} if isinstance(types, str) else set(types)
    if unknown := chosen - set(TYPES):
        raise ValueError(f"'{min(unknown)}' is not a type of event: {', '.join(TYPES)}")
    return chosen


def schema() -> dict[str, Any]:
    """Return the JSON Schema of an event."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | msgspec.json.schema(Event)


def as_text(name: str) -> str:
    """A file's name may hold bytes that are not text, which JSON cannot carry."""
    return name.encode(errors="backslashreplace").decode()
