"""Where the speech is in a clean recording, judged by its level with the whole clip in view.

These model-made marks teach the speech detector and cut the clips that the teacher hears.
"""

import numpy as np
from scipy import ndimage, signal

from emostream.arrays import HOP_SAMPLES, RATE, Flags, Floats

_MARGIN_SAMPLES = RATE // 10


def speech_frames(samples: Floats) -> Flags:
    """Mark each 10 ms frame. Pauses of under 200 ms count as speech, and faint clicks do not."""
    band = signal.sosfilt(signal.butter(2, [120, 5000], "band", fs=RATE, output="sos"), samples)
    frames = band[: len(band) // HOP_SAMPLES * HOP_SAMPLES].reshape(-1, HOP_SAMPLES)
    power = ndimage.uniform_filter1d((frames**2).mean(axis=1), 3)
    level_db = 10 * np.log10(np.maximum(power, 1e-12))
    floor_db, peak_db = np.percentile(level_db, [8, 98])
    loud = level_db > max(peak_db - 33, floor_db + 0.25 * min(peak_db - floor_db, 30))
    joined = ndimage.binary_closing(np.pad(loud, 20), np.ones(20))[20:-20]
    marks = np.zeros(len(loud), bool)
    for (run,) in ndimage.find_objects(ndimage.label(joined)[0]):
        strong = level_db[run] > peak_db - min(20, 0.55 * (peak_db - floor_db))
        marks[run] = strong.sum() >= 6
    return marks


def speech_span(samples: Floats) -> tuple[int, int]:
    """Return the samples from 100 ms before the first speech to 100 ms after the last."""
    marked = np.flatnonzero(speech_frames(samples)) * HOP_SAMPLES
    if not len(marked):
        return 0, len(samples)
    end = int(marked[-1]) + HOP_SAMPLES + _MARGIN_SAMPLES
    return max(int(marked[0]) - _MARGIN_SAMPLES, 0), min(end, len(samples))
