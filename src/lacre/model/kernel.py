"""A fitted kernel ridge regression."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from sklearn.metrics.pairwise import euclidean_distances

_ROWS_AT_ONCE = 2000


@dataclass(frozen=True)
class KernelRidge:
    projection: np.ndarray
    centres: np.ndarray
    coefficients: np.ndarray
    mean: np.ndarray
    sharpness: float = 1.0

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        points = matrix @ self.projection
        parts = np.array_split(points, len(points) // _ROWS_AT_ONCE + 1)
        centres = self.centres.astype(points.dtype)
        return self.mean + np.concatenate(
            [np.exp(-euclidean_distances(part, centres)) @ self.coefficients for part in parts]
        )

    def predict_proba(self, matrix: np.ndarray) -> np.ndarray:
        return softmax(self.sharpness * self.predict(matrix), axis=1)
