"""Nonlinear attributes that need no correlation integral: MI delay, Lyapunov and Hurst.

`standard` is a window with mean 0 and variance 1, followed by a vector of spare samples.
"""

import math

import numpy as np

from emostream.arrays import Doubles, Floats
from emostream.compiled import part
from emostream.features.correlation import LEVELS_PER_SIGMA, MIDDLE_LEVEL, Bytes
from emostream.features.lanes import FLOATS, fill, least, load, total, where

MAX_MI_DELAY = 16
_MI_BINS = 8
_LANE_NUMBERS = np.arange(FLOATS, dtype=np.float32)
# Half a standard deviation a bin; the outer two also take everything beyond them.
_BIN_OF_LEVEL = np.clip(
    (np.arange(256) - MIDDLE_LEVEL) // (LEVELS_PER_SIGMA // 2) + _MI_BINS // 2, 0, _MI_BINS - 1
).astype(np.uint8)
_NOISE_FLOOR = 1e-3
_SMALLEST_SEGMENT = 16


def entropy_terms(length: int) -> Doubles:
    """Return n ln n for every count up to `length`."""
    counts = np.arange(length + 1.0)
    return np.asarray(counts * np.log(np.maximum(counts, 1)))


@part
def mutual_information_delay(levels: Bytes, length: int, terms: Doubles) -> int:
    """Return the lag, at most 16, of the first minimum of the average mutual information."""
    bins = np.empty(length, np.uint8)
    for i in range(length):
        bins[i] = _BIN_OF_LEVEL[levels[i]]
    joint = np.empty((_MI_BINS, _MI_BINS), np.uint32)
    previous = np.inf
    for lag in range(1, MAX_MI_DELAY + 1):
        joint[:] = 0
        for i in range(length - lag):
            joint[bins[i], bins[np.uint64(i + lag)]] += 1
        information = terms[length - lag]
        for a in range(_MI_BINS):
            row = column = np.uint64(0)
            cells = 0.0
            for b in range(_MI_BINS):
                cells += terms[joint[a, b]]
                row, column = row + joint[a, b], column + joint[b, a]
            information += cells - terms[row] - terms[column]
        information /= length - lag
        if information >= previous:
            return lag - 1
        previous = information
    return MAX_MI_DELAY


@part
def largest_lyapunov(
    standard: Floats, length: int, delay: int, dimension: int, evolve: int
) -> float:
    """Return Wolf's estimate in nats a sample.

    A neighbour of the trajectory is followed for `evolve` samples, and then replaced by a point
    that is near again and lies in much the same direction.
    """
    starts = length - (dimension - 1) * delay - evolve
    direction = np.zeros(dimension, np.float32)
    growth, elapsed = 0.0, 0
    for here in range(0, starts, evolve):
        other = _neighbour(standard, starts, delay, here, direction)
        if other < 0:
            continue
        before, after = 0.0, _NOISE_FLOOR**2
        for k in range(dimension):
            a, b = here + k * delay, other + k * delay
            direction[k] = standard[b + evolve] - standard[a + evolve]
            before, after = before + (standard[b] - standard[a]) ** 2, after + direction[k] ** 2
        scale = 1 / math.sqrt(after)
        for k in range(dimension):
            direction[k] *= scale
        growth, elapsed = growth + math.log(after / before) / 2, elapsed + evolve
    return growth / elapsed if elapsed else 0.0


@part
def _neighbour(standard: Floats, starts: int, delay: int, here: int, direction: Floats) -> int:
    """Return the point that minimises distance² × (1 + 8 sin² of its angle to `direction`), or -1.

    Points within one embedding window of `here` are its own past and future, not neighbours.
    """
    best_cost, best = fill(np.inf), fill(-1.0)
    own_window = float(len(direction) * delay) ** 2
    index = load(_LANE_NUMBERS, 0)
    for first in range(0, starts, FLOATS):
        squared = along = fill(0.0)
        for k in range(len(direction)):
            gap = load(standard, first + k * delay) - standard[np.uint64(here + k * delay)]
            squared, along = squared + gap * gap, along + gap * direction[k]
        cost = where(squared > _NOISE_FLOOR**2, 9 * squared - 8 * along * along, fill(np.inf))
        cost = where((index - here) * (index - here) > own_window, cost, fill(np.inf))
        cost = where(index < starts, cost, fill(np.inf))
        best = where(cost < best_cost, index, best)
        best_cost = where(cost < best_cost, cost, best_cost)
        index += FLOATS
    return int(least(where(best_cost > least(best_cost), fill(np.inf), best)))


def expected_ranges(length: int) -> Doubles:
    """Return white noise's R/S (Anis and Lloyd, 1976) for segments of 16, 32, ... samples."""
    sizes = [_SMALLEST_SEGMENT << k for k in range((length // _SMALLEST_SEGMENT).bit_length())]
    return np.array(
        [
            math.exp(math.lgamma((n - 1) / 2) - math.lgamma(n / 2))
            * np.sqrt((n - np.arange(1, n)) / np.arange(1, n) / np.pi).sum()
            for n in sizes
        ]
    )


@part
def hurst_exponent(standard: Floats, length: int, expected: Doubles) -> float:
    """Return 1/2 plus the slope of ln(R/S) over ln(size), once white noise's R/S is divided out."""
    walk = np.empty(length + 1, np.float32)
    walk[0] = position = np.float32(0)
    for i in range(length):
        position += standard[i]
        walk[i + 1] = position
    slope = scatter = 0.0
    for scale in range(len(expected)):
        size = _SMALLEST_SEGMENT << scale
        rescaled, segments = 0.0, 0
        for start in range(0, length - size + 1, size):
            mean = (walk[start + size] - walk[start]) / np.float32(size)
            trend = (load(_LANE_NUMBERS, 0) + 1) * mean + walk[start]
            low = high = squares = fill(0.0)
            for i in range(start, start + size, FLOATS):
                deviation, centred = load(walk, i + 1) - trend, load(standard, i) - mean
                low = where(deviation < low, deviation, low)
                high = where(deviation > high, deviation, high)
                squares, trend = squares + centred * centred, trend + mean * FLOATS
            variance = total(squares) / size
            if variance > _NOISE_FLOOR**2:
                rescaled += (-least(0 - high) - least(low)) / math.sqrt(variance)
                segments += 1
        offset = scale - (len(expected) - 1) / 2
        slope += offset * (math.log2(rescaled / segments / expected[scale]) if rescaled else 0.0)
        scatter += offset * offset
    return 0.5 + slope / scatter
