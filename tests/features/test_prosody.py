import numpy as np
import parselmouth
import pytest

from emostream import feature_table
from emostream.audio.files import read_mono
from emostream.features import prosody, vectors
from emostream.features.endpoints import endpoints

RATE = 16_000


def table(samples):
    return dict(zip(prosody.COLUMNS, prosody.ProsodyStage().push(samples).T, strict=True))


@pytest.fixture(scope="module")
def beside_praat(corpora):
    """Rows of ours and of Praat's (F0, F1, F2, F3), for ten German voices."""
    ours, theirs = [], []
    for path in sorted((corpora / "emodb").rglob("*.flac"))[::18]:
        columns = feature_table(path, "prosody")
        sound = parselmouth.Sound(np.hstack([*read_mono(path)]).astype(float), RATE)
        pitch, formants = sound.to_pitch_ac(), sound.to_formant_burg()
        ours += zip(*(columns[name] for name in ("f0", "f1", "f2", "f3")), strict=True)
        theirs += [
            (pitch.get_value_at_time(t), *(formants.get_value_at_time(k, t) for k in (1, 2, 3)))
            for t in columns["t"]
        ]
    return np.array(ours), np.nan_to_num(theirs)


def test_the_pitch_is_praats(beside_praat):
    ours, theirs = (rows[:, 0] for rows in beside_praat)
    both = (ours > 0) & (theirs > 0)
    assert np.mean((ours > 0) == (theirs > 0)) > 0.88
    assert np.mean(np.abs(ours[both] / theirs[both] - 1) < 0.05) > 0.93


def test_the_formants_are_praats(beside_praat):
    ours, theirs = beside_praat
    voiced = (ours[:, 0] > 0) & (theirs > 0).all(axis=1)
    errors = np.abs(ours[voiced, 1:] / theirs[voiced, 1:] - 1)
    assert np.median(errors, axis=0).max() < 0.03
    assert np.mean(errors < 0.1, axis=0).min() > 0.85


def test_the_speech_rate_counts_voiced_bursts():
    t = np.arange(6 * RATE) / RATE
    buzz = (t * 140 % 1 - 0.5) * (0.05 + np.sin(np.pi * 4 * t) ** 2)
    columns = table(buzz.astype(np.float32))
    assert np.median(columns["f0"]) == pytest.approx(140, rel=0.01)
    assert np.median(columns["speech_rate"][300:]) == 4


def test_energy_and_zero_crossings_of_a_tone_and_of_silence():
    columns = table(np.float32(0.1) * np.sin(np.arange(RATE, dtype=np.float32) * np.pi / 8 + 0.1))
    np.testing.assert_allclose(columns["energy_db"], -23.01, atol=0.05)
    np.testing.assert_allclose(columns["zero_crossings"], 2 * 1000 / RATE, atol=0.005)
    silence = table(np.zeros(RATE, np.float32))
    assert {name for name, column in silence.items() if column.any()} == {"energy_db"}


def test_endpoints_take_in_a_faint_fricative():
    random, n = np.random.default_rng(0), np.arange(2 * RATE)
    samples = 1e-3 * np.sin(2 * np.pi * 150 * n / RATE)
    samples[8000:10_000] += random.normal(0, 7e-4, 2000)
    samples[10_000:20_000] += 0.3 * np.sin(2 * np.pi * 200 * n[:10_000] / RATE)
    assert endpoints(samples.astype(np.float32)) == pytest.approx((8000, 20_000), abs=260)


def test_the_seven_statistics_are_scipys():
    from scipy import stats

    rows = np.random.default_rng(0).gamma(2, size=(200, 3)).astype(np.float32)
    functions = np.max, np.min, np.mean, np.var, np.median, stats.skew
    expected = [*(f(rows, axis=0) for f in functions), stats.kurtosis(rows, fisher=False)]
    np.testing.assert_allclose(vectors.statistics(rows), np.hstack(expected), rtol=1e-4)


@pytest.mark.parametrize("length", [0, 100, RATE])
def test_tiny_and_silent_utterances_give_finite_vectors(length):
    vector = vectors.phase_space_vector(np.zeros(length, np.float32))
    assert len(vector) == vectors.PHASE_SPACE_SETS["contours"].stop
    assert np.isfinite(vector).all()
