"""What the networks hear: every feature, gathered into one row per 40 ms step."""

import math

import numpy as np

from emostream.arrays import HOP_SAMPLES, RATE, Floats
from emostream.compiled import kernel
from emostream.features import frft, mfcc, phase_space
from emostream.features.framing import PRE_EMPHASIS, Framer, PreEmphasis
from emostream.features.mfcc import BANDS, COEFFICIENTS

FRAMES_PER_STEP = 4
STEP_SAMPLES = FRAMES_PER_STEP * HOP_SAMPLES
STEP_SECONDS = STEP_SAMPLES / RATE

# Where each part of a row starts. A spectrum is two halves of 20 ms, each of 64 log energies.
SPECTRUM = 0  # Of the FrFT frames.
FINE_SPECTRUM = SPECTRUM + 2 * BANDS  # Of a 40 ms window, which resolves the harmonics.
CEPSTRA = FINE_SPECTRUM + 2 * BANDS  # The 39 coefficients, one step late for their look-ahead.
ORDER = CEPSTRA + 3 * COEFFICIENTS  # The mean of p - 1, and of its magnitude.
PHASE = ORDER + 2  # As in the phase-space table, but see `_gather` for the distances.
WIDTH = PHASE + len(phase_space.COLUMNS)

_CENTRE, _ANGLE = map(phase_space.COLUMNS.index, ("centre_distance", "step_angle"))
PHASE_LEVEL = PHASE + _CENTRE

SETTINGS = {
    "revision": 1,
    "rate": RATE,
    "pre_emphasis": PRE_EMPHASIS,
    "frame_samples": frft.FRAME_SAMPLES,
    "step_samples": STEP_SAMPLES,
    "bands": BANDS,
    "phase_window_samples": phase_space.WINDOW_SAMPLES,
}
"""Stored in every model. `revision` changes whenever the same audio would give other rows."""

_FINE_WINDOW = np.hanning(STEP_SAMPLES).astype(np.float32)
_FINE_BANK = mfcc.mel_bank(1024)
_LEAD_SAMPLES = STEP_SAMPLES // 2
_NO_STEPS = np.empty((0, WIDTH), np.float32)


class StepStage:
    """Turns 16 kHz audio into rows. Row s uses nothing after sample 640 (s + 1)."""

    def __init__(self) -> None:
        self._steps = Framer(_LEAD_SAMPLES + STEP_SAMPLES, STEP_SAMPLES, _LEAD_SAMPLES)
        self._emphasis = PreEmphasis()
        self._deltas = mfcc.Deltas()
        self._count = 0

    def push(self, samples: Floats) -> Floats:
        """Return (steps, WIDTH) for the steps that these samples complete."""
        signal, count = self._steps.push(self._emphasis.push(samples))
        if not count:
            return _NO_STEPS
        frames = signal[_LEAD_SAMPLES + HOP_SAMPLES - frft.FRAME_SAMPLES :]
        orders = frft.best_orders(frames, count * FRAMES_PER_STEP)
        spectra = mfcc.log_mel(frames, orders)
        cepstra = self._deltas.push(mfcc.cepstra(spectra))
        plain = np.ones(2 * count, np.float32)
        fine = frft.band_powers(signal, plain, STEP_SAMPLES // 2, _FINE_WINDOW, _FINE_BANK)

        length = phase_space.WINDOW_SAMPLES
        overhang = self._count * STEP_SAMPLES % length
        windows = (overhang + count * STEP_SAMPLES) // length
        phase = phase_space.describe_windows(signal[_LEAD_SAMPLES - overhang :], windows, length)
        self._count += count
        return _gather(spectra, mfcc.log_power(fine), cepstra, orders, phase, overhang)


@kernel
def _gather(
    spectra: Floats, fine: Floats, cepstra: Floats, orders: Floats, phase: Floats, overhang: int
) -> Floats:
    """Average what ends within each step.

    Of the phase-space distances, the one to the centre becomes a log energy, and the others its
    multiples, so that only one number follows the gain.
    """
    rows = np.zeros((len(orders) // FRAMES_PER_STEP, WIDTH), np.float32)
    missing = len(orders) - len(cepstra)
    length = phase_space.WINDOW_SAMPLES
    for step in range(len(rows)):
        row = rows[step]
        for half in range(2):
            frame = FRAMES_PER_STEP * step + 2 * half
            for band in range(BANDS):
                both = spectra[frame, band] + spectra[frame + 1, band]
                row[SPECTRUM + half * BANDS + band] = both * np.float32(0.5)
                row[FINE_SPECTRUM + half * BANDS + band] = fine[2 * step + half, band]
        for frame in range(FRAMES_PER_STEP * step, FRAMES_PER_STEP * (step + 1)):
            row[ORDER] += (orders[frame] - 1) / FRAMES_PER_STEP
            row[ORDER + 1] += abs(orders[frame] - 1) / FRAMES_PER_STEP
            if frame >= missing:
                for c in range(3 * COEFFICIENTS):
                    row[CEPSTRA + c] += cepstra[frame - missing, c] * np.float32(0.25)
        first = (overhang + step * STEP_SAMPLES) // length
        end = (overhang + (step + 1) * STEP_SAMPLES) // length
        for window in range(first, end):
            centre = max(phase[window, _CENTRE], math.sqrt(mfcc.POWER_FLOOR))
            for column in range(phase.shape[1]):
                value = float(phase[window, column])
                if column == _CENTRE:
                    value = 2 * math.log(centre)
                elif column > _CENTRE and column != _ANGLE:
                    value /= centre
                row[PHASE + column] += value / (end - first)
    return rows
