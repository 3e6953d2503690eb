"""A served stream's audio, between its arrival and its recognition."""

from collections import deque
from typing import NamedTuple

from emostream.net.ingest import Header, RefusedError

MAX_BACKLOG_SECONDS = 60
_MAX_PIECES = 20_000
_MAX_GAP_SECONDS = 3600


class Piece(NamedTuple):
    """Audio, the Unix time of its arrival, and how many samples are missing before it."""

    audio: bytes
    arrived: float
    lost_samples: int


class Backlog:
    """Past its limit the oldest audio is shed, and counts as lost."""

    def __init__(self, first: Header) -> None:
        self.header, self.size_bytes = first, 0
        self.frame_bytes, self._seq = first.frame_bytes, first.seq
        self._limit_bytes = MAX_BACKLOG_SECONDS * first.sample_rate * self.frame_bytes
        self._pieces: deque[Piece] = deque()
        self._last_samples = 0

    def add(self, header: Header, audio: bytes, arrived: float) -> None:
        """Queue a message. Those missing before it are taken to be as long as the last one."""
        own = self.header
        if (header.sample_rate, header.channels, header.format) != (
            own.sample_rate,
            own.channels,
            own.format,
        ):
            raise RefusedError(
                "malformed", "a stream keeps its rate, channels and format", own.stream
            )
        if header.seq < self._seq:
            raise RefusedError("malformed", f"seq {header.seq} comes too late", own.stream)
        gap = min((header.seq - self._seq) * self._last_samples, _MAX_GAP_SECONDS * own.sample_rate)
        self._pieces.append(Piece(audio, arrived, gap + header.lost_samples))
        self._seq, self._last_samples = header.seq + 1, len(audio) // self.frame_bytes
        self.size_bytes += len(audio)
        if self.size_bytes > self._limit_bytes or len(self._pieces) > _MAX_PIECES:
            self.shed()

    def shed(self) -> None:
        """Drop all but the newest message, so that the stream is live again."""
        newest = self._pieces.pop()
        lost = (self.size_bytes - len(newest.audio)) // self.frame_bytes
        lost += sum(piece.lost_samples for piece in self._pieces) + newest.lost_samples
        self._pieces, self.size_bytes = deque([newest._replace(lost_samples=lost)]), len(newest[0])

    def __len__(self) -> int:
        return len(self._pieces)

    def take(self, most_samples: int) -> Piece:
        """Return the oldest unbroken audio, with the arrival of its newest part."""
        room, parts = most_samples * self.frame_bytes, list[bytes]()
        _, arrived, lost = self._pieces[0]
        while self._pieces and room and not (parts and self._pieces[0].lost_samples):
            audio, arrived, _ = self._pieces.popleft()
            if len(audio) > room:
                self._pieces.appendleft(Piece(audio[room:], arrived, 0))
            parts.append(audio[:room])
            room -= len(parts[-1])
        joined = b"".join(parts)
        self.size_bytes -= len(joined)
        return Piece(joined, arrived, lost)
