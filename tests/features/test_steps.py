from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emostream.features import steps
from emostream.features.levels import Levels
from emostream.features.tables import stream_table
from tests.support import cut

GOLDEN = Path(__file__).with_name(f"golden-revision-{steps.SETTINGS['revision']}.npy")
SIZES = st.lists(st.integers(1, 3000), min_size=1, max_size=6).filter(
    lambda s: sum(s) > 20 * len(s)
)


def golden_audio():
    """A gliding buzz in noise, made by arithmetic that every machine does alike."""
    n = np.arange(8 * 640)
    buzz = (n * 120 + n * n // 60) % 16_000 / 16_000 - 0.5
    noise = (n * n * 7919 + n * 104_729) % 1009 / 1009 - 0.5
    return (0.3 * buzz + 0.02 * noise).astype(np.float32)


def test_the_rows_are_those_that_the_models_were_trained_on():
    """If this has to change, raise the revision in `SETTINGS`, and retrain."""
    np.testing.assert_allclose(
        steps.StepStage().push(golden_audio()), np.load(GOLDEN), atol=2e-3, rtol=1e-3
    )


@given(SIZES)
def test_any_cutting_gives_the_same_network_input_bit_for_bit(speech, sizes):
    audio, stage, levels = speech[10_000:30_000], steps.StepStage(), Levels(3, 4)
    parts = [levels.push(stage.push(block)) for block in cut(audio, sizes)]
    planes, side = Levels(3, 4).push(steps.StepStage().push(audio))
    np.testing.assert_array_equal(np.concatenate([part[0] for part in parts], axis=2), planes)
    np.testing.assert_array_equal(np.concatenate([part[1] for part in parts], axis=1), side)


@pytest.mark.parametrize("feature_set", ["mfcc", "phase-space", "subband", "prosody"])
@given(sizes=SIZES)
def test_any_cutting_gives_the_same_table_bit_for_bit(speech, feature_set, sizes):
    audio = speech[10_000:20_000]
    whole, pieces = (
        np.concatenate(list(stream_table(blocks, feature_set).blocks))
        for blocks in ([audio], cut(audio, sizes))
    )
    np.testing.assert_array_equal(pieces, whole)


def test_the_gain_does_not_reach_the_networks(speech):
    loud, quiet = (
        Levels().push(steps.StepStage().push(speech * gain)[20:]) for gain in (1, 1 / 16)
    )
    for a, b in zip(loud, quiet, strict=True):
        np.testing.assert_allclose(a, b, atol=2e-3)
