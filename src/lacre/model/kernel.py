"""A fitted kernel ridge regression."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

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
        return self.mean + np.concatenate(
            [np.exp(-distances(part, self.centres)) @ self.coefficients for part in parts]
        )

    def predict_proba(self, matrix: np.ndarray) -> np.ndarray:
        return softmax(self.sharpness * self.predict(matrix), axis=1)


def distances(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Worked out in double precision, and given in that of the points."""
    ours, theirs = np.asarray(points, float), np.asarray(centres, float)
    squares = ours @ theirs.T
    squares *= -2
    squares += np.einsum("ij,ij->i", ours, ours)[:, None]
    squares += np.einsum("ij,ij->i", theirs, theirs)
    squares = squares.astype(points.dtype, copy=False)
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)
