"""Kernel ridge regression with a Laplace kernel, whose distance is learned from its gradients.

The learned distance is that of recursive feature machines (Radhakrishnan et al., 2024).
"""

from dataclasses import replace

import numpy as np
from scipy import linalg
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from lacre.learners.request import FitRequest, Setting
from lacre.model.kernel import KernelRidge

_ROUNDS = 4


def _distances(points: np.ndarray) -> np.ndarray:
    """In single precision throughout, which halves the time and is ample for fitting."""
    squares = (points**2).sum(axis=1)
    distances = points @ (-2 * points.T)
    distances += squares
    distances += squares[:, None]
    np.fill_diagonal(distances, 0)
    return np.sqrt(np.maximum(distances, 0, out=distances), out=distances)


def _solve(similar: np.ndarray, truth: np.ndarray, ridge: float | np.ndarray) -> np.ndarray:
    system = similar.copy()
    system[np.diag_indices_from(system)] += ridge
    try:
        factor = linalg.cho_factor(system.T, overwrite_a=True, check_finite=False)
    except linalg.LinAlgError:
        # Among many equal rows, rounding outweighs a small ridge.
        return _solve(similar, truth, 10 * ridge)
    return linalg.cho_solve(factor, truth)


def kernel(request: FitRequest) -> tuple[KernelRidge, Setting]:
    matrix, weight = request.train.matrix, request.train.weight
    truth = (
        np.eye(request.classes)[request.train.truth]
        if request.classes
        else request.train.truth[:, None]
    )
    mean = np.average(truth, axis=0, weights=weight)
    truth = (truth - mean).astype(np.float32)
    projection = np.eye(matrix.shape[1], dtype=np.float32)
    ridge = request.setting.get("ridge", 0.03)
    best: tuple[float, KernelRidge, Setting] | None = None
    for step in range(1, 1 + (_ROUNDS if request.watch else round(request.setting["rounds"]))):
        start = request.deadline.now()
        spread = np.sqrt(2 * (matrix @ projection).var(axis=0).sum())
        projection = projection / np.float32(2 * spread or 1)
        points = matrix @ projection
        distances = _distances(points)
        similar = np.exp(-distances)
        trials = []
        for each in (0.003, 0.03, 0.3) if request.watch and step == 1 else (ridge,):
            solved = _solve(similar, truth, each if weight is None else each / weight)
            machine = KernelRidge(projection, points, solved, mean)
            trials.append((*_judged(request, machine, step), each))
        loss, machine, ridge = min(trials, key=lambda trial: trial[0])
        if best is not None and loss >= best[0]:
            break
        best = loss, machine, {"ridge": ridge, "rounds": step, "sharpness": machine.sharpness}
        if request.deadline.left < 2 * (request.deadline.now() - start) / len(trials):
            break
        projection = _along_gradients(machine, similar, distances)
    assert best is not None
    return best[1], best[2]


def _judged(request: FitRequest, machine: KernelRidge, step: int) -> tuple[float, KernelRidge]:
    if request.watch is None:
        return -step, replace(machine, sharpness=request.setting["sharpness"])
    raw = machine.predict(request.watch.matrix)
    if not request.classes:
        return request.loss_of(raw), machine
    found = minimize_scalar(lambda s: request.loss_of(softmax(s * raw, axis=1)), bounds=(0.5, 20))
    return found.fun, replace(machine, sharpness=float(found.x))


def _along_gradients(
    machine: KernelRidge, similar: np.ndarray, distances: np.ndarray
) -> np.ndarray:
    """A projection that stretches the directions in which the prediction changes."""
    rows = slice(None, None, len(similar) // 1500 + 1)
    slope = np.where(distances[rows] > 1e-2, similar[rows] / np.maximum(distances[rows], 1e-2), 0)
    outer = 0
    for weights in machine.coefficients.T[-1 if machine.coefficients.shape[1] == 2 else 0 :]:
        pull = slope @ (weights[:, None] * machine.centres)
        gradients = (
            pull - (slope @ weights)[:, None] * machine.centres[rows]
        ) @ machine.projection.T
        outer = outer + gradients.T @ gradients
    values, vectors = np.linalg.eigh(outer)
    return (vectors * np.maximum(values, 0) ** 0.5).astype(np.float32)
