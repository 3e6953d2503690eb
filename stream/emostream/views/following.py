"""What a display remembers of live streams. It stays the same size however long they run."""

import time
from collections import deque

from emostream.recognition.events import Estimate, Event, Status, Utterance
from emostream.views.text import ROUTINE, printable

HISTORY_SECONDS = 60
_POINT_SECONDS = 0.2
_UTTERANCES = 9
_HINT_SECONDS = 6
_QUIET_DB = -55
_DEAD_DB = -80


class Followed:
    """One stream. Shares glide and the level falls slowly, so that the eye can follow them."""

    def __init__(self, name: str) -> None:
        self.name, self.ended, self.heard_at = name, False, time.monotonic()
        self.estimate: Estimate | None = None
        self.shares: dict[str, float] = {}
        self.level_db = self._peak_db = -120.0
        self.history: deque[Estimate] = deque(maxlen=round(HISTORY_SECONDS / _POINT_SECONDS))
        self.utterances: dict[int, Utterance] = {}
        self._trouble: Status | None = None

    def update(self, event: Event) -> None:
        """Take the stream's next event."""
        self.heard_at = time.monotonic()
        if isinstance(event, Estimate):
            self._follow(event)
        elif isinstance(event, Utterance):
            self.shares = self.shares or dict.fromkeys(event.probabilities, 0.0)
            self.utterances[event.id] = event
            self.utterances = dict(sorted(self.utterances.items())[-_UTTERANCES:])
        elif isinstance(event, Status):
            self.ended = event.status == "end"
            if event.status not in ROUTINE:
                self._trouble = None if event.status == "resumed" else event

    def _follow(self, estimate: Estimate) -> None:
        now = estimate.probabilities or dict.fromkeys(self.shares, 0.0)
        self.shares = {k: 0.8 * self.shares.get(k, 0) + 0.2 * share for k, share in now.items()}
        self.level_db = max(estimate.level_db, self.level_db - 1)
        self._peak_db = max(estimate.level_db, self._peak_db - 0.1)
        if not self.history or not 0 <= estimate.t - self.history[-1].t < _POINT_SECONDS - 1e-6:
            self.history.append(estimate)
        self.estimate = estimate

    def state(self) -> str:
        """Return the steady emotion, or why there is none."""
        if self.estimate is None:
            return "waiting for audio"
        return printable(
            self.estimate.stable_emotion or ("unsure" if self.estimate.speech else "no speech")
        )

    def hint(self) -> str:
        """Return what is wrong with the input, if anything."""
        t, trouble = self.estimate.t if self.estimate else 0, self._trouble
        if trouble:
            dead = trouble.status == "no_signal" and self.level_db < _DEAD_DB
            if dead or trouble.status == "paused" or t - trouble.t < _HINT_SECONDS:
                return printable(trouble.detail)
        if self.estimate and self.estimate.speech and self._peak_db < _QUIET_DB:
            return "the voice is very quiet: turn the input up, or move closer"
        return ""


class Board:
    """Streams by name. When it is full, the one that has been silent for longest makes room."""

    def __init__(self, most: int) -> None:
        self.streams: dict[str, Followed] = {}
        self.notice = ""
        """What is wrong with the publisher, if anything."""
        self._most = most

    def update(self, event: Event) -> None:
        """Take any event."""
        status = event.status if isinstance(event, Status) else None
        self.notice = (
            event.detail if isinstance(event, Status) and status == "publisher_lost" else ""
        )
        if not event.stream:
            return
        if event.stream not in self.streams and len(self.streams) >= self._most:
            oldest = min(self.streams.values(), key=lambda s: (not s.ended, s.heard_at))
            if not oldest.ended and time.monotonic() - oldest.heard_at < _HINT_SECONDS:
                return
            del self.streams[oldest.name]
        if event.stream not in self.streams or status in ("start", "publisher_restarted"):
            self.streams[event.stream] = Followed(event.stream)
        self.streams[event.stream].update(event)
