"""A blend's weights and calibration, from predictions out of fold."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar

from lacre.model.predictors import Mixture

_STEPS = 25


def fit_mixture(
    predictions: dict[str, np.ndarray], truth: np.ndarray, weight: np.ndarray | None, metric: str
) -> Mixture:
    """Greedy selection with replacement, then temperature scaling."""
    names, rows = list(predictions), np.arange(len(truth))
    classes = predictions[names[0]].ndim == 2
    stack = np.array([each[rows, truth] if classes else each for each in predictions.values()])

    def loss(values: np.ndarray) -> np.ndarray:
        if classes:
            each = -np.log(np.maximum(values, 1e-12))
        else:
            each = np.abs(values - truth) ** (1 if metric == "mae" else 2)
        return np.average(each, axis=-1, weights=weight)

    counts, total = np.zeros(len(names)), np.zeros(len(truth))
    for step in range(1, _STEPS + 1):
        best = loss((total + stack) / step).argmin()
        counts[best], total = counts[best] + 1, total + stack[best]
    mixture = Mixture({name: float(n / _STEPS) for name, n in zip(names, counts, strict=True) if n})
    if not classes:
        return mixture

    def penalised(log_sharpness: float) -> float:
        given = replace(mixture, sharpness=np.exp(log_sharpness)).combine(predictions)[rows, truth]
        # The prior keeps a few rows that happen to be all right from promising certainty.
        return float(loss(given)) * len(truth) + 4 * log_sharpness**2

    best = minimize_scalar(
        penalised, bounds=(-1.5, 1.5), method="bounded", options={"xatol": 0.005}
    )
    return replace(mixture, sharpness=float(np.exp(best.x)))
