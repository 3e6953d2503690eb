"""What a live source of audio offers."""

import threading
from collections.abc import Callable, Generator
from typing import Literal, NamedTuple, Protocol

from emostream.audio.ring import Block


class Notice(NamedTuple):
    """Something that happened to the source."""

    status: Literal["device_lost", "device_back", "damaged", "paused", "resumed"]
    detail: str


class LiveSource(Protocol):
    """A microphone, or a recording played in real time."""

    name: str
    sample_rate: int
    channels: int

    def capture(
        self, stop: threading.Event, wanted_samples: Callable[[], int]
    ) -> Generator[Block | Notice | None]:
        """Yield what arrives until `stop` is set or the audio ends, and None while nothing does.

        `wanted_samples` says how much audio is worth waking up for.
        """
