"""Clips through the recognizer that users get: alone, disturbed, in long streams, or calibrated."""

import bisect
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Unpack

import numpy as np
from numpy.random import Generator

from emostream.arrays import RATE, Floats
from emostream.calibration import LISTEN_SECONDS, fit_profile
from emostream.recognition.events import Estimate, Summary, Utterance
from emostream.recognition.model import Model
from emostream.recognition.options import Options
from emostream.recognition.recognizer import Recognizer
from emostream_train import augment
from emostream_train.cache import Cache
from emostream_train.corpora import Clip
from emostream_train.progress import counted
from emostream_train.reference import speech_span
from emostream_train.scoring import Verdict

Condition = Callable[[Floats, Generator], tuple[Floats, int]]

_GAP = np.zeros(RATE // 2, np.float32)
_HOUR_SAMPLES = 3600 * RATE
_MINUTE_SAMPLES = 60 * RATE


class Hearing(NamedTuple):
    """The events of one clip, replayed alone."""

    estimates: list[Estimate]
    utterances: list[Utterance]
    summary: Summary

    def after(self, seconds: float) -> dict[str, float] | None:
        """Return the newest probabilities once the first utterance is this old."""
        deadline = self.utterances[0].start + seconds + 1e-6 if self.utterances else 0
        spoken = [e.probabilities for e in self.estimates if e.speech and e.t <= deadline]
        return spoken[-1] if spoken else None


def hear(samples: Floats, sample_rate: int = RATE, **options: Unpack[Options]) -> Hearing:
    """Replay samples through a new recognizer."""
    recognizer = Recognizer(sample_rate, **options)
    *events, summary = recognizer.push(samples) + recognizer.flush()
    assert isinstance(summary, Summary)
    estimates = [event for event in events if isinstance(event, Estimate)]
    return Hearing(estimates, [event for event in events if isinstance(event, Utterance)], summary)


def conditions(around: augment.Surroundings) -> dict[str, Condition]:
    """Return the disturbances that a model should withstand."""

    def noisy(samples: Floats, random: Generator) -> tuple[Floats, int]:
        level = augment.rms(samples[slice(*speech_span(samples))])
        return augment.add_noise(
            samples, around.recorded_noise(len(samples), random), 10, level
        ), RATE

    def in_room(samples: Floats, random: Generator) -> tuple[Floats, int]:
        return augment.reverberate(samples, around.rooms[random.integers(len(around.rooms))]), RATE

    return {
        "20 dB louder": lambda samples, _: (samples * 10, RATE),
        "20 dB quieter": lambda samples, _: (samples / 10, RATE),
        "noise at 10 dB SNR": noisy,
        "rooms": in_room,
        "8 kHz telephone line": lambda samples, _: (
            augment.telephone(samples),
            augment.TELEPHONE_RATE,
        ),
    }


def judge(
    clips: Sequence[Clip],
    cache: Cache,
    condition: Condition | None = None,
    **options: Unpack[Options],
) -> list[Verdict]:
    """Replay each clip alone and untrimmed, and take its summary."""
    random, verdicts = np.random.default_rng(0), []
    for clip in counted(clips, "clips"):
        samples, rate = cache.audio(clip.path), RATE
        if condition:
            samples, rate = condition(samples, random)
        verdicts.append(Verdict(clip, hear(samples, rate, **options).summary.probabilities))
    return verdicts


def running_order(clips: Sequence[Clip], cache: Cache, *, held: bool) -> list[Clip]:
    """Return an hour of the clips, shuffled; with `held`, a minute of one emotion at a time."""
    random = np.random.default_rng(0)
    lengths = {clip: len(cache.audio(clip.path)) + len(_GAP) for clip in clips}
    turns = [[clips[i]] for i in random.permutation(len(clips))]
    if held:
        minutes: dict[tuple[str, str, int], list[Clip]] = {}
        spent = dict.fromkeys(((clip.corpus, clip.emotion) for clip in clips), 0)
        for (clip,) in turns:
            kind = clip.corpus, clip.emotion
            minutes.setdefault((*kind, spent[kind] // _MINUTE_SAMPLES), []).append(clip)
            spent[kind] += lengths[clip]
        turns = list(minutes.values())
    order = list(itertools.chain.from_iterable(turns))
    return order[
        : bisect.bisect(list(itertools.accumulate(map(lengths.__getitem__, order))), _HOUR_SAMPLES)
    ]


def judge_in_stream(clips: Iterable[Clip], cache: Cache, model: Model) -> list[Verdict]:
    """Play the clips half a second apart as one stream; take each one's last speech estimate."""
    recognizer, verdicts = Recognizer(model=model), []
    for clip in clips:
        events = recognizer.push(cache.audio(clip.path))
        spoken = [e.probabilities for e in events if isinstance(e, Estimate) and e.speech]
        verdicts.append(Verdict(clip, spoken[-1] if spoken else None))
        recognizer.push(_GAP)
    return verdicts


def judge_calibrated(
    clips: Sequence[Clip], cache: Cache, model: Model, labelled_per_emotion: int
) -> tuple[list[Verdict], list[Verdict]]:
    """Return verdicts without and with each speaker's profile, on clips that it did not use.

    A profile takes up to 30 s, and at most half, of the speaker's neutral clips.
    """
    random, unused, calibrated = np.random.default_rng(0), [], []
    for speaker in sorted({clip.speaker for clip in clips}):
        own = [clips[i] for i in random.permutation(len(clips)) if clips[i].speaker == speaker]
        used = {
            emotion: _spare(
                [clip for clip in own if clip.emotion == emotion], cache, labelled_per_emotion
            )
            for emotion in sorted({clip.emotion for clip in own})
        }
        heard = {
            emotion: [
                u for clip in some for u in hear(cache.audio(clip.path), model=model).utterances
            ]
            for emotion, some in used.items()
        }
        ordinary = heard.pop("neutral")
        profile = fit_profile(model, ordinary, {emotion: us for emotion, us in heard.items() if us})
        rest = [clip for clip in own if clip not in used[clip.emotion]]
        unused += rest
        calibrated += judge(rest, cache, model=model, profile=profile)
    return judge(unused, cache, model=model), calibrated


def _spare(clips: list[Clip], cache: Cache, labelled: int) -> list[Clip]:
    if clips[0].emotion != "neutral":
        return clips[: min(labelled, len(clips) - 1)]
    seconds = np.cumsum([len(cache.audio(clip.path)) / RATE for clip in clips[: len(clips) // 2]])
    return clips[: np.searchsorted(seconds, LISTEN_SECONDS)]
