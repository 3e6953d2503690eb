"""Making a speaker's profile."""

import logging
import os
import threading
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from emostream.arrays import Doubles
from emostream.audio.files import StrPath
from emostream.errors import AudioError, ModelError
from emostream.listening import listen
from emostream.recognition.events import Estimate, Event, Status, Utterance
from emostream.recognition.model import Model, ModelInfo, load_model
from emostream.recognition.profile import FORMAT, Profile
from emostream.replaying import replay

log = logging.getLogger(__name__)

LISTEN_SECONDS = 30
MIN_SPEECH_SECONDS = 2

_OFFSET_SHARE = 0.2
_ORDINARY_CERTAINTY = 0.55
_ORDINARY_PENALTY = 0.1
_SHIFT_PENALTY = 0.3
_MATRIX_PENALTY = 10.0
_DESCENT_STEPS = 300


def calibrate(
    *sources: StrPath,
    labelled: Mapping[str, StrPath | Sequence[StrPath]] | None = None,
    device: int | str | None = None,
    model: StrPath | Model = "default",
) -> Profile:
    """Make a profile from recordings of one person's ordinary speech, or from the microphone.

    `labelled` gives, by emotion, recordings of the same person speaking that way.
    """
    loaded = load_model(model)
    examples: dict[str, list[Utterance]] = {}
    for given, clips in (labelled or {}).items():
        label = next(
            (k for k in loaded.info.labels if k.casefold() == given.strip().casefold()), None
        )
        if label is None:
            known = ", ".join(loaded.info.labels)
            raise ModelError(f"'{given}' is not a label of the model '{loaded.name}': {known}")
        for clip in [clips] if isinstance(clips, str | os.PathLike) else clips:
            if not (found := _utterances(replay(clip, model=loaded))):
                raise AudioError(f"{clip}: there is no speech in it")
            examples.setdefault(label, []).extend(found)
    events = replay(*sources, model=loaded) if sources else _from_microphone(device, loaded)
    return fit_profile(loaded, _utterances(events), examples)


def _utterances(events: Iterable[Event]) -> list[Utterance]:
    return [event for event in events if isinstance(event, Utterance)]


def _from_microphone(device: int | str | None, model: Model) -> Iterable[Event]:
    stop = threading.Event()
    for event in listen(device, model=model, stop=stop):
        if isinstance(event, Status) and event.status == "start":
            log.warning("talk in your ordinary voice for %d s: about your day, say", LISTEN_SECONDS)
        elif isinstance(event, Status) and event.status == "device_lost":
            raise AudioError(event.detail)
        elif isinstance(event, Estimate) and event.t >= LISTEN_SECONDS:
            stop.set()
        yield event


def fit_profile(
    model: Model, ordinary: Sequence[Utterance], labelled: Mapping[str, Sequence[Utterance]]
) -> Profile:
    """Fit the speaker's ordinary speech, and then any labelled utterances."""
    labels = model.info.labels
    if not model.info.ordinary_logits:
        raise ModelError(f"{model.name}: it has no neutral label, so it cannot be calibrated")
    seconds = np.array([utterance.end - utterance.start for utterance in ordinary])
    if seconds.sum() < MIN_SPEECH_SECONDS:
        raise AudioError(
            f"only {seconds.sum():.1f} s of ordinary speech was heard; give half a minute"
        )
    shift = _ordinary_shift(_logits(ordinary), seconds / seconds.sum(), model.info)
    matrix = np.eye(len(labels))
    if labelled:
        groups = {**labelled, "neutral": [*ordinary, *labelled.get("neutral", [])]}
        rows = [labels.index(label) for label in groups]
        matrix[rows], shift[rows] = _fit(list(groups.values()), matrix[rows], shift[rows])
    return Profile(
        format=FORMAT,
        model=model.digest,
        labels=labels,
        shift=tuple(shift.round(4).tolist()),
        matrix=tuple(map(tuple, matrix.round(4).tolist())),
    )


def _logits(utterances: Sequence[Utterance]) -> Doubles:
    logits = np.log(np.array([list(u.probabilities.values()) for u in utterances]) + 1e-5)
    return np.asarray(logits - logits.mean(axis=1, keepdims=True))


def _softmax(logits: Doubles) -> Doubles:
    return np.asarray(np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)))


def _ordinary_shift(logits: Doubles, weights: Doubles, info: ModelInfo) -> Doubles:
    """Return a shift under which ordinary speech is mostly neutral, and leans no particular way.

    It starts against the speaker's offset from other people's ordinary speech. How strongly neutral
    they sound is left out of that offset, since it says little about their other emotions.
    """
    usual = np.array(info.ordinary_logits)
    offset = weights @ logits - usual
    start = -_OFFSET_SHARE * (offset - usual * (offset @ usual) / (usual @ usual))
    wanted = np.full(len(usual), (1 - _ORDINARY_CERTAINTY) / len(usual))
    wanted[info.labels.index("neutral")] += _ORDINARY_CERTAINTY
    shift: Doubles = start.copy()
    for _ in range(_DESCENT_STEPS):
        shift -= weights @ _softmax(logits + shift) - wanted + _ORDINARY_PENALTY * (shift - start)
    return shift


def _fit(
    groups: list[Sequence[Utterance]], matrix: Doubles, shift: Doubles
) -> tuple[Doubles, Doubles]:
    """Logistic regression, held near its start, among only the emotions that have examples.

    An emotion without examples is thus not taken for one that never occurs.
    """
    x = np.vstack([_logits(group) for group in groups])
    x = np.column_stack((x, np.ones(len(x))))
    sizes = np.array([len(group) for group in groups])
    truth = np.repeat(np.eye(len(groups)), sizes, axis=0)
    weights = truth @ (np.median(sizes) / sizes)
    penalties = np.array([_MATRIX_PENALTY] * matrix.shape[1] + [_SHIFT_PENALTY])
    # Böhning's bound on the curvature gives steps that never overshoot.
    step = np.linalg.inv(x.T * weights @ x / 2 + np.diag(penalties))
    start = np.column_stack((matrix, shift))
    fitted = start.copy()
    for _ in range(_DESCENT_STEPS):
        shares = _softmax(x @ fitted.T)
        fitted -= ((shares - truth).T * weights @ x + penalties * (fitted - start)) @ step
    return fitted[:, :-1], fitted[:, -1]
