"""The fractional Fourier transform of speech frames, at the order that suits each.

Two identities do the work. With α = pπ/2 and n counted from the centre of a frame of N samples:

- |FrFT| at order p is the spectrum of the frame times exp(jπ cot α n²/N), on an axis scaled by
  sin α.
- The ambiguity function along the line for p is the autocorrelation of that same dechirped frame.

A chirp of f Hz/s has c = f N/fs², and so the order p = (2/π) arccot(-c). The kernels take a
signal and the samples at which its frames start, and hold one frame in each lane.
"""

import numpy as np

from emostream.arrays import Floats, Ints
from emostream.compiled import inlined, kernel, part
from emostream.features.fft import get, get_bin, new_buffer, power, put, times, transform
from emostream.features.lanes import FLOATS, Lanes, fill, load, sqrt, store, where

FRAME_SAMPLES = 320
FFT_SAMPLES = 512
WINDOW = np.hamming(FRAME_SAMPLES).astype(np.float32)

ORDER_STEP = 0.002
# In order steps: a coarse grid out from p = 1, then two refinements around its best point.
_COARSE = (0, 5, 10, 15, 20, 25)
_REFINEMENTS = (2, 1)
_MAX_STEPS = 25

# An analytic signal fills half the band, so the search keeps every second sample.
_HALF_FRAME = FRAME_SAMPLES // 2
_HALF_FFT = FFT_SAMPLES // 2


@kernel
def best_orders(signal: Floats, starts: Ints) -> Floats:
    """Return for each 20 ms frame the p in 0.95 to 1.05 that maximises η(p) = Σ |A(τ, cτ)|.

    Ties, as in silence, go to p = 1.
    """
    count = len(starts)
    orders = np.empty(count + FLOATS, np.float32)
    frames, analytic = new_buffer(FFT_SAMPLES), new_buffer(_HALF_FRAME)
    work, powers = new_buffer(_HALF_FFT), new_buffer(_HALF_FFT)
    for first in range(0, count, FLOATS):
        _gather(signal, starts[first:], WINDOW, frames)
        _analytic_signal(frames, work, analytic)
        best, best_integral, centre = fill(0.0), fill(-1.0), fill(0.0)
        for attempt, reach in enumerate(_COARSE + _REFINEMENTS):
            if attempt >= len(_COARSE):
                centre = best
            below, above = _in_range(centre - reach), _in_range(centre + reach)
            low, high = _line_integrals(analytic, below, above, work, powers)
            for steps, integral in ((below, low), (above, high)):
                better = integral > best_integral * (1 + 1e-5)
                best = where(better, steps, best)
                best_integral = where(better, integral, best_integral)
        store(orders, first, 1 + best * ORDER_STEP)
    return orders[:count]


@kernel
def band_powers(
    signal: Floats, starts: Ints, orders: Floats, window: Floats, bank: Floats
) -> Floats:
    """Return (frames, bands): each frame's |FrFT|² at its order, through a (bands, bins) bank."""
    count, (bands, bins) = len(orders), bank.shape
    size = 2 * (bins - 1)
    out = np.empty((count, bands), np.float32)
    frames = new_buffer(size)
    spectrum, lanes = np.empty(bins * FLOATS, np.float32), np.ones(FLOATS, np.float32)
    for first in range(0, count, FLOATS):
        used = min(FLOATS, count - first)
        for lane in range(used):
            lanes[lane] = orders[first + lane]
        cotangent = _cotangent(load(lanes, 0) - 1)
        _gather(signal, starts[first:], window, frames)
        _dechirp(frames, len(window), cotangent * (np.pi / len(window)), frames, size)
        transform(frames, size)
        _fractional_power(frames, size, len(window), cotangent, spectrum)
        low = 0
        for band in range(bands):
            while bank[band, low] == 0:
                low += 1
            energy, k = fill(0.0), low
            while k < bins and bank[band, k] != 0:
                energy += load(spectrum, k * FLOATS) * bank[band, k]
                k += 1
            store(lanes, 0, energy)
            for lane in range(used):
                out[first + lane, band] = lanes[lane]
    return out


@part
def _gather(signal: Floats, starts: Ints, window: Floats, out: Floats) -> None:
    """Put windowed frames in the lanes, padded with zeros."""
    out[:] = 0
    for lane in range(min(FLOATS, len(starts))):
        start = starts[lane]
        for n in range(len(window)):
            out[np.uint64(2 * FLOATS * n + lane)] = signal[np.uint64(start + n)] * window[n]


@part
def _analytic_signal(frames: Floats, work: Floats, out: Floats) -> None:
    """Invert the positive half of the spectrum; swapping the parts makes a DFT its own inverse."""
    transform(frames, FFT_SAMPLES)
    for k in range(_HALF_FFT):
        real, imaginary = get_bin(frames, FFT_SAMPLES, k)
        put(work, k, (imaginary, real))
    transform(work, _HALF_FFT)
    for n in range(_HALF_FRAME):
        imaginary, real = get_bin(work, _HALF_FFT, n)
        put(out, n, (real, imaginary))


@inlined
def _in_range(steps: Lanes) -> Lanes:
    steps = where(steps > _MAX_STEPS, fill(float(_MAX_STEPS)), steps)
    return where(steps < -_MAX_STEPS, fill(float(-_MAX_STEPS)), steps)


@inlined
def _cotangent(offset: Lanes) -> Lanes:
    """Return cot α for p = 1 + offset, by the series of the tangent."""
    x = offset * (-np.pi / 2)
    return x * (1 + x * x * (1 / 3 + x * x * (2 / 15)))


@part
def _dechirp(frames: Floats, length: int, rate: Lanes, out: Floats, size: int) -> None:
    """Multiply by exp(j rate n²), outwards from the centre, and pad with zeros.

    The phase's second difference is constant, so two running products replace the sines.
    """
    turn = 1 - 2 * rate * rate, 2 * rate
    chirp, step = (fill(1.0), fill(0.0)), turn
    for n in range(length // 2, length):
        put(out, n, times(get(frames, n), chirp))
        put(out, length - 1 - n, times(get(frames, length - 1 - n), chirp))
        chirp, step = times(chirp, step), times(step, turn)
    for n in range(length, size):
        put(out, n, (fill(0.0), fill(0.0)))


@part
def _line_integrals(
    analytic: Floats, steps_a: Lanes, steps_b: Lanes, work: Floats, powers: Floats
) -> tuple[Lanes, Lanes]:
    """Return η at two orders. Their power spectra are real, so one transform inverts both."""
    for side, steps in enumerate((steps_a, steps_b)):
        rate = _cotangent(steps * ORDER_STEP) * (4 * np.pi / FRAME_SAMPLES)
        _dechirp(analytic, _HALF_FRAME, rate, work, _HALF_FFT)
        transform(work, _HALF_FFT)
        for k in range(_HALF_FFT):
            store(powers, (2 * k + side) * FLOATS, power(get_bin(work, _HALF_FFT, k)))
    transform(powers, _HALF_FFT)
    integral_a, integral_b = get_bin(powers, _HALF_FFT, 0)
    for lag in range(1, _HALF_FFT // 2):
        ahead, behind = get_bin(powers, _HALF_FFT, lag), get_bin(powers, _HALF_FFT, _HALF_FFT - lag)
        integral_a += sqrt(power((ahead[0] + behind[0], ahead[1] - behind[1])))
        integral_b += sqrt(power((ahead[0] - behind[0], ahead[1] + behind[1])))
    return integral_a, integral_b


@part
def _fractional_power(
    transformed: Floats, size: int, length: int, cotangent: Lanes, out: Floats
) -> None:
    """Read bin k of the FrFT at k / sin α of the dechirped spectrum: under one bin further on.

    With its phase referred to the frame's centre, the spectrum is smooth enough for a cubic.
    """
    cosecant = sqrt(1 + cotangent * cotangent)
    angle = np.pi * (length - 1) / size
    on = fill(np.cos(angle)), fill(np.sin(angle))
    back, twice_on = (on[0], 0 - on[1]), times(on, on)
    a, b = get_bin(transformed, size, size - 1), get_bin(transformed, size, 0)
    c = get_bin(transformed, size, 1)
    for k in range(size // 2 + 1):
        d = get_bin(transformed, size, k + 2)
        x = (cosecant - 1) * k
        inner, outer = (x + 1) * (x - 2) * 0.5, x * (x - 1) * (1 / 6)
        real, imaginary = b[0] * (inner * (x - 1)), b[1] * (inner * (x - 1))
        for value, weight in (
            (times(a, back), outer * (2 - x)),
            (times(c, on), inner * (0 - x)),
            (times(d, twice_on), outer * (x + 1)),
        ):
            real, imaginary = real + value[0] * weight, imaginary + value[1] * weight
        store(out, k * FLOATS, power((real, imaginary)) * cosecant)
        a, b, c = b, c, d
