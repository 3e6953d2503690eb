import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emostream import EmostreamError, Recognizer
from emostream.audio.resample import resample
from tests.support import assert_same, cut, of_type, recognise

LABELS = ["neutral", "calm", "happy", "sad", "angry", "fearful", "disgust", "surprised"]
RATES = [8_000, 16_000, 44_100, 48_000]


@pytest.mark.parametrize("rate", RATES)
@settings(max_examples=6)
@given(sizes=st.lists(st.integers(0, 9000), min_size=1, max_size=5).filter(lambda s: max(s) > 300))
def test_any_cutting_gives_the_same_events(speech, rate, sizes):
    mono = resample(speech, 16_000, rate)
    audio = np.column_stack((mono, -0.8 * mono)) if rate == 48_000 else mono
    whole = recognise([audio], rate)
    assert of_type(whole, "utterance")
    assert_same(recognise(cut(audio, sizes), rate), whole)


@given(st.integers(0, 6 * 44_100))
def test_a_prefix_gives_a_prefix(speech, count):
    audio = resample(speech, 16_000, 44_100)
    early = Recognizer(44_100).push(audio[:count])
    assert len(early) >= count / 44_100 * 25 - 2
    assert_same(early, recognise([audio], 44_100)[: len(early)])


@pytest.mark.parametrize("rate", RATES)
def test_events_come_on_time(speech, rate):
    recognizer, seen = Recognizer(rate), []
    for block in cut(np.pad(resample(speech, 16_000, rate), (0, rate)), [rate // 1000]):
        for event in recognizer.push(block):
            seen.append(event)
            if event.type == "estimate":
                assert event.t <= recognizer.seconds < event.t + 0.025
            else:
                assert event.end <= recognizer.seconds < event.end + 0.5
    times = [0] + [estimate.t for estimate in of_type(seen, "estimate")]
    np.testing.assert_allclose(np.diff(times), 0.04)
    assert of_type(seen, "utterance")


@pytest.mark.parametrize("rate", [*RATES, 11_025])
def test_less_than_the_wanted_samples_gives_no_estimate(rate):
    recognizer, estimates = Recognizer(rate), []
    for _ in range(20):
        assert not recognizer.push(np.zeros(recognizer.wanted_samples() - 1))
        estimates += recognizer.push(np.zeros(rate // 200))
    assert len(estimates) == 20


def test_events_are_consistent(demo_speech):
    events = recognise([demo_speech], stream="talk")
    for kind in "estimate", "utterance", "summary":
        assert [e.seq for e in of_type(events, kind)] == list(range(len(of_type(events, kind))))
    for event in events:
        assert (event.v, event.stream) == (1, "talk")
        if event.type == "estimate" and not event.speech:
            assert {event.emotion, event.confidence, event.probabilities, event.arousal} == {None}
            continue
        assert list(event.probabilities) == LABELS
        assert sum(event.probabilities.values()) == pytest.approx(1, abs=1e-9)
        assert (
            event.confidence
            == event.probabilities[event.emotion]
            == max(event.probabilities.values())
        )
        assert max(abs(event.arousal), abs(event.valence)) <= 1
    *_, summary = events
    spoken = sum(utterance.end - utterance.start for utterance in of_type(events, "utterance"))
    assert summary.speech_seconds == pytest.approx(spoken) == sum(summary.seconds.values())
    assert summary.duration == len(demo_speech) / 16_000
    with pytest.raises(AttributeError):
        summary.emotion = "happy"


@pytest.mark.parametrize("sound", ["silence", "hiss", "hum", "dial tone"])
def test_silence_and_noise_get_no_emotion(sound):
    turns = 2 * np.pi * np.arange(160_000) / 16_000
    audio = {
        "silence": 0 * turns,
        "hiss": np.random.default_rng(0).normal(0, 0.1, len(turns)),
        "hum": sum(np.sin(50 * k * turns) / k for k in range(1, 9)) / 5,
        "dial tone": (np.sin(350 * turns) + np.sin(440 * turns)) / 5,
    }[sound]
    *estimates, summary = recognise([audio])
    assert not any(estimate.speech for estimate in estimates)
    assert summary.emotion is None


def test_lost_audio_is_reported_and_later_times_stay_true(speech):
    recognizer = Recognizer()
    recognizer.push(speech[:32_000])
    utterance, status = recognizer.skip(48_000)
    assert utterance.end <= 2
    assert (status.status, status.t, status.lost_seconds) == ("lost_audio", 5, 3)
    later, alone = (of_type(r.push(speech), "utterance")[0] for r in (recognizer, Recognizer()))
    assert (later.start, later.probabilities) == (alone.start + 5, alone.probabilities)


def test_every_sample_type_gives_the_same_events(speech):
    pcm = (speech * 2**15).astype(np.int16)
    expected = recognise([pcm])
    strided = np.repeat(pcm, 2)[::2]
    for form in pcm.astype(np.int32) << 16, pcm / 2**15, strided, pcm[:, None], pcm.astype(">i2"):
        assert recognise([form]) == expected


def test_a_buffer_may_be_reused(speech):
    def refilled(buffer):
        for block in speech.reshape(-1, len(buffer)):
            buffer[:] = block
            yield buffer

    assert_same(recognise(refilled(np.empty(500, np.float32))), recognise([speech]))


def test_samples_that_are_not_finite_do_no_lasting_harm(speech):
    spoilt = speech.copy()
    spoilt[100:103] = np.nan, np.inf, -np.inf
    assert_same(recognise([spoilt])[-1], recognise([speech])[-1], 0.02)


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.zeros((2, 1000)), "transpose"),
        (np.full(1000, 9000.0), "32768"),
        (np.zeros(1000, np.int64), "int64"),
        (np.zeros((1000, 2)), "channels"),
    ],
)
def test_bad_samples_are_refused_by_cause_and_change_nothing(speech, samples, cause):
    recognizer = Recognizer()
    events = recognizer.push(speech[:20_000])
    with pytest.raises(EmostreamError, match=cause):
        recognizer.push(samples)
    assert_same(events + recognizer.push(speech[20_000:]) + recognizer.flush(), recognise([speech]))


@pytest.mark.parametrize("rate", [0, 44.1, 10**7, float("nan")])
def test_an_impossible_rate_is_refused(rate):
    with pytest.raises(EmostreamError, match="sample rate"):
        Recognizer(rate)


def test_numpy_scalars_leave_the_events_fit_for_json(speech):
    recognizer = Recognizer(np.int64(16_000))
    events = recognizer.push(speech, np.float64(3)) + recognizer.skip(np.int64(160))
    assert (
        msgspec.json.decode(msgspec.json.encode(events + recognizer.flush()))[-1]["duration"]
        == 6.01
    )


def test_bytes_and_a_negative_skip_are_refused_and_change_nothing():
    recognizer = Recognizer()
    with pytest.raises(EmostreamError, match="frombuffer"):
        recognizer.push(bytes(640))
    with pytest.raises(EmostreamError, match="negative"):
        recognizer.skip(-1)
    assert recognizer.seconds == 0
