"""The geometry of a trajectory in two or three dimensions."""

import numpy as np

from emostream.arrays import Floats
from emostream.compiled import inlined, part
from emostream.features.lanes import FLOATS, Lanes, fill, load, sqrt, total, where

Points = tuple[Lanes, Lanes, Lanes]

_LANE_NUMBERS = np.arange(FLOATS, dtype=np.float32)


@inlined
def _points(series: Floats, i: int, delay: int, dimension: int) -> Points:
    z = load(series, i + 2 * delay) if dimension > 2 else fill(0.0)
    return load(series, i), load(series, i + delay), z


@inlined
def _between(a: Points, b: Points) -> Points:
    return b[0] - a[0], b[1] - a[1], b[2] - a[2]


@inlined
def _dot(a: Points, b: Points) -> Lanes:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def _positive(value: Lanes) -> Lanes:
    return where(value > 0, value, fill(0.0))


@inlined
def _arccos(x: Lanes) -> Lanes:
    """Abramowitz and Stegun's 4.4.45, good to 7e-5 radians."""
    a = where(x < 0, 0 - x, x)
    angle = sqrt(_positive(1 - a)) * (1.5707288 + a * (-0.2121144 + a * (0.074261 - a * 0.0187293)))
    return where(x < 0, np.pi - angle, angle)


@part
def contours(
    series: Floats, length: int, delay: int, dimension: int
) -> tuple[float, float, float, float, float]:
    """Return the five contours of a centred series that is followed by two spare vectors.

    They are the mean distance to the centre, step length, angle between successive steps and
    distance to the line x = y = z, and the total length.
    """
    dimension = min(dimension, 3)
    count = length - (dimension - 1) * delay
    radius = path = turning = off_line = zero = fill(0.0)
    for i in range(0, count, FLOATS):
        index = load(_LANE_NUMBERS, 0) + i
        point = _points(series, i, delay, dimension)
        following = _points(series, i + 1, delay, dimension)
        step = _between(point, following)
        next_step = _between(following, _points(series, i + 2, delay, dimension))
        squared, along = _dot(point, point), point[0] + point[1] + point[2]
        lengths = sqrt(_dot(step, step) * _dot(next_step, next_step))
        angle = where(lengths > 0, _arccos(_dot(step, next_step) / lengths), zero)
        distance = sqrt(_positive(squared - along * along * (1 / dimension)))
        radius += where(index < count, sqrt(squared), zero)
        off_line += where(index < count, distance, zero)
        path += where(index < count - 1, sqrt(_dot(step, step)), zero)
        turning += where(index < count - 2, angle, zero)
    return (
        total(radius) / count,
        total(path) / (count - 1),
        total(turning) / (count - 2),
        total(off_line) / count,
        total(path) * 1.0,
    )
