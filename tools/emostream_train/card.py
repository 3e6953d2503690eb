"""The figures of a model's card, as Markdown."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from sklearn.metrics import roc_auc_score

from emostream.arrays import RATE, Floats
from emostream.recognition.events import Summary
from emostream.recognition.model import Model
from emostream_train import scoring, synthetic, trials
from emostream_train.augment import Surroundings
from emostream_train.cache import Cache
from emostream_train.corpora import Clip, Corpora
from emostream_train.progress import counted
from emostream_train.scoring import Verdict, mean_uar, uar_by_corpus

_HIGH_AROUSAL, _LOW_AROUSAL = ("happy", "angry", "fearful", "surprised"), ("neutral", "calm", "sad")
_HIGH_VALENCE, _LOW_VALENCE = ("happy", "calm"), ("sad", "angry", "fearful", "disgust")
_STEADY_SOUNDS = 90
_STEADY_SEED = 2**40  # Far from the seeds of the training scenes.


def uar_table(
    rows: Iterable[tuple[str, Mapping[str, float]]], title: str = "UAR, %"
) -> Iterator[str]:
    """Yield a table's lines as its rows are measured. The first row sets the columns."""
    columns: list[str] = []
    for name, uars in rows:
        if not columns:
            columns = list(uars)
            yield f"| {title} | {' | '.join(columns)} |"
            yield "|---" * (len(columns) + 1) + "|"
        cells = (f"{uars[column]:.1f}" if column in uars else "" for column in columns)
        yield f"| {name} | {' | '.join(cells)} |"


def card_figures(model: Model, corpora: Corpora, cache: Cache, split: str) -> Iterator[str]:
    """Yield the lines of both tables."""
    clips = corpora.scored([split], model.info.labels)
    heard = [trials.hear(cache.audio(clip.path), model=model) for clip in counted(clips, "clips")]
    clean = [Verdict(c, h.summary.probabilities) for c, h in zip(clips, heard, strict=True)]

    def rows() -> Iterator[tuple[str, Mapping[str, float]]]:
        yield "as recorded", uar_by_corpus(clean)
        for sex in ("female", "male"):
            yield f"{sex} speakers", uar_by_corpus([v for v in clean if v.clip.sex == sex])
        for name, condition in trials.conditions(
            Surroundings.recorded(corpora, cache, [split])
        ).items():
            yield name, uar_by_corpus(trials.judge(clips, cache, condition, model=model))
        for seconds in (0.5, 1, 2):
            early = [Verdict(c, h.after(seconds)) for c, h in zip(clips, heard, strict=True)]
            yield f"after {seconds} s of speech", uar_by_corpus(early)

    yield from uar_table(rows())
    yield from ("", "| Measure | Result |", "|---|---|")
    areas = _separation(clips, [hearing.summary for hearing in heard])
    yield f"| expected calibration error | {scoring.calibration_error(clean):.3f} |"
    yield f"| arousal, high against low classes (AUC) | {areas['arousal']:.3f} |"
    yield f"| valence, high against low classes (AUC) | {areas['valence']:.3f} |"
    missed = sum(verdict.probabilities is None for verdict in clean)
    yield f"| clips in which no speech is found | {missed} of {len(clean)} |"
    yield from _everyday_sound(model, corpora, cache, split)
    yield from _streams(model, clean, cache)
    yield from profile_gains(model, clips, cache)


def _separation(clips: Sequence[Clip], summaries: Sequence[Summary]) -> dict[str, float]:
    """Return the area under the ROC curve of each dimension, its high classes against its low."""
    areas = {}
    for name, high, low in (
        ("arousal", _HIGH_AROUSAL, _LOW_AROUSAL),
        ("valence", _HIGH_VALENCE, _LOW_VALENCE),
    ):
        pairs = [
            (clip.emotion in high, getattr(summary, name) or 0.0)
            for clip, summary in zip(clips, summaries, strict=True)
            if clip.emotion in high + low
        ]
        areas[name] = float(roc_auc_score(*zip(*pairs, strict=True)))
    return areas


def _everyday_sound(model: Model, corpora: Corpora, cache: Cache, split: str) -> Iterator[str]:
    def speech_share(sounds: Iterable[Floats]) -> float:
        return float(
            np.mean([e.speech for s in sounds for e in trials.hear(s, model=model).estimates])
        )

    random = np.random.default_rng(_STEADY_SEED)
    steady = (
        synthetic.sound(random, 10 * RATE, synthetic.STEADY) / np.float32(30)
        for _ in range(_STEADY_SOUNDS)
    )
    recorded = map(cache.audio, corpora.files("noise", [split]))
    yield f"| time in synthetic hiss, hum and tones called speech | {speech_share(steady):.1%} |"
    yield f"| time in recorded noise called speech | {speech_share(recorded):.1%} |"
    read = [
        trials.hear(cache.audio(p.path), model=model).summary for p in corpora.passages([split])
    ]
    plain = sum(summary.emotion in ("neutral", "calm") for summary in read)
    yield f"| read passages that come out neutral or calm | {plain} of {len(read)} |"


def _streams(model: Model, clean: Sequence[Verdict], cache: Cache) -> Iterator[str]:
    alone = {verdict.clip: verdict for verdict in clean}
    for held, name in (False, "changes with every clip"), (True, "is held for a minute"):
        order = trials.running_order(list(alone), cache, held=held)
        live, apart = trials.judge_in_stream(order, cache, model), [alone[clip] for clip in order]
        result = f"{mean_uar(live):.1f}, against {mean_uar(apart):.1f} alone"
        yield f"| mean UAR in an hour-long stream whose emotion {name} | {result} |"


def profile_gains(model: Model, clips: Sequence[Clip], cache: Cache) -> Iterator[str]:
    """Yield two rows of the second table."""
    for count, name in (0, "ordinary speech"), (2, "that and two labelled clips an emotion"):
        without, with_profile = map(mean_uar, trials.judge_calibrated(clips, cache, model, count))
        result = f"{with_profile:.1f}, against {without:.1f} without"
        yield f"| mean UAR with a profile from {name} | {result} |"
