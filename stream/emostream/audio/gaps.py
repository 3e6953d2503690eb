"""Measuring audio that a device never delivered. PortAudio flags some losses, and counts none."""

import math

_CONFIRM_SECONDS = 0.4
_SMALLEST_GAP_SECONDS = 0.06
_DRIFT = 0.002
"""How much slower than the computer's clock a device's may run."""


class GapMeter:
    """Compares the samples delivered with the time that has passed.

    Late blocks come in a burst and catch up. Only a lag that every block keeps for 0.4 s is a loss.
    """

    def __init__(self, sample_rate: int) -> None:
        self._rate = sample_rate
        self._delivered = 0
        self._usual_lag = self._least_excess = math.inf
        self._late_since: float | None = None
        self._interrupted = False

    def interrupt(self) -> None:
        """Note that the device was closed, so that the next block's lag is surely a loss."""
        self._interrupted = True

    def measure(self, count: int, arrived: float) -> int:
        """Take a block's length and arrival time, and return the samples newly known as lost."""
        self._delivered += count
        lag = arrived - self._delivered / self._rate
        self._usual_lag = min(lag, self._usual_lag + _DRIFT * count / self._rate)
        excess, interrupted, self._interrupted = lag - self._usual_lag, self._interrupted, False
        if excess < _SMALLEST_GAP_SECONDS:
            self._late_since = None
            return 0
        if self._late_since is None:
            self._late_since, self._least_excess = arrived, excess
        self._least_excess = min(self._least_excess, excess)
        if arrived - self._late_since < _CONFIRM_SECONDS and not interrupted:
            return 0
        lost = round(self._least_excess * self._rate)
        self._delivered, self._late_since = self._delivered + lost, None
        return lost
