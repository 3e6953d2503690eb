"""Sub-band sinusoids: each band of a frame as a sum of L cosines.

The paper takes each band back to the time domain and models it there. A band signal's DFT is that
band of the frame's DFT, so its sinusoids are the peaks there, and need no further transform.
"""

import itertools
import math
from typing import NamedTuple

import msgspec
import numpy as np

from emostream.arrays import HOP_SAMPLES, RATE, Floats, Ints
from emostream.compiled import kernel
from emostream.features.framing import PRE_EMPHASIS, Framer, PreEmphasis
from emostream.features.frft import FRAME_SAMPLES, WINDOW

FFT_SAMPLES = 1024
BIN_HZ = RATE / FFT_SAMPLES
MAX_SINUSOIDS = 32


class Subbands(msgspec.Struct, frozen=True):
    """The method's settings. A trained model has its own; these are eight even bands."""

    pre_emphasis: float = PRE_EMPHASIS
    edges_hz: tuple[float, ...] = tuple(map(float, range(0, RATE // 2 + 1, 1000)))
    sinusoids: int = 4

    def __post_init__(self) -> None:
        rising = all(0 <= a < b <= RATE / 2 for a, b in itertools.pairwise(self.edges_hz))
        if not rising or not 2 <= len(self.edges_hz) <= FFT_SAMPLES // 2:
            raise ValueError(f"band edges must rise, within 0 to {RATE // 2} Hz")
        if not 1 <= self.sinusoids <= MAX_SINUSOIDS or not 0 <= self.pre_emphasis <= 1:
            raise ValueError(f"give 1 to {MAX_SINUSOIDS} sinusoids, and a pre-emphasis of 0 to 1")

    def edge_bins(self) -> Ints:
        """Return the first bin of each band, and the end of the last."""
        bins = np.ceil(np.array(self.edges_hz) / BIN_HZ).astype(np.int64)
        return np.asarray(bins + (bins == FFT_SAMPLES // 2))

    def columns(self) -> tuple[str, ...]:
        """Name the m × L amplitudes."""
        places = itertools.product(range(len(self.edges_hz) - 1), range(self.sinusoids))
        return tuple(f"band_{band}_amplitude_{rank}" for band, rank in places)


class Sinusoids(NamedTuple):
    """Each (frames, m, L), strongest first; zeros where a band has fewer peaks."""

    amplitudes: Floats
    frequencies_hz: Floats
    phases: Floats
    """At the centre of the frame."""


def spectra(frames: Floats) -> np.ndarray:
    """Return the DFT of each Hamming-windowed row of 20 ms."""
    return np.fft.rfft(frames * WINDOW, FFT_SAMPLES)


def band_signals(transformed: np.ndarray, settings: Subbands) -> Floats:
    """Return (frames, m, 320): each band in the time domain. They add up to the windowed frame."""
    bins, edges = np.arange(transformed.shape[1]), settings.edge_bins()
    masks = (edges[:-1, None] <= bins) & (bins < edges[1:, None])
    return np.fft.irfft(transformed[:, None] * masks)[..., :FRAME_SAMPLES].astype(np.float32)


def sinusoids(transformed: np.ndarray, settings: Subbands) -> Sinusoids:
    """Return each band's model."""
    amplitudes, places = _peaks(np.abs(transformed), settings.edge_bins(), settings.sinusoids)
    bins = np.rint(places).astype(np.int64)
    centred = transformed[np.arange(len(bins))[:, None, None], bins] * np.exp(
        1j * np.pi * bins * (FRAME_SAMPLES - 1) / FFT_SAMPLES
    )
    return Sinusoids(amplitudes, places * np.float32(BIN_HZ), np.angle(centred).astype(np.float32))


class SubbandStage:
    """Turns 16 kHz audio into the m × L amplitudes of a frame every 10 ms."""

    def __init__(self, settings: Subbands) -> None:
        self._edges, self._count = settings.edge_bins(), settings.sinusoids
        self._emphasis = PreEmphasis(settings.pre_emphasis)
        self._framer = Framer(FRAME_SAMPLES, HOP_SAMPLES)

    def magnitudes(self, samples: Floats) -> Floats:
        """Push, and return the new frames' magnitude spectra."""
        return np.asarray(np.abs(spectra(self._framer.windows(self._emphasis.push(samples)))))

    def push(self, samples: Floats) -> Floats:
        """Return the rows of the frames that these samples complete."""
        amplitudes, _ = _peaks(self.magnitudes(samples), self._edges, self._count)
        return amplitudes.reshape(-1, (len(self._edges) - 1) * self._count)


_GAIN = 2 / float(WINDOW.sum())


@kernel
def _peaks(magnitudes: Floats, edges: Ints, count: int) -> tuple[Floats, Floats]:
    """Return the amplitude and place of each band's highest peaks, by a parabola through each."""
    heights = np.zeros((len(magnitudes), len(edges) - 1, count), np.float32)
    places = np.zeros_like(heights)
    for i in range(len(magnitudes)):
        row = magnitudes[i]
        for band in range(len(edges) - 1):
            height, place = heights[i, band], places[i, band]
            for k in range(max(edges[band], 1), min(edges[band + 1], len(row) - 1)):
                if (row[k] > height[count - 1]) & (row[k] > row[k - 1]) & (row[k] >= row[k + 1]):
                    rank = count - 1
                    while rank and row[k] > height[rank - 1]:
                        height[rank], place[rank] = height[rank - 1], place[rank - 1]
                        rank -= 1
                    height[rank], place[rank] = row[k], k
            for rank in range(count):
                k = math.floor(place[rank])
                if k:
                    slope = (row[k + 1] - row[k - 1]) / 2
                    offset = slope / ((row[k] - row[k - 1]) + (row[k] - row[k + 1]))
                    height[rank], place[rank] = (row[k] + slope * offset / 2) * _GAIN, k + offset
    return heights, places
