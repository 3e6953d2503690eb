"""How often speech meets the bounds of the order search and of the embedding."""

from pathlib import Path

import numpy as np

import emostream
from emostream.features.attributes import MAX_MI_DELAY
from emostream.features.correlation import MAX_DELAY, MAX_DIMENSION, MIN_DIMENSION

_BOUNDS = {
    "order": (0.95, 1.05),
    "delay": (1, MAX_DELAY),
    "dimension": (MIN_DIMENSION, MAX_DIMENSION),
    "mi_delay": (1, MAX_MI_DELAY),
}


def report(path: Path) -> None:
    """Print the share of the windows at each bound."""
    table = emostream.feature_table(path) | emostream.feature_table(path, "phase-space")
    print("| Column | Bounds | At the lower | At the upper |\n|---|---|---|---|")
    for column, (low, high) in _BOUNDS.items():
        shares = (f"{np.isclose(table[column], bound).mean():.1%}" for bound in (low, high))
        print(f"| `{column}` | {low} to {high} | {' | '.join(shares)} |")
