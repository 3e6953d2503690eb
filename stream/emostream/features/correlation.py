"""Correlation integrals of a window, and what follows from them: C-C, dimension and K2.

C(m, r, t) is the share of pairs of points, in the embedding of dimension m and delay t, that lie
within r of each other in the maximum norm. Both points of a pair come from the same one of the t
interleaved sub-series.

One table serves every m, r and t. Its byte [d, i] has a flag for each of the four radii, set when
samples i and i + d are that close; two points are close when the bytes of all their coordinates
say so, which is an AND of m bytes in a row of the table.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emostream.arrays import Floats
from emostream.compiled import inlined, part
from emostream.features.lanes import (
    BYTES,
    FLOATS,
    SUMMED_BYTES,
    Lanes,
    fill,
    load,
    load_as_floats,
    store,
    sum_bytes,
    where,
)

Bytes = NDArray[np.uint8]

MAX_DELAY = 12
MIN_DIMENSION, MAX_DIMENSION = 2, 5
RADII = 4
LEVELS_PER_SIGMA = 20
"""Samples are rounded to this many levels per standard deviation, and clipped at ±5."""
CC_RADIUS_LEVELS = LEVELS_PER_SIGMA // 2
"""The smallest of the C-C radii σ/2, σ, 3σ/2 and 2σ."""

MIDDLE_LEVEL = 5 * LEVELS_PER_SIGMA
_FAR_LEVEL = 255
_MARGIN = 2 * BYTES


class Workspace(NamedTuple):
    """Memory that is reused from window to window."""

    levels: Bytes
    table: Bytes
    counts: Bytes  # Close pairs by (m, r, first sample).
    alone: Floats  # Close pairs at m = 1 by (r, sub-series).
    integrals: Floats  # C by (t, m - 1, r). At t = 0, the latest C(1, r)^m.
    curves: Floats  # The C-C method's mean S and spread of S, by t.


@part
def new_workspace(length: int) -> Workspace:
    """Return a workspace for windows of `length` samples, a multiple of 256."""
    return Workspace(
        np.full(length + _MARGIN, _FAR_LEVEL, np.uint8),
        np.zeros((length + 2 * MAX_DELAY, length + _MARGIN), np.uint8),
        np.zeros((MAX_DIMENSION, RADII, length + BYTES), np.uint8),
        np.zeros((RADII, 2 * FLOATS), np.float32),
        np.zeros((MAX_DELAY + 1, MAX_DIMENSION, RADII), np.float32),
        np.zeros((2, MAX_DELAY + 1), np.float32),
    )


@part
def fill_table(standard: Floats, length: int, radius_levels: int, space: Workspace) -> None:
    """Flag the close pairs of a standardised window, for 1 to 4 times `radius_levels`."""
    levels, table = space.levels, space.table
    for i in range(length):
        level = standard[i] * np.float32(LEVELS_PER_SIGMA) + np.float32(MIDDLE_LEVEL + 0.5)
        levels[i] = np.int32(min(max(level, np.float32(0)), np.float32(2 * MIDDLE_LEVEL)))
    width = table.shape[1]
    for i in range(0, length, BYTES):
        here = load(levels, i)
        for lag in range(1, length - i):
            there = load(levels, i + lag)
            distance = where(here > there, here, there) - where(here < there, here, there)
            flags = fill(0)
            for r in range(RADII):
                flags += where(distance > radius_levels * (r + 1), fill(0), fill(1 << 2 * r))
            store(table, lag * width + i, flags)


@inlined
def _tally(sums: tuple[Lanes, Lanes], close: tuple[Lanes, Lanes, Lanes]) -> tuple[Lanes, Lanes]:
    """Flags are two bits apart, so three bytes add up safely; nibbles then hold five such sums."""
    three = close[0] + close[1] + close[2]
    return sums[0] + (three & 0x33), sums[1] + ((three >> 2) & 0x33)


@inlined
def _extend(
    close: tuple[Lanes, Lanes, Lanes], table: Bytes, at: int, rows: int
) -> tuple[Lanes, Lanes, Lanes]:
    """Add a coordinate to the points of three rows of pairs."""
    a, b, c = close
    return a & load(table, at), b & load(table, at + rows), c & load(table, at + 2 * rows)


@inlined
def _bank(counts: Bytes, m: int, i: int, sums: tuple[Lanes, Lanes]) -> None:
    """Move the nibble sums into a byte for each radius."""
    for r, count in enumerate((sums[0] & 15, sums[1] & 15, sums[0] >> 4, sums[1] >> 4)):
        at = (m * RADII + r) * counts.shape[2] + i
        store(counts, at, load(counts, at) + count)


@part
def _count_pairs(table: Bytes, length: int, delay: int, first_lag: int, counts: Bytes) -> None:
    """Count the close pairs at up to 255 lags, `delay` apart, so that a byte holds each count."""
    rows = delay * table.shape[1]
    for i in range(0, length, BYTES):
        lag, end = first_lag, min(length - i, first_lag + 255 * delay)
        while lag < end:
            m1 = m2 = m3 = m4 = m5 = fill(0), fill(0)
            group_end = min(end, lag + 15 * delay)
            while lag < group_end:
                at = lag * table.shape[1] + i
                close = _extend((fill(255), fill(255), fill(255)), table, at, rows)
                m1, close = _tally(m1, close), _extend(close, table, at + delay, rows)
                m2, close = _tally(m2, close), _extend(close, table, at + 2 * delay, rows)
                m3, close = _tally(m3, close), _extend(close, table, at + 3 * delay, rows)
                m4, close = _tally(m4, close), _extend(close, table, at + 4 * delay, rows)
                m5 = _tally(m5, close)
                lag += 3 * delay
            _bank(counts, 0, i, m1)
            _bank(counts, 1, i, m2)
            _bank(counts, 2, i, m3)
            _bank(counts, 3, i, m4)
            _bank(counts, 4, i, m5)


@inlined
def _pairs(points: int, delay: int) -> float:
    """Return how many pairs of `points` consecutive points share a sub-series."""
    short = points // delay
    return delay * short * (short - 1) / 2 + (points - short * delay) * short


@part
def integrate(length: int, delay: int, space: Workspace) -> None:
    """Set `integrals[delay]` for m = 2 to 5, and `alone`, from the table."""
    counts, alone, integrals = space.counts, space.alone, space.integrals
    width = counts.shape[2]
    for r in range(RADII):
        for m in range(MAX_DIMENSION):
            integrals[delay, m, r] = 0
        for lanes in range(0, 2 * FLOATS, FLOATS):
            store(alone, 2 * FLOATS * r + lanes, fill(0.0))
    for first_lag in range(delay, length, 255 * delay):
        for at in range(0, counts.size, BYTES):
            store(counts, at, fill(0))
        _count_pairs(space.table, length, delay, first_lag, counts)
        for r in range(RADII):
            for lanes in range(0, delay, FLOATS):
                sums, i = load(alone, 2 * FLOATS * r + lanes), lanes
                while i < length:
                    sums += load_as_floats(counts, r * width + i)
                    i += delay
                store(alone, 2 * FLOATS * r + lanes, sums)
        for m in range(1, MAX_DIMENSION):
            share = 1 / _pairs(length - m * delay, delay)
            for r in range(RADII):
                close = 0
                for i in range(0, length, SUMMED_BYTES):
                    close += sum_bytes(counts, (m * RADII + r) * width + i)
                integrals[delay, m, r] += close * share


@part
def _cc_statistics(length: int, delay: int, space: Workspace) -> tuple[float, float]:
    """Return S = C(m, r) - C(1, r)^m, averaged over m and r, and its mean spread over r.

    Sub-series differ in length by a sample at most, and weigh by their number of pairs.
    """
    short, all_pairs = length // delay, _pairs(length, delay)
    longer = length - short * delay
    integrals, alone = space.integrals, space.alone
    for m in range(MAX_DIMENSION):
        for r in range(RADII):
            integrals[0, m, r] = 0
    for series in range(delay):
        pairs = short * (short + 1 if series < longer else short - 1) / 2
        weight, per_pair = np.float32(pairs / all_pairs), np.float32(1 / pairs)
        for r in range(RADII):
            single = alone[r, series] * per_pair
            product = weight * single
            for m in range(1, MAX_DIMENSION):
                product *= single
                integrals[0, m, r] += product
    mean = spread = 0.0
    for m in range(1, MAX_DIMENSION):
        low, high = 1.0, -1.0
        for r in range(RADII):
            s = integrals[delay, m, r] - integrals[0, m, r]
            mean, low, high = mean + s, min(low, s), max(high, s)
        spread += high - low
    return mean / (RADII * (MAX_DIMENSION - 1)), spread / (MAX_DIMENSION - 1)


@part
def cc_embedding(length: int, space: Workspace) -> tuple[int, int]:
    """Return the delay and dimension by the C-C method (Kim, Eykholt and Salas, 1999).

    The delay is the first zero of mean S or the first minimum of its spread. The delay window
    minimises spread + |mean S|, and the dimension is window / delay + 1.
    """
    mean, spread = space.curves[0], space.curves[1]
    window = 1
    for t in range(1, MAX_DELAY + 1):
        integrate(length, t, space)
        mean[t], spread[t] = _cc_statistics(length, t, space)
        if spread[t] + abs(mean[t]) < spread[window] + abs(mean[window]):
            window = t
    delay = 1
    while delay < MAX_DELAY and mean[delay] > 0 and spread[delay + 1] < spread[delay]:
        delay += 1
    return delay, min(max(int(window / delay + 1.5), MIN_DIMENSION), MAX_DIMENSION)


@part
def correlation_dimension(integrals: Floats, dimension: int, radius_levels: int) -> float:
    """Return Grassberger and Procaccia's slope of ln C over ln r, between r and 2r."""
    near, far = integrals[dimension - 1, 0], integrals[dimension - 1, 1]
    if near == 0:  # Points so scattered fill the space.
        return float(dimension)
    # Rounded samples within k levels of each other are, on average, within k + 1/2.
    return float(np.log(far / near) / np.log((2 * radius_levels + 0.5) / (radius_levels + 0.5)))


@part
def k2_entropy(integrals: Floats, delay: int, dimension: int) -> float:
    """Return ln(C(m) / C(m + 1)) / delay in nats a sample, at the second radius and m ≤ 4."""
    m = min(dimension, MAX_DIMENSION - 1)
    fewer, more = integrals[m, 1], integrals[m - 1, 1]
    return float(max(np.log(more / fewer), 0.0) / delay) if fewer > 0 else 0.0
