"""What the networks hear: every feature, gathered into one row per 40 ms step."""

import math
from collections.abc import Sequence

import numpy as np

from emostream.arrays import HOP_SAMPLES, RATE, Floats, Ints
from emostream.compiled import kernel, part
from emostream.features import frft, mfcc, phase_space
from emostream.features.framing import PRE_EMPHASIS, Framer, emphasise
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
_PHASE_SAMPLES = phase_space.WINDOW_SAMPLES
_HELD_FRAMES = 2 * mfcc.LOOK_AHEAD_FRAMES
# A stream's state: its last samples, its last cepstra, and its steps counted 0, 1, 2, 3, 2, 3, ...
_HELD = _LEAD_SAMPLES + 1
_COUNT = _HELD + _HELD_FRAMES * COEFFICIENTS


def fresh_state() -> Floats:
    """Return the state in which a stream begins."""
    return np.zeros(_COUNT + 1, np.float32)


def step_rows(streams: Sequence[tuple[Floats, Floats]]) -> Floats:
    """Return (streams, steps, WIDTH), and update each stream's state.

    A stream is its state and its next 16 kHz audio: the same whole number of steps for all.
    Row s uses nothing after sample 640 (s + 1), and nothing of another stream.
    """
    states = np.array([state for state, _ in streams])
    joined = np.concatenate((states[:, :_HELD], [audio for _, audio in streams]), axis=1)
    states[:, :_HELD] = joined[:, -_HELD:]
    signal = emphasise(joined).ravel()
    frames, halves, windows = _starts(states, joined.shape[1] - _HELD)
    orders = frft.best_orders(signal, frames)
    spectra = mfcc.log_mel(signal, frames, orders)
    plain = np.ones(len(halves), np.float32)
    fine = mfcc.log_power(frft.band_powers(signal, halves, plain, _FINE_WINDOW, _FINE_BANK))
    phase = phase_space.describe_windows(signal, windows)
    rows = _gather(spectra, fine, mfcc.cepstra(spectra), orders, phase, states)
    for (state, _), following in zip(streams, states, strict=True):
        state[:] = following
    return rows


class StepStage:
    """The rows of one stream, whose audio may come in blocks of any length."""

    def __init__(self) -> None:
        self._steps, self._state = Framer(STEP_SAMPLES, STEP_SAMPLES), fresh_state()

    def push(self, samples: Floats) -> Floats:
        """Return (steps, WIDTH) for the steps that these samples complete."""
        rows: Floats = step_rows([(self._state, self._steps.windows(samples).ravel())])[0]
        return rows


@part
def _overhang(state: Floats) -> int:
    """Return how much of the audio so far lies in a phase-space window that is not complete."""
    return int(state[_COUNT]) * STEP_SAMPLES % _PHASE_SAMPLES


@kernel
def _starts(states: Floats, count: int) -> tuple[Ints, Ints, Ints]:
    """Return where the FrFT frames, the fine frames and the phase-space windows begin."""
    frames = np.empty(len(states) * count // HOP_SAMPLES, np.int64)
    halves, windows, found = np.empty(len(frames) // 2, np.int64), np.empty_like(frames), 0
    for stream in range(len(states)):
        audio = stream * (_LEAD_SAMPLES + count) + _LEAD_SAMPLES
        for i in range(count // HOP_SAMPLES):
            frame, end = stream * count // HOP_SAMPLES + i, audio + (i + 1) * HOP_SAMPLES
            frames[frame], halves[frame // 2] = end - frft.FRAME_SAMPLES, end - STEP_SAMPLES
        first = audio - _overhang(states[stream])
        for start in range(first, audio + count - _PHASE_SAMPLES + 1, _PHASE_SAMPLES):
            windows[found], found = start, found + 1
    return frames, halves, windows[:found]


@kernel
def _gather(
    spectra: Floats, fine: Floats, cepstra: Floats, orders: Floats, phase: Floats, states: Floats
) -> Floats:
    """Average what ends within each step."""
    frames = len(orders) // len(states)
    rows = np.zeros((len(states), frames // FRAMES_PER_STEP, WIDTH), np.float32)
    window = 0
    for stream in range(len(states)):
        state, overhang = states[stream], _overhang(states[stream])
        late = _late_cepstra(cepstra[stream * frames : (stream + 1) * frames], state)
        for step in range(rows.shape[1]):
            row, first = rows[stream, step], stream * frames + step * FRAMES_PER_STEP
            for half in range(2):
                for band in range(BANDS):
                    both = spectra[first + 2 * half, band] + spectra[first + 2 * half + 1, band]
                    row[SPECTRUM + half * BANDS + band] = both * np.float32(0.5)
                    row[FINE_SPECTRUM + half * BANDS + band] = fine[first // 2 + half, band]
            for k in range(FRAMES_PER_STEP):
                row[ORDER] += (orders[first + k] - 1) / FRAMES_PER_STEP
                row[ORDER + 1] += abs(orders[first + k] - 1) / FRAMES_PER_STEP
                at = step * FRAMES_PER_STEP + k + len(late) - frames
                if at >= 0:
                    for c in range(3 * COEFFICIENTS):
                        row[CEPSTRA + c] += late[at, c] * np.float32(0.25)
            windows, overhang = divmod(overhang + STEP_SAMPLES, _PHASE_SAMPLES)
            _average_phase(phase[window : window + windows], row)
            window += windows
            state[_COUNT] += -1 if state[_COUNT] == 3 else 1
    return rows


@part
def _late_cepstra(cepstra: Floats, state: Floats) -> Floats:
    """Return the 39 coefficients of the frames whose look-ahead is among these."""
    held = min(int(state[_COUNT]) * FRAMES_PER_STEP, _HELD_FRAMES)
    rows = np.empty((held + len(cepstra), COEFFICIENTS), np.float32)
    flat, known = rows.ravel(), held * COEFFICIENTS
    for i in range(known):
        flat[i] = state[_COUNT - known + i]
    for i, value in enumerate(cepstra.ravel()):
        flat[known + i] = value
    for i in range(1, min(len(flat), _COUNT - _HELD) + 1):
        state[_COUNT - i] = flat[len(flat) - i]
    first, end = held - mfcc.LOOK_AHEAD_FRAMES, len(rows) - mfcc.LOOK_AHEAD_FRAMES
    return mfcc.with_deltas(rows, max(first, 0), max(end, 0))


@part
def _average_phase(windows: Floats, row: Floats) -> None:
    """The distance to the centre becomes a log energy, and the other distances its multiples.

    Thus only one number follows the gain.
    """
    for window in windows:
        centre = max(window[_CENTRE], math.sqrt(mfcc.POWER_FLOOR))
        for column in range(len(window)):
            value = float(window[column])
            if column == _CENTRE:
                value = 2 * math.log(centre)
            elif column > _CENTRE and column != _ANGLE:
                value /= centre
            row[PHASE + column] += value / len(windows)
