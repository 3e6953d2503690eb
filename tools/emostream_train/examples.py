"""From a recipe's clips to the utterances that the emotion network learns from."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from emostream.arrays import Doubles
from emostream.features.steps import STEP_SAMPLES
from emostream.recognition.speech import find_utterances
from emostream_train.augment import Surroundings
from emostream_train.batches import Example
from emostream_train.cache import Cache
from emostream_train.corpora import READ_SPEECH, Clip, Corpora
from emostream_train.labels import chances, targets
from emostream_train.lessons import prepare_lessons
from emostream_train.progress import counted
from emostream_train.recipe import EmotionRecipe
from emostream_train.takes import PIECE_SAMPLES, take
from emostream_train.teacher import Teacher

_SHORTEST_STEPS = 12
_TEACHER_LAG_STEPS = 2


def training_clips(recipe: EmotionRecipe, corpora: Corpora, cache: Cache) -> list[Clip]:
    """Return the recipe's clips, with the read passages cut into pieces."""
    clips = corpora.clips(recipe.splits, recipe.sources)
    if READ_SPEECH in recipe.sources:
        clips += [
            dataclasses.replace(passage, piece=piece)
            for passage in corpora.passages(recipe.splits)
            for piece in range(len(cache.audio(passage.path)) // PIECE_SAMPLES)
        ]
    return clips


def make_examples(
    recipe: EmotionRecipe, clips: Sequence[Clip], corpora: Corpora, cache: Cache
) -> tuple[list[Example], Doubles]:
    """Return every utterance that the speech detector finds in every take, and its chance."""
    teacher, around = Teacher(cache), Surroundings(corpora, cache, ["train"])
    heard = [teacher.hear(clip) for clip in counted(clips, "teacher")]
    weights = chances(clips, {name: source.share for name, source in recipe.sources.items()})
    lessons = prepare_lessons(heard, clips, weights, recipe.labels, recipe.teaching.components)
    hot, merges_calm = targets(clips, recipe.labels)
    soft = recipe.teaching.soft_share * hot.sum(axis=1, keepdims=True)
    blended = hot * (1 - soft) + lessons.verdicts * soft

    examples, example_chances = [], []
    for i, clip in enumerate(counted(clips, "takes")):
        takes, frames = recipe.sources[clip.corpus].takes, lessons.frames[i]
        for number in range(takes):
            taken = take(clip, number, cache, around)
            rows = taken["rows"]
            # The teacher heard the clean clip from its own start, at the original speed.
            at = (np.arange(len(rows)) + 0.5 - _TEACHER_LAG_STEPS) * taken["speed"]
            at = np.floor(at + (taken["start"] - heard[i]["start"]) / STEP_SAMPLES).astype(np.int64)
            at[(at < 0) | (at >= len(frames))] = -1
            found = [slice(span.start, span.end) for span in find_utterances(rows.astype(np.float32))]
            found = [part for part in found if part.stop - part.start >= _SHORTEST_STEPS]
            spoken = sum(part.stop - part.start for part in found)
            for part in found:
                examples.append(
                    Example(rows[part], blended[i], merges_calm[i], lessons.clips[i], frames, at[part])
                )
                example_chances.append(weights[i] / takes * (part.stop - part.start) / spoken)
    return examples, np.array(example_chances) / sum(example_chances)
