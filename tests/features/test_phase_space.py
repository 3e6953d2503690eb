import numba
import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.linalg import cholesky, toeplitz

from emostream.features import attributes, correlation, phase_space
from tests import oracles

LONG = 4096
LORENZ_SECONDS = 0.06


def describe(window):
    (row,) = phase_space.describe_windows(window.astype(np.float32), np.zeros(1, np.int64))
    return dict(zip(phase_space.COLUMNS, row, strict=True))


@pytest.fixture(scope="module")
def windows(speech):
    emphasised = speech[1:] - np.float32(0.97) * speech[:-1]
    return [emphasised[start : start + 256].astype(float) for start in range(9000, 80_000, 2000)]


def test_cc_dimension_and_entropy_equal_the_literal_method(windows):
    for window in windows:
        ours, (delay, dimension, integrals) = describe(window), oracles.cc_method(window)
        assert (ours["delay"], ours["dimension"]) == (delay, dimension)
        slope = np.log(integrals[dimension - 2, 1] / integrals[dimension - 2, 0]) / np.log(
            20.5 / 10.5
        )
        assert ours["correlation_dimension"] == pytest.approx(slope, rel=1e-3)
        m = min(dimension, 4)
        entropy = np.log(integrals[m - 2, 1] / integrals[m - 1, 1]) / delay
        assert ours["k2_entropy"] == pytest.approx(max(entropy, 0), abs=1e-4)


def test_the_mutual_information_delay_equals_the_literal_one(windows):
    ours = [describe(window)["mi_delay"] for window in windows]
    assert ours == [oracles.mutual_information_delay(window) for window in windows]


def test_the_contours_equal_the_literal_ones(windows):
    for window in windows:
        ours = describe(window)
        expected = oracles.contours(window, int(ours["dimension"]), int(ours["delay"]))
        np.testing.assert_allclose(list(ours.values())[-5:], expected, rtol=1e-3)


@pytest.mark.parametrize("level", [0, 0.3])
def test_a_window_without_variation_gives_zeros(level):
    assert not any(describe(np.full(256, level)).values())


@pytest.mark.parametrize("period", [2, 3, 16, 255, 1000])
def test_clicks_and_square_waves_give_finite_numbers(period):
    for window in np.arange(256) % period == 0, np.arange(256) // period % 2:
        assert np.isfinite(list(describe(window).values())).all()


def iterate(step, state):
    values = []
    for _ in range(LONG + 100):
        state = step(*state)
        values.append(state[0])
    return np.array(values[100:])


def logistic():
    return iterate(lambda x: (4 * x * (1 - x),), (0.3,))


def henon():
    return iterate(lambda x, y: (1 - 1.4 * x * x + y, 0.3 * x), (0.1, 0.1))


def lorenz():
    def flow(_, p):
        return 10 * (p[1] - p[0]), p[0] * (28 - p[2]) - p[1], p[0] * p[1] - 8 / 3 * p[2]

    times = 20 + np.arange(LONG) * LORENZ_SECONDS
    return solve_ivp(flow, (0, times[-1]), [1, 1, 1], t_eval=times, rtol=1e-6, atol=1e-8).y[0]


@numba.njit
def integrals_of(series, delay, radius_levels):
    standard, space = np.zeros(LONG, np.float32), correlation.new_workspace(LONG)
    phase_space.standardise(series, standard)
    correlation.fill_table(standard, LONG, radius_levels, space)
    correlation.integrate(LONG, delay, space)
    integrals = space.integrals[delay]
    slope = correlation.correlation_dimension(integrals, 3, radius_levels)
    return slope, correlation.k2_entropy(integrals, delay, 4)


@numba.njit
def lyapunov_of(series, delay, dimension, evolve):
    standard = np.zeros(LONG + 32, np.float32)
    phase_space.standardise(series, standard)
    return attributes.largest_lyapunov(standard, LONG, delay, dimension, evolve)


@pytest.mark.parametrize(
    ("system", "delay", "known"), [(logistic, 1, 1.0), (henon, 1, 1.21), (lorenz, 3, 2.05)]
)
def test_chaotic_systems_give_their_dimension(system, delay, known):
    assert integrals_of(system().astype(np.float32), delay, 2)[0] == pytest.approx(known, rel=0.1)


# K2 is a limit of long embedding windows. Five coordinates span three of Lorenz's orbits only at
# a long delay, and then only the wide radii, which speech uses too, still hold enough pairs.
@pytest.mark.parametrize(
    ("system", "delay", "radius_levels", "known"),
    [(logistic, 1, 2, np.log(2)), (henon, 1, 2, 0.325), (lorenz, 10, 10, 0.906 * LORENZ_SECONDS)],
)
def test_chaotic_systems_give_their_k2_entropy(system, delay, radius_levels, known):
    found = integrals_of(system().astype(np.float32), delay, radius_levels)[1]
    assert found == pytest.approx(known, rel=0.2)


@pytest.mark.parametrize(
    ("system", "embedding", "known"),
    [
        (logistic, (1, 3, 2), np.log(2)),
        (henon, (1, 3, 3), 0.419),
        (lorenz, (5, 4, 12), 0.906 * LORENZ_SECONDS),
    ],
)
def test_chaotic_systems_give_their_lyapunov_exponent(system, embedding, known):
    assert lyapunov_of(system().astype(np.float32), *embedding) == pytest.approx(known, rel=0.2)


@numba.njit
def hurst_of(series, expected):
    return attributes.hurst_exponent(series, len(series), expected)


@pytest.mark.parametrize("hurst", [0.3, 0.5, 0.7, 0.8])
def test_fractional_noise_gives_its_hurst_exponent(hurst):
    k = np.arange(2048.0)
    covariance = ((k + 1) ** (2 * hurst) - 2 * k ** (2 * hurst) + abs(k - 1) ** (2 * hurst)) / 2
    noises = np.random.default_rng(1).normal(size=(8, 2048)) @ cholesky(toeplitz(covariance))
    found = [
        hurst_of(noise.astype(np.float32), attributes.expected_ranges(2048)) for noise in noises
    ]
    assert np.mean(found) == pytest.approx(hurst, abs=0.1)
