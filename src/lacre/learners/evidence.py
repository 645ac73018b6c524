"""A linear or logistic fit in which each group of terms has a penalty of its own.

The penalties are those that make the train rows likeliest (MacKay's evidence framework, 1992), so
no held-out row is spent on finding them.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from lacre.learners.request import FitRequest

_ROUNDS = 6
# A group's variance is drawn towards that of its family, as if by this many more terms.
_POOLING = 2.0
_FIRST_VARIANCE = 0.3


@dataclass(frozen=True)
class Terms:
    matrix: np.ndarray
    group: np.ndarray
    """For each term, its group, numbered from 0. The terms of a group share one variance."""
    family: np.ndarray
    """For each group, the kind of group that it is, numbered from 0."""


def fit_by_evidence(terms: Terms, request: FitRequest) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients and the intercepts, with a column for each class, or one for a value."""
    weight = np.ones(request.rows) if request.train.weight is None else request.train.weight
    centre = np.average(terms.matrix, axis=0, weights=weight)
    matrix = np.hstack([terms.matrix - centre, np.ones((request.rows, 1))], dtype=np.float32)
    likelihood = (_Classes if request.classes else _Values)(matrix, request, weight)
    spread = np.bincount(terms.group, np.mean(matrix[:, :-1] ** 2, axis=0))
    variance = (_FIRST_VARIANCE / np.maximum(np.bincount(terms.family, spread), 1e-3))[terms.family]
    for _round in range(_ROUNDS):
        start = request.deadline.now()
        penalty = np.append(1 / variance[terms.group], 1e-2)
        coefficients, root = likelihood.solve(penalty)
        if request.deadline.left < 1.5 * (request.deadline.now() - start):
            break
        # How far the rows, and not the penalty, have settled each term: from 0 to 1.
        settled = np.clip(1 - penalty * np.sum(root**2, axis=0), 1e-9, 1)
        likelihood.learn_noise(coefficients, settled.sum())
        sizes = np.sum(coefficients**2, axis=1) / max(request.classes - 1, 1)
        variance = _variances(terms, sizes[:-1], settled[:-1])
    return coefficients[:-1], coefficients[-1] - centre @ coefficients[:-1]


def _variances(terms: Terms, sizes: np.ndarray, settled: np.ndarray) -> np.ndarray:
    size, count = (np.bincount(terms.group, each) for each in (sizes, settled))
    usual = np.bincount(terms.family, size) / np.maximum(np.bincount(terms.family, count), 1e-9)
    return np.clip((size + _POOLING * usual[terms.family]) / (count + _POOLING), 1e-8, 1e4)


def _inverse_root(curvature: np.ndarray, penalty: np.ndarray) -> np.ndarray:
    """R, such that R'R is the covariance of the coefficients."""
    # The floor outweighs what single precision has rounded away.
    system = curvature + np.diag(np.maximum(penalty, 1e-5 * np.diag(curvature)))
    return linalg.lapack.dtrtri(linalg.cholesky(system, lower=True), lower=True)[0]


def _gram(matrix: np.ndarray, weight: np.ndarray) -> np.ndarray:
    weighted = matrix * np.sqrt(weight, dtype=np.float32)[:, None]
    return (weighted.T @ weighted).astype(float)


class _Values:
    def __init__(self, matrix: np.ndarray, request: FitRequest, weight: np.ndarray) -> None:
        self.matrix, self.truth, self.weight = matrix, request.train.truth[:, None], weight
        self.gram, self.noise = _gram(matrix, weight), 0.3
        self.pull = matrix.T @ (self.truth * weight[:, None])

    def solve(self, penalty: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        root = _inverse_root(self.gram / self.noise, penalty)
        return root.T @ (root @ self.pull) / self.noise, root

    def learn_noise(self, coefficients: np.ndarray, settled: float) -> None:
        errors = (self.matrix @ coefficients.astype(np.float32) - self.truth).ravel()
        self.noise = max(self.weight @ errors**2 / max(len(errors) - settled, 1), 1e-4)


class _Classes:
    def __init__(self, matrix: np.ndarray, request: FitRequest, weight: np.ndarray) -> None:
        self.matrix, self.weight = matrix, weight[:, None]
        self.truth = np.eye(request.classes)[request.train.truth]
        self.coefficients = np.zeros((matrix.shape[1], request.classes))
        shares = np.log(np.average(self.truth, axis=0, weights=weight) + 1e-6)
        self.coefficients[-1] = shares - shares.mean()

    def solve(self, penalty: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """All classes share one curvature, in whose coordinates a few steps find the optimum."""
        chances = softmax(self.matrix @ self.coefficients.astype(np.float32), axis=1)
        doubt = np.sum(self.weight * chances * (1 - chances), axis=1) / (chances.shape[1] - 1)
        root = _inverse_root(_gram(self.matrix, doubt), penalty)

        def moved(step: np.ndarray) -> np.ndarray:
            return self.coefficients + root.T @ step.reshape(self.coefficients.shape)

        def loss(step: np.ndarray) -> tuple[float, np.ndarray]:
            tried = moved(step)
            logs = log_softmax((self.matrix @ tried.astype(np.float32)).astype(float), axis=1)
            errors = (self.weight * (np.exp(logs) - self.truth)).astype(np.float32)
            held_back = penalty[:, None] * tried
            value = np.sum(held_back * tried) / 2 - np.sum(self.weight * self.truth * logs)
            return value, (root @ (self.matrix.T @ errors + held_back)).ravel()

        options = {"maxiter": 10, "ftol": 1e-5}
        start = np.zeros(self.coefficients.size)
        self.coefficients = moved(
            minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x
        )
        return self.coefficients, root

    def learn_noise(self, coefficients: np.ndarray, settled: float) -> None:
        """The probabilities already say how noisy the classes are."""
