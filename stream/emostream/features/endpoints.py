"""Endpoint detection by energy and zero crossings, after Rabiner and Sambur."""

import numpy as np

from emostream.arrays import RATE, Floats
from emostream.features.framing import Framer
from emostream.features.prosody import FRAME_SAMPLES, HOP_SAMPLES, energy_db, zero_crossings

_FRICATIVE_FRAMES = RATE // 4 // HOP_SAMPLES
_RANGE_DB = 50


def endpoints(samples: Floats) -> tuple[int, int]:
    """Return the first sample of the speech in a recording, and its end.

    Frames above a high level are surely speech. Each end then moves outwards while the level stays
    above a low one, and for up to 250 ms more while crossings exceed the background's, as in an s.
    """
    frames = Framer(FRAME_SAMPLES, HOP_SAMPLES).windows(samples)
    if not len(frames):
        return 0, len(samples)
    levels, crossings = energy_db(frames), zero_crossings(frames)
    background = levels <= np.percentile(levels, 10)
    floor = max(levels[background].max(), levels.max() - _RANGE_DB)
    above = (levels - floor) / max(levels.max() - floor, 1e-3)
    usual = crossings[background].mean() + 3 * crossings[background].std()
    sure = np.flatnonzero(above >= min(0.5, above.max()))

    def reach(at: int, step: int) -> int:
        for holds, most in (above > 0.15, len(frames)), (crossings > usual, _FRICATIVE_FRAMES):
            limit = at + step * most
            while at != limit and 0 <= at + step < len(frames) and holds[at + step]:
                at += step
        return at

    first, last = reach(int(sure[0]), -1), reach(int(sure[-1]), 1)
    return first * HOP_SAMPLES, last * HOP_SAMPLES + FRAME_SAMPLES
