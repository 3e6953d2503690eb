"""Making a stranger's ordinary speech come out neutral.

Trained on a few acted corpora, a network hears every unfamiliar voice with much the same offset,
mostly towards anger. Teaching it that read speech is neutral is no cure: it learns that all
unfamiliar voices are, whatever they express. So the offset alone is removed, after training.
"""

import numpy as np
from sklearn.linear_model import Ridge

from emostream.arrays import Flags, Floats


def settle_strangers(
    head: tuple[Floats, Floats], acted: Floats, is_neutral: Flags, read: Floats, share: float
) -> tuple[Floats, Floats]:
    """Return a linear head (matrix, bias) that takes `share` of the offset off unfamiliar voices.

    `acted` and `read` are the head's inputs, a row per example. Unfamiliarity is a projection that
    is 0 for the mean acted clip and 1 for the mean read one. The offset is how far the logits of
    read speech lie from those of acted neutral speech.
    """
    matrix, bias = head
    both, centre = np.vstack((acted, read)), acted.mean(axis=0)
    scale = both.std(axis=0) + 0.1 * both.std(axis=0).mean()
    is_read = np.arange(len(both)) >= len(acted)
    direction = Ridge(alpha=0.1 * len(both)).fit(both / scale, is_read).coef_ / scale
    direction /= direction @ (read.mean(axis=0) - centre)
    offset = share * (read.mean(axis=0) - acted[is_neutral].mean(axis=0)) @ matrix
    settled = matrix - np.outer(direction, offset), bias + centre @ direction * offset
    return settled[0].astype(np.float32), settled[1].astype(np.float32)
