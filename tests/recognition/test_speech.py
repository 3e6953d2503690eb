import itertools

from hypothesis import given, settings
from hypothesis import strategies as st

from emostream.recognition.speech import MAX_UTTERANCE_STEPS, Segmenter, Span


def utterances(*runs):
    segmenter = Segmenter()
    spans = [segmenter.step(10 * p - 5) for p, steps in runs for _ in range(steps)] + [
        segmenter.close()
    ]
    return spans, [span for span in spans if span and span.closed]


def test_a_blip_is_no_utterance():
    assert utterances((0, 9), (1, 2), (0, 9))[1] == []


def test_a_short_pause_is_bridged_and_a_long_one_is_not():
    assert utterances((0, 10), (1, 20), (0, 9), (1, 20), (0, 20))[1] == [Span(7, 61, True)]
    assert len(utterances((0, 10), (1, 20), (0, 10), (1, 20))[1]) == 2


def test_unbroken_speech_is_cut_without_a_gap():
    spans, found = utterances((1, 500))
    assert [span[:2] for span in found] == [(0, 200), (200, 400), (400, 500)]
    assert all(spans[2:])


@settings(max_examples=200)
@given(st.lists(st.tuples(st.sampled_from([0, 0.6, 1]), st.integers(1, 12) | st.integers(1, 250))))
def test_utterances_are_ordered_bounded_and_prompt(runs):
    spans, found = utterances(*runs)
    assert all(a.end <= b.start for a, b in itertools.pairwise(found))
    assert all(0 < span.end - span.start <= MAX_UTTERANCE_STEPS + 2 for span in found)
    assert all(0 <= now - span.end <= 8 for now, span in enumerate(spans[:-1], 1) if span)
