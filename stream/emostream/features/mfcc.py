"""MFCC from the FrFT, with online deltas."""

import numpy as np

from emostream.arrays import HOP_SAMPLES, RATE, Floats, Ints
from emostream.compiled import kernel
from emostream.features import frft
from emostream.features.framing import Framer, PreEmphasis
from emostream.features.lanes import FLOATS, fill, load, total
from emostream.features.mel import mel_edges_hz, triangles

BANDS = 64
LOW_HZ = 40
COEFFICIENTS = 13
POWER_FLOOR = 1e-14
DELTA_FRAMES = 2
LOOK_AHEAD_FRAMES = 2 * DELTA_FRAMES


def mel_bank(fft_samples: int) -> Floats:
    """Return the (bands, bins) weights."""
    return triangles(mel_edges_hz(BANDS, LOW_HZ, RATE / 2), fft_samples).astype(np.float32)


def log_power(power: Floats) -> Floats:
    """Take the natural logarithm in place, with a floor for digital silence."""
    return np.log(np.maximum(power, POWER_FLOOR, out=power), out=power)


_BANK = mel_bank(frft.FFT_SAMPLES)
_DCT = np.cos(np.outer(np.arange(COEFFICIENTS), np.arange(BANDS) + 0.5) * np.pi / BANDS)
_DCT = (_DCT / np.linalg.norm(_DCT, axis=1, keepdims=True)).astype(np.float32)


def log_mel(signal: Floats, starts: Ints, orders: Floats, window: Floats = frft.WINDOW) -> Floats:
    """Return (frames, 64): the log mel energies of each frame's FrFT at its order."""
    return log_power(frft.band_powers(signal, starts, orders, window, _BANK))


@kernel
def cepstra(energies: Floats) -> Floats:
    """Return (frames, 13): the orthonormal DCT-II. A matrix product would vary with the rows."""
    out = np.empty((len(energies), COEFFICIENTS), np.float32)
    for i in range(len(energies)):
        for c in range(COEFFICIENTS):
            sums = fill(0.0)
            for band in range(0, BANDS, FLOATS):
                sums += load(energies, i * BANDS + band) * load(_DCT, c * BANDS + band)
            out[i, c] = total(sums)
    return out


class Deltas:
    """Appends deltas and delta-deltas with K = 2, four frames late. The ends repeat outwards."""

    def __init__(self) -> None:
        self._held = np.empty((0, COEFFICIENTS), np.float32)
        self._done = 0  # Rows at the start of `_held` that have been returned already.

    def push(self, coefficients: Floats) -> Floats:
        """Return (frames, 39) for the frames whose look-ahead has now arrived."""
        rows = np.concatenate((self._held, coefficients))
        ready = max(len(rows) - LOOK_AHEAD_FRAMES, self._done)
        out = with_deltas(rows, self._done, ready)
        self._done = min(ready, LOOK_AHEAD_FRAMES)
        self._held = rows[ready - self._done :].copy()
        return out

    def flush(self) -> Floats:
        """Return the last four frames."""
        return with_deltas(self._held, self._done, len(self._held))


@kernel
def with_deltas(rows: Floats, first: int, end: int) -> Floats:
    """d[t] = Σ k (c[t + k] - c[t - k]) / (2 Σ k²), and the same again over d."""
    count = len(rows)
    out = np.empty((count, 3 * COEFFICIENTS), np.float32)
    for t in range(count):
        for c in range(COEFFICIENTS):
            out[t, c] = rows[t, c]
    for source in (0, COEFFICIENTS):
        for t in range(count):
            back, further_back = max(t - 1, 0), max(t - 2, 0)
            on, further_on = min(t + 1, count - 1), min(t + 2, count - 1)
            for c in range(source, source + COEFFICIENTS):
                near, far = out[on, c] - out[back, c], out[further_on, c] - out[further_back, c]
                out[t, c + COEFFICIENTS] = (near + far + far) * np.float32(0.1)
    return out[first:end]


class MfccStage:
    """Turns 16 kHz audio into a row every 10 ms: the order, then the 39 coefficients.

    Without `fractional`, every order is 1, which is the plain FFT.
    """

    def __init__(self, lead_samples: int = 0, *, fractional: bool = True) -> None:
        self._emphasis, self._deltas, self._fractional = PreEmphasis(), Deltas(), fractional
        self._framer = Framer(frft.FRAME_SAMPLES, HOP_SAMPLES, lead_samples)
        self._orders = np.empty(0, np.float32)  # Of the frames whose deltas are still to come.

    def push(self, samples: Floats) -> Floats:
        """Return the rows whose look-ahead has now arrived."""
        signal, starts = self._framer.push(self._emphasis.push(samples))
        plain = np.ones(len(starts), np.float32)
        orders = frft.best_orders(signal, starts) if self._fractional else plain
        rows = self._deltas.push(cepstra(log_mel(signal, starts, orders)))
        ready, self._orders = np.split(np.concatenate((self._orders, orders)), [len(rows)])
        return np.column_stack((ready, rows))

    def flush(self) -> Floats:
        """Return the last four rows."""
        return np.column_stack((self._orders, self._deltas.flush()))
