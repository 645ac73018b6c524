"""A blend's weights and calibration, from predictions out of fold."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar

from lacre.learners.outputs import is_amount
from lacre.model.predictors import Mixture

_STEPS = 25
_FEWEST_ROWS = 30
# How far from 1 the slope of a calibration's line is expected to lie.
_USUAL_TILT = 0.05


def fit_mixture(
    predictions: dict[str, np.ndarray], truth: np.ndarray, weight: np.ndarray | None, metric: str
) -> Mixture:
    """Greedy selection with replacement, then calibration."""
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
        plain = metric == "mae" or len(truth) < _FEWEST_ROWS
        return mixture if plain else _calibrated(mixture, predictions, truth, weight)

    def penalised(log_sharpness: float) -> float:
        given = replace(mixture, sharpness=np.exp(log_sharpness)).combine(predictions)[rows, truth]
        # The prior keeps a few rows that happen to be all right from promising certainty.
        return float(loss(given)) * len(truth) + 4 * log_sharpness**2

    best = minimize_scalar(
        penalised, bounds=(-1.5, 1.5), method="bounded", options={"xatol": 0.005}
    )
    return replace(mixture, sharpness=float(np.exp(best.x)))


def _calibrated(
    mixture: Mixture,
    predictions: dict[str, np.ndarray],
    truth: np.ndarray,
    weight: np.ndarray | None,
) -> Mixture:
    """An average of cautious models is too flat, so it is tilted as far as the rows justify."""
    weight = np.ones(len(truth)) if weight is None else weight
    if amount := is_amount(truth):
        mixture = _restrained(mixture, predictions, truth, weight)
    mean = mixture.combine(predictions)
    # An amount is tilted about zero, which keeps it positive.
    pivot = 0.0 if amount else float(np.average(mean, weights=weight))
    lever = (mean - pivot) / (np.abs(mean - pivot).max() or 1)
    moment, pulls = weight @ (lever * (mean - pivot)), weight * lever * (truth - mean)
    if not moment:
        return mixture
    tilt, doubt = pulls.sum() / moment, np.sum((pulls / moment) ** 2)
    slope = 1 + float(tilt * _USUAL_TILT**2 / (_USUAL_TILT**2 + doubt))
    return replace(mixture, slope=slope, intercept=pivot * (1 - slope))


def _restrained(
    mixture: Mixture, predictions: dict[str, np.ndarray], truth: np.ndarray, weight: np.ndarray
) -> Mixture:
    """Members that learn logarithms multiply their effects, and so overshoot on a rare row.

    The blend is kept near its lowest member, unless the rows show that the high ones are right.
    """

    def error(tried: Mixture) -> float:
        return float(np.average((tried.combine(predictions) - truth) ** 2, weights=weight) ** 0.5)

    free = error(mixture)
    tighter = (replace(mixture, leeway=errors * free) for errors in (2, 4, 8))
    return next((each for each in tighter if error(each) <= 1.01 * free), mixture)
