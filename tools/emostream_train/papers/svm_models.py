"""The two SVM methods, as models for a user's recordings."""

import logging

import numpy as np

from emostream.features.vectors import phase_space_vector
from emostream_train import confusion
from emostream_train.methods import PhaseSpaceSvm, SubbandSvm, Task
from emostream_train.papers import bands, svm
from emostream_train.spoken import truth
from emostream_train.temperature import fit_temperature

log = logging.getLogger(__name__)


def train(task: Task, method: SubbandSvm | PhaseSpaceSvm) -> float:
    """Choose the settings on the validation part, and then fit both parts."""
    learned, held = task.utterances
    segments, parts = learned + held, (slice(len(learned)), slice(len(learned), None))
    answers, subbands = truth(segments, task.parts.labels), None
    if isinstance(method, SubbandSvm):
        subbands, examples, _ = bands.choose(method, task.reader, segments, answers, parts)
        edges = ", ".join(f"{edge:.0f}" for edge in subbands.edges_hz)
        chosen = subbands.pre_emphasis, subbands.sinusoids, edges
        log.info("pre-emphasis %g, %d sinusoids a band, edges at %s Hz", *chosen)
    else:
        vectors = task.reader.features(segments, "phase-space vectors", phase_space_vector)
        examples = svm.Labelled(np.stack(vectors), answers)
    first, validation = map(examples.rows, parts)
    settings = svm.choose(first, validation)
    trial = svm.fit(first, settings)
    temperature = fit_temperature(svm.logits(trial, validation.vectors), validation.truth)
    info = task.info("utterance", subbands=subbands)
    svm.export(svm.fit(examples, settings), temperature, info, task.output)
    return confusion.uar(svm.judged(trial, validation))
