"""How much each column counts in a Gaussian process's distance between two rows."""

import numpy as np
from scipy import linalg

from lacre.learners.request import FitRequest
from lacre.model.encoder import squash

_STEPS, _BATCH, _RATE = 30, 256, 0.2


def relevance_of_columns(request: FitRequest, rng: np.random.Generator) -> np.ndarray:
    """Climbs the marginal likelihood of small batches with Adam. Classes count as 0s and 1s."""
    matrix, truth = squash(request.train.matrix.astype(float)), request.train.truth
    targets = np.eye(request.classes)[truth] if request.classes else truth[:, None]
    targets = targets[:, request.classes == 2 :] - targets[:, request.classes == 2 :].mean(axis=0)
    targets = targets / (targets.std() or 1)
    # Logarithms of: each column's relevance, the surface's variance, and the noise's.
    first = -0.5 * np.log(max(matrix.var(axis=0).sum(), 1))
    state = np.append(np.full(matrix.shape[1], first), [0, -1.2])
    momentum, energy = np.zeros((2, len(state)))
    deadline, batch = request.deadline.share(0.4), min(_BATCH, request.rows)
    for step in range(1, _STEPS + 1):
        rows = rng.choice(request.rows, batch, replace=False)
        slope = log_likelihood_slope(state, matrix[rows], targets[rows]) * request.rows / batch
        # A prior that the columns are alike keeps a few rows from singling some out by chance.
        slope[:-2] -= state[:-2] - state[:-2].mean()
        momentum += 0.3 * (slope - momentum)
        energy += (slope**2 - energy) / min(step, 10)
        state += _RATE * min(1, 2 - 2 * step / (_STEPS + 1)) * momentum / (np.sqrt(energy) + 1e-6)
        if deadline.left <= 0:
            break
    return np.exp(state[:-2])


def log_likelihood_slope(state: np.ndarray, matrix: np.ndarray, targets: np.ndarray) -> np.ndarray:
    points, (signal, noise) = matrix * np.exp(state[:-2]), np.exp(state[-2:])
    squares = np.sum(points**2, axis=1)
    distance = np.sqrt(np.maximum(squares + squares[:, None] - 2 * points @ points.T, 0))
    decay = signal * np.exp(-distance)
    covariance = (1 + distance) * decay
    root = linalg.cholesky(covariance + (noise + 1e-4) * np.eye(len(points)), lower=True)
    root = linalg.lapack.dtrtri(root, lower=True)[0]
    inverse = root.T @ root
    solved = inverse @ targets
    surprise = solved @ solved.T - targets.shape[1] * inverse
    pull = surprise * decay
    columns = np.sum(points * (pull @ points), axis=0) - pull.sum(axis=1) @ points**2
    return np.append(columns, [np.sum(surprise * covariance) / 2, noise * np.trace(surprise) / 2])
