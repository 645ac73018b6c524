"""Predictions beside the truth: the input of every metric."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class Scored:
    truth: np.ndarray
    """Class codes, or values."""
    predicted: np.ndarray
    """Probabilities with a column for each class, or values."""
    threshold: float | None = None
    weight: np.ndarray | None = None
    entity: np.ndarray | None = None
    """Equal for rows that are not independent of each other."""
    overlap: float = 1.0
    """How much the variance grows because the models behind the predictions shared rows."""

    @property
    def classes(self) -> int:
        return self.predicted.shape[1] if self.predicted.ndim == 2 else 0

    @property
    def task(self) -> str:
        if not self.classes:
            return "regression"
        return "multiclass" if self.threshold is None else "binary"

    @cached_property
    def weights(self) -> np.ndarray:
        return np.ones(len(self.truth)) if self.weight is None else self.weight.astype(float)

    @cached_property
    def labels(self) -> np.ndarray:
        return decide(self.predicted, self.threshold)

    def confusion(self, weights: np.ndarray) -> np.ndarray:
        """One matrix, true class by predicted class, for each row of weights."""
        rows, size = len(self.truth), self.classes
        cell = self.truth * size + self.labels
        cells = sparse.csr_array((np.ones(rows), cell, np.arange(rows + 1)), (rows, size * size))
        return (weights @ cells).reshape(-1, size, size)

    def take(self, rows: np.ndarray) -> "Scored":
        return replace(
            self,
            truth=self.truth[rows],
            predicted=self.predicted[rows],
            weight=None if self.weight is None else self.weight[rows],
            entity=None if self.entity is None else self.entity[rows],
        )


def decide(probabilities: np.ndarray, threshold: float | None) -> np.ndarray:
    """Class codes: positive at or above the threshold, or else the likeliest class."""
    if threshold is None:
        return probabilities.argmax(axis=1)
    return (probabilities[:, 1] >= threshold).astype(int)
