"""Labels across corpora. Only RAVDESS tells calm from neutral; elsewhere neutral means either."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from emostream.arrays import Doubles, Flags, Floats
from emostream_train.corpora import Clip

_NEUTRAL_LEAN = 0.25


def targets(clips: Sequence[Clip], labels: Sequence[str]) -> tuple[Floats, Flags]:
    """Return one-hot rows, zero for an emotion outside `labels`, and which clips merge calm."""
    hot = np.array([[clip.emotion == label for label in labels] for clip in clips], np.float32)
    return hot, np.array([clip.corpus != "ravdess" for clip in clips])


def log_probabilities(logits: Tensor, merges_calm: Tensor, labels: Sequence[str]) -> Tensor:
    """Return the log softmax. For merging examples, neutral and calm both stand for either.

    They lean towards neutral, or ordinary speech would be called calm as often as not.
    """
    plain = logits.log_softmax(-1)
    if "calm" not in labels:
        return plain
    neutral, calm = plain[..., labels.index("neutral")], plain[..., labels.index("calm")]
    either = torch.lerp(torch.logaddexp(neutral, calm), neutral, _NEUTRAL_LEAN)
    is_either = torch.tensor([label in ("neutral", "calm") for label in labels])
    merging = merges_calm.reshape(-1, *[1] * (logits.ndim - 1))
    return torch.where(merging & is_either, either[..., None], plain)


def chances(clips: Sequence[Clip], shares: Mapping[str, float]) -> Doubles:
    """Give each corpus its share, spread evenly over its emotions."""
    sizes = Counter((clip.corpus, clip.emotion) for clip in clips)
    emotions = Counter(corpus for corpus, _ in sizes)
    weights = [shares[c.corpus] / emotions[c.corpus] / sizes[c.corpus, c.emotion] for c in clips]
    return np.asarray(np.divide(weights, sum(weights)))
