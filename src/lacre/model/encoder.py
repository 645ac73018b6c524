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


class Levels(TransformerMixin, BaseEstimator):
    """Category codes as one column for each level; with `most=None`, numbered afresh from 0.

    The levels after the commonest `most` share a last column. An unseen level gets zeros, or a
    blank. scikit-learn's encoders give the same, but take longer than a small model's whole fit.
    """

    def __init__(self, most: int | None = None, drop_first: bool = False) -> None:
        self.most, self.drop_first = most, drop_first

    def fit(self, codes: pd.DataFrame, y: object = None) -> "Levels":
        self.places_, self.widths_ = [], []
        for column in np.asarray(codes).T:
            counts = np.bincount(column + 1, minlength=1)  # a blank's code is -1
            seen = np.flatnonzero(counts)
            common = np.sort(seen[np.argsort(counts[seen], kind="stable")][-(self.most or 0) :])
            places = np.full(len(counts) + 1, -1)
            places[seen], places[common] = len(common), np.arange(len(common))
            self.places_.append(places - self.drop_first)
            self.widths_.append(int(places.max()) + 1 - self.drop_first)
        return self

    def transform(self, codes: pd.DataFrame) -> np.ndarray:
        pairs = zip(np.asarray(codes).T, self.places_, strict=True)
        found = np.column_stack([places.take(each + 1, mode="clip") for each, places in pairs])
        if self.most is None:
            return np.where(found < 0, np.nan, found)
        hot = np.zeros((len(found), sum(self.widths_)), np.int8)
        rows, columns = np.nonzero(found >= 0)
        hot[rows, found[rows, columns] + np.cumsum([0, *self.widths_])[columns]] = 1
        return hot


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
