"""Phase-space features of sliding windows: the embedding, five attributes and five contours."""

import math

import numpy as np

from emostream.arrays import Doubles, Floats, Ints
from emostream.compiled import kernel, part
from emostream.features import attributes, correlation
from emostream.features.contours import contours
from emostream.features.lanes import FLOATS, fill, load, store, total

WINDOW_SAMPLES = 256
COLUMNS = (
    "delay",
    "dimension",
    "mi_delay",
    "correlation_dimension",
    "k2_entropy",
    "lyapunov",
    "hurst",
    "centre_distance",
    "step_length",
    "step_angle",
    "diagonal_distance",
    "total_length",
)

ATTRIBUTES, CONTOURS = slice(2, 7), slice(7, 12)
"""The paper's two nonlinear sets, among the columns."""

_EVOLVE_SAMPLES = 12
_SILENT_SIGMA = 1e-9
_ENTROPY_TERMS = attributes.entropy_terms(WINDOW_SAMPLES)
_EXPECTED_RANGES = attributes.expected_ranges(WINDOW_SAMPLES)


def describe_windows(signal: Floats, starts: Ints) -> Floats:
    """Return 12 numbers for the window at each of `starts`, in `COLUMNS` order.

    Delays are in samples, rates in nats a sample, distances in the signal's units and the angle in
    radians. A window without variation has no trajectory, and gives zeros.
    """
    return _describe(signal, starts, WINDOW_SAMPLES, _ENTROPY_TERMS, _EXPECTED_RANGES)


@part
def standardise(window: Floats, out: Floats) -> float:
    """Write the window with mean 0 and variance 1, and return its standard deviation."""
    sums = squares = fill(0.0)
    for i in range(0, len(window), FLOATS):
        sums += load(window, i) - window[0]
    mean = total(sums) / len(window) + window[0]
    for i in range(0, len(window), FLOATS):
        squares += (load(window, i) - mean) * (load(window, i) - mean)
    sigma = math.sqrt(total(squares) / len(window))
    for i in range(0, len(window), FLOATS):
        store(out, i, (load(window, i) - mean) * (1 / max(sigma, _SILENT_SIGMA)))
    return sigma


@part
def _scaled_contours(
    standard: Floats, length: int, delay: int, dimension: int, sigma: float
) -> tuple[float, float, float, float, float]:
    centre, step, angle, diagonal, path = contours(standard, length, delay, dimension)
    return centre * sigma, step * sigma, angle * 1.0, diagonal * sigma, path * sigma


@kernel
def _describe(signal: Floats, starts: Ints, length: int, terms: Doubles, ranges: Doubles) -> Floats:
    out = np.zeros((len(starts), len(COLUMNS)), np.float32)
    space = correlation.new_workspace(length)
    standard = np.zeros(length + 2 * FLOATS, np.float32)
    radius = correlation.CC_RADIUS_LEVELS
    for i, start in enumerate(starts):
        sigma = standardise(signal[start : start + length], standard)
        if sigma <= _SILENT_SIGMA:
            continue
        correlation.fill_table(standard, length, radius, space)
        delay, dimension = correlation.cc_embedding(length, space)
        integrals = space.integrals[delay]
        shape = _scaled_contours(standard, length, delay, dimension, sigma)
        row = (
            float(delay),
            float(dimension),
            float(attributes.mutual_information_delay(space.levels, length, terms)),
            correlation.correlation_dimension(integrals, dimension, radius),
            correlation.k2_entropy(integrals, delay, dimension),
            attributes.largest_lyapunov(standard, length, delay, dimension, _EVOLVE_SAMPLES),
            attributes.hurst_exponent(standard, length, ranges),
            *shape,
        )
        for column, value in enumerate(row):
            out[i, column] = value
    return out


@kernel
def fixed_contours(signal: Floats, starts: Ints, delay: int, dimension: int) -> Floats:
    """Return the five contours of each window, in one embedding instead of the C-C method's."""
    out = np.zeros((len(starts), 5), np.float32)
    standard = np.zeros(WINDOW_SAMPLES + 2 * FLOATS, np.float32)
    for i, start in enumerate(starts):
        sigma = standardise(signal[start : start + WINDOW_SAMPLES], standard)
        if sigma > _SILENT_SIGMA:
            shape = _scaled_contours(standard, len(standard) - 2 * FLOATS, delay, dimension, sigma)
            for column, value in enumerate(shape):
                out[i, column] = value
    return out


@kernel
def cc_curves(window: Floats) -> tuple[Floats, int, int]:
    """Return the C-C method's mean S and spread of S by delay from 1, its delay and dimension."""
    space = correlation.new_workspace(len(window))
    standard = np.zeros(len(window) + 2 * FLOATS, np.float32)
    standardise(window, standard)
    correlation.fill_table(standard, len(window), correlation.CC_RADIUS_LEVELS, space)
    delay, dimension = correlation.cc_embedding(len(window), space)
    return space.curves[:, 1:], delay, dimension
