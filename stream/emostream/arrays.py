"""Array types and the clock that all analysis shares."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

RATE = 16_000
"""Samples a second in every analysis."""

HOP_SAMPLES = 160
"""Samples between feature frames: 10 ms."""
