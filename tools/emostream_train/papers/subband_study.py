"""The sub-band paper's method beside MFCC, with learned and with even edges."""

from collections.abc import Iterator, Sequence

import numpy as np

from emostream.arrays import Floats, Ints
from emostream.features import vectors
from emostream.features.subband import BIN_HZ, Subbands
from emostream.views.drawing import drawing
from emostream_train.cache import Arrays
from emostream_train.confusion import draw_confusion, uar
from emostream_train.corpora import Clip
from emostream_train.methods import SubbandSvm, load_method
from emostream_train.papers import bands, svm
from emostream_train.papers.common_features import DESCRIPTORS, common_vector
from emostream_train.papers.study import Study, spread, table
from emostream_train.spoken import Segment, truth

_ROTATIONS = 5
_SYSTEMS = {
    "learned": "sub-bands, learned edges",
    "even": "sub-bands, even edges",
    "mfcc": "12 MFCC",
    "common": "INTERSPEECH 2009 kinds",
}


def report(study: Study, recipe: str | None = None) -> Iterator[str]:
    """Yield the tables for the corpora that are there."""
    method: SubbandSvm = load_method(recipe or "subband-svm")
    corpora = study.corpora("emodb", "ravdess")
    results = {
        name: [_rotation(study, method, clips, turn) for turn in range(_ROTATIONS)]
        for name, clips in corpora.items()
    }
    scores = (
        (title, *(spread(uar(r[key]) for r in own) for own in results.values()))
        for key, title in _SYSTEMS.items()
    )
    yield from table(("Test UAR", *corpora), scores)
    chosen = (
        (name, ", ".join(f"{r['emphasis']:g}/{len(r['edges']) - 1}/{r['sinusoids']}" for r in own))
        for name, own in results.items()
    )
    yield from table(("Corpus", "Chosen pre-emphasis/m/L"), chosen)
    alone = np.array([np.mean([r["alone"] for r in own], axis=0) for own in results.values()])
    ranked = ((DESCRIPTORS[i], *alone[:, i].tolist()) for i in np.argsort(-alone.mean(axis=0)))
    yield from table(("Test UAR of one descriptor", *corpora), ranked)
    for name, clips in corpora.items():
        counts = np.sum([result["learned"] for result in results[name]], axis=0)
        picture = study.output / f"subband-confusion-{name}.png"
        draw_confusion(counts, _labels(clips), f"{name}: sub-bands", picture)
        _draw_spectra(study, name, clips, results[name][0]["edges"])


def _labels(clips: Sequence[Clip]) -> list[str]:
    return sorted({clip.emotion for clip in clips})


def _divided(clips: Sequence[Clip], turn: int) -> tuple[list[Segment], Ints, list[slice]]:
    """The speakers form five groups, which take turns in a 6:2:2 split."""
    speakers = sorted({clip.speaker for clip in clips})
    group = [(speakers.index(clip.speaker) + turn) % _ROTATIONS for clip in clips]
    order, ends = np.argsort(group, kind="stable"), np.cumsum(np.bincount(group, minlength=5))
    segments = [Segment(clips[i]) for i in order]
    parts = [slice(ends[2]), slice(ends[2], ends[3]), slice(ends[3], None)]
    return segments, truth(segments, _labels(clips)), parts


def _mfcc_vector(samples: Floats) -> Floats:
    rows = vectors.twelve_mfcc(*vectors.paper_frames(vectors.trimmed(samples)))
    return np.hstack((rows.mean(axis=0), rows.std(axis=0)))


def _rotation(study: Study, method: SubbandSvm, clips: Sequence[Clip], turn: int) -> Arrays:
    segments, answers, parts = _divided(clips, turn)

    def tested(rows: Floats) -> Ints:
        train, validation, test = map(
            svm.Labelled(rows.reshape(len(rows), -1), answers).rows, parts
        )
        return svm.judged(svm.fit(train, svm.choose(train, validation)), test)

    def run() -> Arrays:
        given = method, study.reader, segments, answers, (parts[0], parts[1])
        learned, even = (bands.choose(*given, learned=flag) for flag in (True, False))
        common = np.stack(study.reader.features(segments, "common features", common_vector))
        settings: Subbands = learned.subbands
        return {
            "learned": tested(learned.examples.vectors),
            "even": tested(even.examples.vectors),
            "mfcc": tested(np.stack(study.reader.features(segments, "12 MFCC", _mfcc_vector))),
            "common": tested(common),
            "alone": np.array([uar(tested(common[:, i])) for i in range(len(DESCRIPTORS))]),
            "emphasis": np.array(settings.pre_emphasis),
            "edges": np.array(settings.edges_hz),
            "sinusoids": np.array(settings.sinusoids),
        }

    return study.reader.cache.get("folds", f"{method} {[s.key for s in segments]}", run)


def _draw_spectra(study: Study, name: str, clips: Sequence[Clip], edges_hz: np.ndarray) -> None:
    segments, answers, (train, _, _) = _divided(clips, 0)
    spectra, answers = bands.mean_spectra(study.reader, segments[train]), answers[train]
    hz = np.arange(spectra.shape[1]) * BIN_HZ
    with drawing(study.output / f"subband-spectra-{name}.png", 9, 6) as figure:
        upper, lower = figure.subplots(2, sharex=True, height_ratios=(3, 1))
        for number, label in enumerate(_labels(clips)):
            upper.plot(hz, spectra[answers == number].mean(axis=0), label=label)
        lower.plot(hz, bands.separation(spectra, answers), "k")
        for axes in upper, lower:
            axes.vlines(edges_hz, 0, 1, "0.75", transform=axes.get_xaxis_transform(), zorder=0)
        upper.set(ylabel="mean level, dB", title=f"{name}: each emotion, and the learned edges")
        upper.legend(ncols=2)
        lower.set(xlabel="Hz", ylabel="Fisher ratio", xlim=(0, hz[-1]))
