"""From probabilities to a class."""

import numpy as np


def decide(probabilities: np.ndarray, threshold: float | None) -> np.ndarray:
    """Class codes: positive at or above the threshold, or else the likeliest class."""
    if threshold is None:
        return probabilities.argmax(axis=1)
    return (probabilities[:, 1] >= threshold).astype(int)
