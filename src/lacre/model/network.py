"""A fitted neural network of SiLU units."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import softmax

_ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class PiecewiseLinearEncoder:
    """Extra inputs that each rise across one bin of a column, so a network can learn its steps."""

    columns: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def add_to(self, matrix: np.ndarray) -> np.ndarray:
        risen = (matrix[:, self.columns] - self.low) / (self.high - self.low)
        return np.hstack([matrix, risen.clip(0, 1) - 0.5])


@dataclass(frozen=True)
class Network:
    ramps: PiecewiseLinearEncoder
    sizes: tuple[int, ...]
    weights: np.ndarray

    def layers(self, flat: np.ndarray) -> list[np.ndarray]:
        """Views of a flat vector: a matrix for each layer, whose last row is its bias."""
        ends = np.cumsum([(a + 1) * b for a, b in pairwise(self.sizes)])
        parts = np.split(flat, ends[:-1])
        return [part.reshape(-1, size) for part, size in zip(parts, self.sizes[1:], strict=True)]

    def forward(self, values: np.ndarray) -> np.ndarray:
        *hidden, last = self.layers(self.weights)
        for layer in hidden:
            values = values @ layer[:-1] + layer[-1]
            values *= logistic(values)
        return values @ last[:-1] + last[-1]

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        parts = np.array_split(np.asarray(matrix, float), len(matrix) // _ROWS_AT_ONCE + 1)
        return np.concatenate([self.forward(self.ramps.add_to(part)) for part in parts])

    def predict_proba(self, matrix: np.ndarray) -> np.ndarray:
        return softmax(self.predict(matrix), axis=1)


def logistic(values: np.ndarray) -> np.ndarray:
    """The logistic function, by way of the hyperbolic tangent, which NumPy does far faster."""
    gate = np.tanh(values * 0.5)
    gate += 1
    gate *= 0.5
    return gate
