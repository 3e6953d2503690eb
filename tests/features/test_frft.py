import numpy as np
import pytest
import torch
from torch_frft.frft_module import frft as reference_frft

from emostream.audio.files import read_mono
from emostream.features import frft
from tests import oracles

N, RATE = 320, 16_000
START = np.zeros(1, np.int64)
ORDERS = 1 + np.arange(-50, 51) * 0.001


def order_of(frame):
    return frft.best_orders(frame.astype(np.float32), START)[0]


def spectrum_of(frame, order):
    orders, every_bin = np.float32([order]), np.eye(257, dtype=np.float32)
    return frft.band_powers(frame.astype(np.float32), START, orders, frft.WINDOW, every_bin)[0]


def voiced_frames(samples):
    """Pre-emphasised frames that are loud and cross zero seldom."""
    frames = np.lib.stride_tricks.sliding_window_view(samples, N + 1)[::160]
    power, crossings = frames.var(axis=1), (np.diff(np.sign(frames)) != 0).mean(axis=1)
    frames = frames[(power > power.max() / 100) & (crossings < 0.2)]
    return frames[:, 1:] - 0.97 * frames[:, :-1]


def share_keeping_the_integral(frames):
    kept = []
    for frame in frames:
        integrals = oracles.ambiguity_integrals(frame, [*ORDERS, order_of(frame)])
        kept.append(integrals[-1] / integrals.max())
    return np.mean(np.array(kept) >= 0.99)


@pytest.mark.parametrize("centre_hz", [1200, 4000, 6500])
def test_the_order_of_a_chirp_follows_from_its_rate(centre_hz):
    seconds = (np.arange(N) - N / 2) / RATE
    for hz_per_second in np.linspace(-62_000, 62_000, 41):
        chirp = np.cos(2 * np.pi * (centre_hz * seconds + hz_per_second * seconds**2 / 2))
        expected = 2 / np.pi * np.arctan2(1, -hz_per_second * N / RATE**2)
        assert order_of(chirp) == pytest.approx(expected, abs=0.002)


def test_silence_has_order_one():
    assert order_of(np.zeros(N)) == 1


def test_the_search_keeps_the_literal_integral_on_the_synthetic_voice(demo_speech):
    assert share_keeping_the_integral(voiced_frames(demo_speech)[::6]) >= 0.95


def test_the_search_keeps_the_literal_integral_on_real_voices(corpora):
    paths = sorted((corpora / "emodb").iterdir())[::40] + sorted(corpora.glob("ravdess/*/*"))[::90]
    frames = np.concatenate([voiced_frames(np.hstack([*read_mono(path)])) for path in paths])
    assert share_keeping_the_integral(frames[:: len(frames) // 400]) >= 0.95


@pytest.mark.parametrize("order", [0.95, 1.05])
def test_the_spectrum_agrees_with_torch_frft(speech, order):
    """Padding changes the unit of time, and so the order that has the same chirp rate.

    The chirp moves a frame's ends by 630 Hz. torch-frft oversamples, while a sampled chirp folds
    what it moves past 8 kHz, so the two are the same transform only below 7.37 kHz.
    """
    cotangent = 1 / np.tan(order * np.pi / 2)
    padded_order = 2 / np.pi * np.arctan2(1, cotangent * 4096 / N)
    for frame in voiced_frames(speech)[::25]:
        ours = np.sqrt(spectrum_of(frame, order))
        padded = np.pad(frame * np.hamming(N), (4096 - N) // 2)
        theirs = reference_frft(torch.from_numpy(padded), float(padded_order)).abs().numpy()
        stretch = np.sin(padded_order * np.pi / 2) / np.sin(order * np.pi / 2)
        theirs = np.interp(2048 + np.arange(257) * 8 * stretch, np.arange(4096), theirs)
        plain = np.sqrt(spectrum_of(frame, 1))

        def error(magnitudes, truth=theirs):
            a, b = magnitudes[:236], truth[:236]
            return np.linalg.norm(a / np.linalg.norm(a) - b / np.linalg.norm(b))

        assert error(ours) < 0.05
        assert error(ours) < error(plain) / 4


def test_at_order_one_the_spectrum_is_the_ordinary_one(speech):
    frame = voiced_frames(speech)[10]
    expected = np.abs(np.fft.rfft(frame * np.hamming(N), 512)) ** 2
    np.testing.assert_allclose(spectrum_of(frame, 1), expected, atol=1e-5 * expected.max())
