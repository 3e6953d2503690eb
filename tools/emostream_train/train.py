"""Training on a user's own recordings."""

import logging
from collections import Counter
from pathlib import Path

from emostream.audio.files import StrPath
from emostream.errors import DataError
from emostream.outputs import check_output
from emostream.recognition.model import Model
from emostream_train import methods
from emostream_train.cache import user_cache
from emostream_train.datasets import load_clips
from emostream_train.evaluate import score_clips
from emostream_train.splits import split
from emostream_train.spoken import Reader

log = logging.getLogger(__name__)


def train(
    source: StrPath,
    output: StrPath,
    *,
    recipe: str = "default",
    parent: StrPath | None = None,
    mix_speakers: bool = False,
    cache: Path | None = None,
) -> Model:
    """Write a model for the labels of a folder or a table. An interrupted run resumes.

    `parent` is the model that the default recipe goes on from. With `mix_speakers`, a voice may be
    both learned from and validated on.
    """
    method, clips = methods.load_method(recipe), load_clips(source)
    if parent and not isinstance(method, methods.FineTune):
        raise DataError(f"{recipe}: this recipe starts from nothing, and takes no parent")
    start = Model(parent or "default")
    check_output(Path(output), [source, recipe, start.path, *(clip.path for clip in clips)])
    parts = split(clips, (method.validation_share, method.test_share), mix_speakers=mix_speakers)
    sizes = sorted(Counter(clip.emotion for clip in clips).items())
    log.info("clips: %s", ", ".join(f"{count} {label}" for label, count in sizes))
    log.info("%d for training, %d for validation and %d for testing", *map(len, parts))

    task = methods.Task(parts, Reader(user_cache(cache)), Path(output))
    # Each method is imported alone, since the SVMs need not wait for torch.
    if isinstance(method, methods.FineTune):
        from emostream_train.fine_tune import fine_tune

        score = fine_tune(task, method, start)
    elif isinstance(method, methods.FrftLstm):
        from emostream_train.papers import frft_lstm

        score = frft_lstm.train(task, method)
    else:
        from emostream_train.papers import svm_models

        score = svm_models.train(task, method)
    log.info("UAR %.1f on the validation part's utterances", score)
    model = Model(output)
    if len({clip.emotion for clip in parts.test} & set(parts.labels)) > 1:
        log.info("UAR %.1f on the test part", score_clips(parts.test, model=model).uar)
    return model
