"""From a recipe's clips to the utterances that the emotion network learns from."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from emostream.arrays import Doubles, Ints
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


class Material:
    """Keeps what it has loaded, since cross-validation asks for the same clips again."""

    def __init__(self, corpora: Corpora, cache: Cache) -> None:
        self.corpora, self.cache = corpora, cache
        self.teacher = Teacher(cache)
        self.heard = functools.cache(self.teacher.hear)
        self._utterances = functools.cache(self._find_utterances)

    @functools.cached_property
    def _around(self) -> Surroundings:
        return Surroundings.recorded(self.corpora, self.cache, ["train"])

    def clips(self, recipe: EmotionRecipe) -> list[Clip]:
        """Return the recipe's clips, with the read passages cut into pieces."""
        clips = self.corpora.clips(recipe.splits, recipe.sources)
        if READ_SPEECH in recipe.sources:
            clips += [
                dataclasses.replace(passage, piece=piece)
                for passage in self.corpora.passages(recipe.splits)
                for piece in range(len(self.cache.audio(passage.path)) // PIECE_SAMPLES)
            ]
        return clips

    def examples(
        self, recipe: EmotionRecipe, clips: Sequence[Clip]
    ) -> tuple[list[Example], Doubles]:
        """Return every utterance that the speech detector finds in every take, and its chance."""
        heard = [self.heard(clip) for clip in counted(clips, "teacher")]
        weights = chances(clips, recipe.shares)
        lessons = prepare_lessons(heard, clips, recipe)
        hot, merges_calm = targets(clips, recipe.labels)
        soft = recipe.teaching.soft_share * hot.sum(axis=1, keepdims=True)
        blended = hot * (1 - soft) + lessons.verdicts * soft

        examples, example_chances = [], []
        for i, clip in enumerate(counted(clips, "takes")):
            takes = recipe.sources[clip.corpus].takes
            taught = blended[i], merges_calm[i], lessons.clips[i], lessons.frames[i]
            for number in range(takes):
                found = self._utterances(clip, number)
                spoken = sum(len(rows) for rows, _ in found)
                for rows, frame_of_step in found:
                    examples.append(Example(rows, clip.corpus, *taught, frame_of_step))
                    example_chances.append(weights[i] / takes * len(rows) / spoken)
        return examples, np.array(example_chances) / sum(example_chances)

    def _find_utterances(self, clip: Clip, number: int) -> list[tuple[NDArray[np.float16], Ints]]:
        """Return each utterance's rows, and the teacher's frame for each of its steps."""
        taken, heard = take(clip, number, self.cache, self._around), self.heard(clip)
        rows = taken["rows"]
        # The teacher heard the clean clip from its own start, at the original speed.
        at = (np.arange(len(rows)) + 0.5 - _TEACHER_LAG_STEPS) * taken["speed"]
        at = np.floor(at + (taken["start"] - heard["start"]) / STEP_SAMPLES).astype(np.int64)
        at[(at < 0) | (at >= len(heard["frames"]))] = -1
        return [
            (rows[start:end], at[start:end])
            for start, end, _ in find_utterances(rows.astype(np.float32))
            if end - start >= _SHORTEST_STEPS
        ]
