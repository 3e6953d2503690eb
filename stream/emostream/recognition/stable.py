"""An emotion that is steady enough to act on."""

from emostream.recognition.reading import Reading

_ENTER_CONFIDENCE = 0.5
_LEAVE_PROBABILITY = 0.3
# In steps of 40 ms.
_AGREE = 8
_HOLD = 25


class StableEmotion:
    """Follows the estimates once they have agreed for 320 ms, and then holds for at least 1 s."""

    def __init__(self) -> None:
        self._current: str | None = None
        self._candidate: str | None = None
        self._agreed = 0
        self._held = _HOLD

    def step(self, reading: Reading) -> str | None:
        """Take the next estimate of running speech."""
        wanted = self._current
        if reading.confidence >= _ENTER_CONFIDENCE:
            wanted = reading.emotion
        elif wanted is not None and reading.probabilities[wanted] < _LEAVE_PROBABILITY:
            wanted = None
        self._agreed = self._agreed + 1 if wanted == self._candidate else 1
        self._candidate = wanted
        self._held += 1
        if wanted != self._current and self._agreed >= _AGREE and self._held >= _HOLD:
            self._current, self._held = wanted, 0
        return self._current
