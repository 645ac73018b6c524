"""A fitted sum of curves: one for each column, and perhaps a smooth surface over all of them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from lacre.model.encoder import squash
from lacre.model.kernel import distances
from lacre.model.network import PiecewiseLinearEncoder

_ROWS_AT_ONCE = 2000


@dataclass(frozen=True)
class Surface:
    """How alike a row is to each of some rows that were learned, by the Matérn 3/2 kernel."""

    relevance: np.ndarray
    centres: np.ndarray

    def likeness(self, matrix: np.ndarray) -> np.ndarray:
        points = squash(matrix.astype(float)) * self.relevance
        distance = distances(points, self.centres)
        return (1 + distance) * np.exp(-distance)


@dataclass(frozen=True)
class Curves:
    ramps: PiecewiseLinearEncoder
    surface: Surface | None
    coefficients: np.ndarray
    """A row for each column, then for each ramp, then for each of the surface's centres."""
    intercept: np.ndarray

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        parts = np.array_split(np.asarray(matrix, float), len(matrix) // _ROWS_AT_ONCE + 1)
        return self.intercept + np.concatenate([self._sum(part) for part in parts])

    def predict_proba(self, matrix: np.ndarray) -> np.ndarray:
        return softmax(self.predict(matrix), axis=1)

    def _sum(self, matrix: np.ndarray) -> np.ndarray:
        terms = self.ramps.add_to(matrix)
        total = terms @ self.coefficients[: terms.shape[1]]
        if self.surface:
            total += self.surface.likeness(matrix) @ self.coefficients[terms.shape[1] :]
        return total
