"""Triangular mel filter banks."""

import numpy as np

from emostream.arrays import RATE, Doubles


def mel_edges_hz(bands: int, low_hz: float, high_hz: float) -> Doubles:
    """Return `bands + 2` frequencies evenly spaced on mel(f) = 2595 lg(1 + f/700)."""
    edges: Doubles = np.geomspace(700 + low_hz, 700 + high_hz, bands + 2) - 700
    return edges


def triangles(edges_hz: Doubles, fft_samples: int) -> Doubles:
    """Return (bands, bins) weights; band b rises from edge b to 1 at b + 1 and falls to b + 2."""
    bins_hz = np.fft.rfftfreq(fft_samples, 1 / RATE)
    return np.stack(
        [np.interp(bins_hz, edges_hz[b : b + 3], [0, 1, 0]) for b in range(len(edges_hz) - 2)]
    )
