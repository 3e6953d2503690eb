import librosa
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from emostream.features import mfcc
from emostream.features.framing import Framer, PreEmphasis
from tests import oracles
from tests.support import cut


def test_at_order_one_the_coefficients_are_librosas(speech):
    signal, starts = Framer(320, 160).push(PreEmphasis().push(speech))
    ours = mfcc.cepstra(mfcc.log_mel(signal, starts, np.ones(len(starts), np.float32)))

    emphasised = np.pad(librosa.effects.preemphasis(speech.astype(float), coef=0.97, zi=0), 96)
    framing = {"n_fft": 512, "hop_length": 160, "win_length": 320, "center": False}
    bank = {"sr": 16_000, "n_mels": 64, "fmin": 40, "htk": True, "norm": None}
    power = librosa.feature.melspectrogram(y=emphasised, window=np.hamming(320), **framing, **bank)
    theirs = librosa.feature.mfcc(S=np.log(np.maximum(power, 1e-14)), n_mfcc=13).T
    np.testing.assert_allclose(ours, theirs, atol=5e-3)


@given(st.integers(1, 40), st.lists(st.integers(0, 9), min_size=1, max_size=5).filter(any))
def test_online_deltas_equal_offline_ones(count, sizes):
    rows = np.random.default_rng(count).normal(size=(count, 13)).astype(np.float32)
    online = mfcc.Deltas()
    ours = np.concatenate([*map(online.push, cut(rows, sizes)), online.flush()])
    first = oracles.deltas(rows)
    np.testing.assert_allclose(ours, np.hstack([rows, first, oracles.deltas(first)]), atol=1e-6)
