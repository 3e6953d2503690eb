"""The slow, obvious form of each algorithm."""

import numpy as np
from scipy.signal import hilbert

N = 320
DOPPLER = np.linspace(-0.08, 0.08, 1601)
FOURIER = np.exp(-2j * np.pi * np.outer(np.arange(N), DOPPLER))


def ambiguity_integrals(frame, orders):
    """Return η at each order from the two-dimensional ambiguity function of the analytic signal."""
    z = hilbert(frame * np.hamming(N))
    products = np.zeros((N, N), complex)
    for lag in range(N):
        products[lag, : N - lag] = z[lag:] * np.conj(z[: N - lag])
    rates = -1 / np.tan(np.asarray(orders) * np.pi / 2)
    plane = np.abs(products @ FOURIER)
    along = np.array([np.interp(rates * lag / N, DOPPLER, plane[lag]) for lag in range(N)])
    return along[0] + 2 * along[1:].sum(axis=0)


def deltas(rows):
    padded = np.pad(rows, ((2, 2), (0, 0)), mode="edge")
    n = len(rows)
    return sum(k * (padded[2 + k : 2 + k + n] - padded[2 - k : 2 - k + n]) for k in (1, 2)) / 10


def embed(series, dimension, delay):
    count = len(series) - (dimension - 1) * delay
    return np.stack([series[k * delay : k * delay + count] for k in range(dimension)], axis=1)


def levels_of(window):
    return np.floor(np.clip((window - window.mean()) / window.std() * 20, -100, 100) + 0.5)


def correlation_integrals(levels, dimension, delay, radii):
    """Return C by (sub-series, radius), and each sub-series' number of pairs."""
    shares, pairs = [], []
    for start in range(delay):
        points = embed(levels[start::delay], dimension, 1)
        distances = np.abs(points[:, None] - points[None]).max(axis=2)
        distances = distances[np.triu_indices(len(points), 1)]
        shares.append([(distances <= radius).mean() for radius in radii])
        pairs.append(len(distances))
    return np.array(shares), np.array(pairs)


def cc_method(window):
    """Return the delay, the dimension, and C by (m - 2, radius) at that delay."""
    levels, radii = levels_of(window), (10, 20, 30, 40)
    mean, spread, integrals = {}, {}, {}
    for t in range(1, 13):
        single, weights = correlation_integrals(levels, 1, t, radii)
        joint = [correlation_integrals(levels, m, t, radii) for m in range(2, 6)]
        integrals[t] = np.array([np.average(c, axis=0, weights=pairs) for c, pairs in joint])
        s = integrals[t] - [np.average(single**m, axis=0, weights=weights) for m in range(2, 6)]
        mean[t], spread[t] = s.mean(), np.ptp(s, axis=1).mean()
    delay = next((t for t in range(1, 12) if mean[t] <= 0 or spread[t + 1] >= spread[t]), 12)
    span = min(mean, key=lambda t: spread[t] + abs(mean[t]))
    return delay, int(np.clip(np.floor(span / delay + 1.5), 2, 5)), integrals[delay]


def mutual_information_delay(window):
    bins = np.clip(levels_of(window) // 10, -4, 3)
    information = []
    for lag in range(1, 17):
        joint = np.histogram2d(bins[:-lag], bins[lag:], [np.arange(-4.5, 4)] * 2)[0]
        joint /= joint.sum()
        apart = np.outer(joint.sum(axis=1), joint.sum(axis=0))
        information.append((joint[joint > 0] * np.log(joint[joint > 0] / apart[joint > 0])).sum())
    return next((lag for lag in range(1, 16) if information[lag] >= information[lag - 1]), 16)


def contours(window, dimension, delay):
    points = embed(window - window.mean(), min(dimension, 3), delay)
    steps = np.diff(points, axis=0)
    lengths = np.linalg.norm(steps, axis=1)
    cosines = (steps[:-1] * steps[1:]).sum(axis=1) / (lengths[:-1] * lengths[1:])
    off_line = points - points.mean(axis=1, keepdims=True)
    return [
        np.linalg.norm(points, axis=1).mean(),
        lengths.mean(),
        np.arccos(np.clip(cosines, -1, 1)).mean(),
        np.linalg.norm(off_line, axis=1).mean(),
        lengths.sum(),
    ]
