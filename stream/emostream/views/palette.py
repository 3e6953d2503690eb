"""Okabe and Ito's colours, which stay apart for colour-blind eyes."""

import itertools
from collections.abc import Iterable

COLOURS = {
    "neutral": "#999999",
    "calm": "#56b4e9",
    "happy": "#e69f00",
    "sad": "#0072b2",
    "angry": "#d55e00",
    "fearful": "#cc79a7",
    "disgust": "#009e73",
    "surprised": "#f0e442",
}


def colours(labels: Iterable[str]) -> dict[str, str]:
    """A shipped label keeps its colour, and others take those that are left."""
    own = list(labels)
    left = [colour for label, colour in COLOURS.items() if label not in own]
    spare = itertools.cycle(left[::-1] or COLOURS.values())
    return {label: COLOURS.get(label) or next(spare) for label in own}
