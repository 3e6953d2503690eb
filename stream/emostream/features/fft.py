"""Several FFTs at once, one in each lane.

The order search needs some twenty short transforms a frame. With a frame in each lane they need no
shuffles and stay in the first-level cache, which a library call per transform cannot offer.

A buffer holds each complex element as a vector of real parts, then one of imaginary parts.
"""

import numpy as np

from emostream.arrays import Floats
from emostream.compiled import inlined, part
from emostream.features.lanes import FLOATS, Lanes, fill, load, store

Complex = tuple[Lanes, Lanes]

MAX_SIZE = 1024
_TWIDDLES = np.exp(-2j * np.pi * np.arange(MAX_SIZE) / MAX_SIZE).astype(np.complex64)
_REVERSED = np.array([int(f"{k:010b}"[::-1], 2) for k in range(MAX_SIZE)], np.int32)


@inlined
def new_buffer(size: int) -> Floats:
    """Return room for `size` complex elements, all zero."""
    return np.zeros(size * 2 * FLOATS, np.float32)


@inlined
def get(buffer: Floats, k: int) -> Complex:
    """Read element k."""
    return load(buffer, 2 * FLOATS * k), load(buffer, 2 * FLOATS * k + FLOATS)


@inlined
def put(buffer: Floats, k: int, value: Complex) -> None:
    """Write element k."""
    store(buffer, 2 * FLOATS * k, value[0])
    store(buffer, 2 * FLOATS * k + FLOATS, value[1])


@inlined
def get_bin(buffer: Floats, size: int, k: int) -> Complex:
    """Read frequency bin k of a transformed buffer."""
    return get(buffer, _REVERSED[np.uint32(k)] * size >> 10)


@inlined
def times(a: Complex, b: Complex) -> Complex:
    """Multiply complex lanes."""
    return a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]


@inlined
def power(a: Complex) -> Lanes:
    """Return the squared magnitude."""
    return a[0] * a[0] + a[1] * a[1]


@inlined
def _butterfly(a: Complex, b: Complex) -> tuple[Complex, Complex]:
    return (a[0] + b[0], a[1] + b[1]), (a[0] - b[0], a[1] - b[1])


@inlined
def _twiddle(k: int) -> Complex:
    value = _TWIDDLES[np.uint32(k)]
    return fill(value.real), fill(value.imag)


@part
def transform(buffer: Floats, size: int) -> None:
    """Replace `size` elements, a power of two, by their DFT in the order that `get_bin` reads."""
    span = size
    while span >= 4:
        quarter, stride = span // 4, MAX_SIZE // span
        for j in range(quarter):
            w1, w2, w3 = _twiddle(j * stride), _twiddle(2 * j * stride), _twiddle(3 * j * stride)
            k = j
            while k < size:
                even, odd = _butterfly(get(buffer, k), get(buffer, k + 2 * quarter))
                sum_, rest = _butterfly(get(buffer, k + quarter), get(buffer, k + 3 * quarter))
                y0, y2 = _butterfly(even, sum_)
                y1 = odd[0] + rest[1], odd[1] - rest[0]
                y3 = odd[0] - rest[1], odd[1] + rest[0]
                if j:
                    y1, y2, y3 = times(y1, w1), times(y2, w2), times(y3, w3)
                put(buffer, k, y0)
                put(buffer, k + quarter, y2)
                put(buffer, k + 2 * quarter, y1)
                put(buffer, k + 3 * quarter, y3)
                k += span
        span = quarter
    if span == 2:
        for k in range(0, size, 2):
            y0, y1 = _butterfly(get(buffer, k), get(buffer, k + 1))
            put(buffer, k, y0)
            put(buffer, k + 1, y1)
