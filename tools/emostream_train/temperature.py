"""Making a trained model's confidence mean what it says."""

import numpy as np
from scipy import optimize, special

from emostream.arrays import Floats, Ints


def fit_temperature(logits: Floats, truth: Ints) -> float:
    """Return the divisor of held-out logits that makes their probabilities mean what they say.

    A few right answers do not prove certainty, so the targets are smoothed by Laplace's rule.
    """
    labels = logits.shape[1]
    targets = (np.eye(labels)[truth] * len(truth) + 1 / labels) / (len(truth) + 1)

    def loss(log_temperature: float) -> float:
        return float(-(targets * special.log_softmax(logits / np.exp(log_temperature), 1)).sum())

    return float(np.exp(optimize.minimize_scalar(loss, bounds=(-2.5, 3)).x))
