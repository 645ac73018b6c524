"""A fitted encoder: from typed columns to the matrix that an estimator reads."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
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


def as_matrix(encoded: np.ndarray) -> np.ndarray:
    return capped(np.asarray(encoded, float), _LARGEST)


def squash(matrix: np.ndarray) -> np.ndarray:
    """Standardised values with their outliers drawn smoothly inside ±4."""
    matrix = capped(matrix, _LARGEST)
    return matrix / np.sqrt(1 + (matrix / 4) ** 2)
