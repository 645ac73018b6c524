"""A fitted linear or logistic regression."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax


@dataclass(frozen=True)
class Linear:
    """Its fields have scikit-learn's names, by which coefficients are read off any estimator."""

    coef_: np.ndarray
    intercept_: np.ndarray

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        return matrix @ self.coef_.T + self.intercept_

    def predict_proba(self, matrix: np.ndarray) -> np.ndarray:
        scores = self.predict(matrix)
        if scores.shape[1] > 1:
            return softmax(scores, axis=1)
        return np.hstack([1 - (second := expit(scores)), second])
