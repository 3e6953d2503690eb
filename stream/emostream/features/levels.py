"""Running level statistics that make a network deaf to the gain."""

import math

import numpy as np

from emostream.arrays import Floats
from emostream.compiled import inlined, kernel
from emostream.features.lanes import FLOATS, Lanes, fill, least, load, store, where
from emostream.features.mfcc import BANDS, COEFFICIENTS
from emostream.features.steps import (
    CEPSTRA,
    FINE_SPECTRUM,
    PHASE_LEVEL,
    SPECTRUM,
    STEP_SECONDS,
    WIDTH,
)

PLANES = 3
SIDE_WIDTH = WIDTH - CEPSTRA

_NATS_PER_DB = math.log(10) / 10
_RANGE_NATS = 65 * _NATS_PER_DB
_PEAK_BANDS = 48  # Up to 3.9 kHz, so that a telephone line leaves the peak where it was.
_SMOOTHING_REACH = 3
_SCALE = 0.25
# The state: each band's mean, each cepstrum's mean, the peak, and the halves and steps seen.
_CEPSTRA_MEANS = BANDS
_PEAK = _CEPSTRA_MEANS + COEFFICIENTS
_HALVES, _STEPS = _PEAK + 1, _PEAK + 2


class Levels:
    """Normalises rows by what came before them.

    The means forget with the time constant `memory_seconds`, and the peak falls by
    `peak_db_per_second`. The defaults forget nothing.
    """

    def __init__(self, memory_seconds: float = math.inf, peak_db_per_second: float = 0) -> None:
        self._least_weight = STEP_SECONDS / 2 / memory_seconds
        self._fall_nats = peak_db_per_second * _NATS_PER_DB * STEP_SECONDS / 2
        self._state = np.zeros(_STEPS + 1, np.float32)
        self._state[_PEAK] = -np.inf

    def push(self, rows: Floats) -> tuple[Floats, Floats]:
        """Return planes (1, 3, 2 × steps, 64) and side features (1, steps, SIDE_WIDTH).

        The planes are the spectrum relative to its peak, the spectrum minus each band's mean, and
        the fine spectrum minus its own smoothing over 7 bands. All stop 65 dB below the peak.
        """
        return _normalise(rows, self._state, self._least_weight, self._fall_nats)


@inlined
def _at_least(value: Lanes, floor: float) -> Lanes:
    return where(value > floor, value, fill(floor))


@kernel
def _normalise(
    rows: Floats, state: Floats, least_weight: float, fall_nats: float
) -> tuple[Floats, Floats]:
    halves = 2 * len(rows)
    planes = np.empty((1, PLANES, halves, BANDS), np.float32)
    side = np.empty((1, len(rows), SIDE_WIDTH), np.float32)
    fine = np.empty(BANDS + 2 * _SMOOTHING_REACH, np.float32)
    for step in range(len(rows)):
        for half in range(2):
            at, out = step * WIDTH + half * BANDS, (2 * step + half) * BANDS
            top = fill(state[_PEAK] - fall_nats)
            for band in range(0, _PEAK_BANDS, FLOATS):
                energy = load(rows, at + SPECTRUM + band)
                top = where(energy > top, energy, top)
            state[_PEAK] = peak = -least(0 - top)
            floor = peak - _RANGE_NATS
            state[_HALVES] += 1
            weight = max(1 / state[_HALVES], least_weight)
            for band in range(0, BANDS, FLOATS):
                energy = _at_least(load(rows, at + SPECTRUM + band), floor)
                mean = load(state, band) + (energy - load(state, band)) * weight
                mean = _at_least(mean, floor)
                store(state, band, mean)
                store(planes, out + band, (energy - peak) * _SCALE + 1.5)
                store(planes, out + halves * BANDS + band, (energy - mean) * _SCALE)
                energy = _at_least(load(rows, at + FINE_SPECTRUM + band), floor)
                store(fine, _SMOOTHING_REACH + band, energy)
            for edge in range(_SMOOTHING_REACH):
                fine[edge], fine[-1 - edge] = fine[_SMOOTHING_REACH], fine[-1 - _SMOOTHING_REACH]
            for band in range(0, BANDS, FLOATS):
                smooth = fill(0.0)
                for offset in range(2 * _SMOOTHING_REACH + 1):
                    smooth += load(fine, band + offset) * (1 / (2 * _SMOOTHING_REACH + 1))
                ripple = load(fine, band + _SMOOTHING_REACH) - smooth
                store(planes, out + 2 * halves * BANDS + band, ripple * (2 * _SCALE))

        for column in range(SIDE_WIDTH):
            side[0, step, column] = rows[step, CEPSTRA + column]
        side[0, step, PHASE_LEVEL - CEPSTRA] = max(rows[step, PHASE_LEVEL] - peak, -_RANGE_NATS)
        # The first row is left out: its cepstra lag, and at the start of the audio there are none.
        weight = max(1 / max(state[_STEPS], 1), 2 * least_weight)
        state[_STEPS] += 1
        for c in range(COEFFICIENTS):
            state[_CEPSTRA_MEANS + c] += (side[0, step, c] - state[_CEPSTRA_MEANS + c]) * weight
            side[0, step, c] -= state[_CEPSTRA_MEANS + c]
    return planes, side
