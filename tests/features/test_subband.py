import numpy as np
import pytest

from emostream.features import subband
from emostream.features.frft import WINDOW

SETTINGS = subband.Subbands(0, (0, 1000, 3000, 8000), 2)
TONES = [(0.5, 310, 0.3), (0.2, 735, -2), (0.3, 2500, 1), (0.1, 1444, 2.5), (0.05, 6123, -1)]


def frame():
    n = np.arange(320) - 159.5
    return sum(a * np.cos(2 * np.pi * f * n / 16_000 + p) for a, f, p in TONES).astype(np.float32)


def test_the_sinusoidal_model_recovers_known_tones():
    model = subband.sinusoids(subband.spectra(frame()[None]), SETTINGS)
    found = np.column_stack([part.ravel()[:5] for part in model])
    assert (np.abs(found - TONES) < [0.005, 2, 0.05]).all()
    assert model.amplitudes[0, 2, 1] < 0.005
    np.testing.assert_array_equal(
        subband.SubbandStage(SETTINGS).push(frame()), model.amplitudes.reshape(1, -1)
    )


def test_band_signals_hold_their_own_tones_and_add_up_to_the_frame():
    (bands,) = subband.band_signals(subband.spectra(frame()[None]), SETTINGS)
    np.testing.assert_allclose(bands.sum(axis=0), frame() * WINDOW, atol=1e-5)
    alone = subband.sinusoids(np.fft.rfft(bands, 1024), SETTINGS).amplitudes[:, :, 0]
    np.testing.assert_allclose(alone, np.diag([0.5, 0.3, 0.05]), atol=0.006)


def test_edges_must_rise():
    with pytest.raises(ValueError, match="rise"):
        subband.Subbands(edges_hz=(0, 900, 400))
