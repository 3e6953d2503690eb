"""A recording's utterances, added up in constant memory."""

from typing import Any

import numpy as np

from emostream.recognition.events import VERSION, Peak, Summary, Utterance
from emostream.recognition.reading import Reader

_PEAKS = 5
_UNREMARKABLE = ("neutral", "calm")


class Tally:
    """Give it each utterance once, in its final form."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._weighted = dict.fromkeys(reader.labels, 0.0)
        self._seconds = dict.fromkeys(reader.labels, 0.0)
        self._peaks: list[Peak] = []

    def add(self, utterance: Utterance) -> None:
        """Count an utterance by its length."""
        seconds = utterance.end - utterance.start
        self._seconds[utterance.emotion] += seconds
        for label, probability in utterance.probabilities.items():
            self._weighted[label] += seconds * probability
        if utterance.emotion not in _UNREMARKABLE:
            fields = (getattr(utterance, name) for name in Peak.__struct_fields__)
            self._peaks = sorted([*self._peaks, Peak(*fields)], key=lambda p: -p.confidence)[
                :_PEAKS
            ]

    def summary(self, stream: str, seq: int, duration: float) -> Summary:
        """Return the summary of what has been added."""
        speech_seconds = round(sum(self._seconds.values()), 6)
        logits = np.log(np.array([list(self._weighted.values())], np.float32) + np.float32(1e-12))
        reading = self._reader.read(logits)[0]._asdict()
        said: dict[str, Any] = reading if speech_seconds else dict.fromkeys(reading)
        return Summary(
            VERSION,
            stream,
            seq,
            source=stream,
            duration=duration,
            speech_seconds=speech_seconds,
            seconds={label: round(value, 6) for label, value in self._seconds.items()},
            peaks=tuple(self._peaks),
            **said,
        )
