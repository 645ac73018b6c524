"""Penalised linear and logistic regression on a sparse matrix, by a truncated Newton method.

scikit-learn's solvers lack what text needs: a penalty for each coefficient, and a deadline.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.special import expit, log_softmax

from lacre.learners.deadline import Deadline
from lacre.learners.request import EncodedRows

_MOST_STEPS, _MOST_DIRECTIONS = 30, 25


class SparseRegression:
    """Coefficients have a row for each column and a last one for the intercept.

    They have a column for each class, or a single one for two classes or a value.
    """

    def __init__(self, rows: EncodedRows, classes: int) -> None:
        self.matrix, self.classes = sparse.csr_array(rows.matrix, dtype=np.float32), classes
        weight = np.ones(len(rows.truth)) if rows.weight is None else rows.weight
        self.weight = weight.astype(np.float32)[:, None]
        truth = rows.truth[:, None]
        self.truth = (truth == np.arange(classes) if classes > 2 else truth).astype(np.float32)
        self.squares = sparse.csr_array(
            (self.matrix.data**2, self.matrix.indices, self.matrix.indptr), self.matrix.shape
        )

    def solve(
        self,
        penalty: np.ndarray,
        deadline: Deadline,
        start: np.ndarray | None = None,
        tolerance: float = 0.01,
    ) -> np.ndarray:
        """Minimises the summed loss plus half of each squared coefficient times its penalty."""
        penalty = np.vstack([penalty, np.full_like(penalty[:1], 1e-3)], dtype=np.float32)
        shape = len(penalty), self.truth.shape[1]
        found = np.zeros(shape, np.float32) if start is None else start
        scores = scores_of(self.matrix, found)
        loss, predicted = self._loss(scores, found, penalty)
        for _step in range(_MOST_STEPS):
            slope = _pull(self.matrix, self.weight * (predicted - self.truth)) + penalty * found
            step = self._newton_step(slope, predicted, penalty, deadline)
            moved = scores_of(self.matrix, step)
            for length in (1.0, 0.5, 0.25, 0.1, 0.01):
                tried = found + length * step
                lower, predicted = self._loss(scores + length * moved, tried, penalty)
                if lower < loss:
                    break
            else:
                break
            found, scores, gain, loss = tried, scores + length * moved, loss - lower, lower
            if (gain < tolerance * loss and length == 1) or deadline.left <= 0:
                break
        return found

    def _loss(
        self, scores: np.ndarray, coefficients: np.ndarray, penalty: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """With the predictions."""
        if self.classes > 2:
            logs = log_softmax(scores, axis=1)
            # The floor keeps products from turning subnormal, on which a processor crawls.
            each, predicted = -self.truth * logs, np.exp(np.maximum(logs, -20))
        elif self.classes:
            each = np.logaddexp(0, scores) - self.truth * scores
            predicted = expit(scores.clip(-15, 15))
        else:
            each, predicted = (scores - self.truth) ** 2 / 2, scores
        held_back = np.sum(penalty * coefficients**2, dtype=float) / 2
        return float(np.sum(self.weight * each, dtype=float) + held_back), predicted

    def _newton_step(
        self, slope: np.ndarray, predicted: np.ndarray, penalty: np.ndarray, deadline: Deadline
    ) -> np.ndarray:
        doubt = self.weight * (predicted * (1 - predicted) if self.classes else 1)

        def curved(direction: np.ndarray) -> np.ndarray:
            change = scores_of(self.matrix, direction)
            if self.classes > 2:
                change -= np.sum(predicted * change, axis=1, keepdims=True)
            change *= self.weight * predicted if self.classes > 2 else doubt
            return _pull(self.matrix, change) + penalty * direction

        # Among n-grams that occur together the full diagonal misleads (Hsia et al., 2018).
        diagonal = penalty + 0.03 * _pull(self.squares, doubt)
        return _conjugate_gradients(curved, -slope, diagonal, deadline)


def scores_of(matrix: sparse.csr_array, coefficients: np.ndarray) -> np.ndarray:
    return matrix @ coefficients[:-1] + coefficients[-1]


def _pull(matrix: sparse.csr_array, errors: np.ndarray) -> np.ndarray:
    return np.vstack([matrix.T @ errors, errors.sum(axis=0)])


def _conjugate_gradients(
    times: Callable[[np.ndarray], np.ndarray],
    wanted: np.ndarray,
    diagonal: np.ndarray,
    deadline: Deadline,
) -> np.ndarray:
    found, direction = np.zeros_like(wanted), wanted / diagonal
    first = size = np.vdot(wanted, direction)
    for done in range(_MOST_DIRECTIONS):
        if size <= 0.02 * first or (done > 2 and deadline.left <= 0):
            break
        bent = times(direction)
        length = size / np.vdot(direction, bent)
        found += length * direction
        wanted = wanted - length * bent
        eased, before = wanted / diagonal, size
        size = np.vdot(wanted, eased)
        direction = eased + size / before * direction
    return found
