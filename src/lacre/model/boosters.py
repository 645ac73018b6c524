"""Fitted boosters, on a matrix whose first columns are category codes.

Each predicts on one thread, because `predict_in_parts` shares the rows among the cores.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class FittedBooster:
    """A booster with scikit-learn's methods."""

    model: Any
    categories: int = 0
    progress: float = 1.0
    """The share of its rounds that it had time for."""

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        return self.model.predict(matrix)

    def predict_proba(self, matrix: np.ndarray) -> np.ndarray:
        return self.model.predict_proba(matrix)


class FittedCatBoost(FittedBooster):
    def predict(self, matrix: np.ndarray) -> np.ndarray:
        return self.model.predict(with_categories(matrix, self.categories), thread_count=1)

    def predict_proba(self, matrix: np.ndarray) -> np.ndarray:
        return self.model.predict_proba(with_categories(matrix, self.categories), thread_count=1)


def with_categories(matrix: np.ndarray, count: int) -> pd.DataFrame | np.ndarray:
    """CatBoost takes categories only as whole numbers."""
    if not count:
        return matrix
    codes = pd.DataFrame(np.nan_to_num(matrix[:, :count], nan=-1).astype(np.int32))
    return codes.join(pd.DataFrame(matrix[:, count:], columns=range(count, matrix.shape[1])))


@dataclass(frozen=True)
class BoostedTrees:
    """LightGBM's own booster, as it is left by a fit that went round by round."""

    booster: Any

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        return self.booster.predict(matrix.astype(np.float32), num_threads=1)

    def predict_proba(self, matrix: np.ndarray) -> np.ndarray:
        scores = self.predict(matrix)
        return np.column_stack([1 - scores, scores]) if scores.ndim == 1 else scores
