"""A fitted encoder: from typed columns to the matrix that an estimator reads."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer

from lacre.model.design import capped

# Trees work in single precision, which ends a little above this.
_LARGEST = 1e37


@dataclass(frozen=True)
class Encoder:
    transformer: ColumnTransformer
    categories: int
    """For `native` inputs: how many of the first columns are category codes."""

    def transform(self, features: pd.DataFrame) -> np.ndarray:
        return as_matrix(self.transformer.transform(features))


class Ranks(TransformerMixin, BaseEstimator):
    """Each number's place among its column's, from 0 to 1.

    scikit-learn's `QuantileTransformer` gives the same, but takes seconds on a wide table.
    """

    def fit(self, matrix: np.ndarray, y: object = None) -> "Ranks":
        ordered = np.sort(matrix[:: len(matrix) // 10_000 + 1], axis=0)
        places = np.linspace(0, len(ordered) - 1, min(100, len(ordered)))
        self.quantiles_ = np.ascontiguousarray(ordered[places.round().astype(int)].T)
        return self

    def transform(self, matrix: np.ndarray) -> np.ndarray:
        shares = np.linspace(0, 1, self.quantiles_.shape[1])
        # From below and from above, so that a value which many rows share gets their middle.
        both = [
            np.interp(values, knots, shares) + 1 - np.interp(-values, -knots[::-1], shares)
            for values, knots in zip(matrix.T, self.quantiles_, strict=True)
        ]
        return np.transpose(both) / 2


def as_matrix(encoded: np.ndarray) -> np.ndarray:
    return capped(np.asarray(encoded, float), _LARGEST)


def squash(matrix: np.ndarray) -> np.ndarray:
    """Standardised values with their outliers drawn smoothly inside ±4."""
    matrix = capped(matrix, _LARGEST)
    return matrix / np.sqrt(1 + (matrix / 4) ** 2)
