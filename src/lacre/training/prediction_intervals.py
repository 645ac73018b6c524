"""A regression's interval: conformal, and scaled by a model of the error's size."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lacre.columns.series_names import AHEAD
from lacre.learners.deadline import Deadline
from lacre.learners.recipes import Recipe
from lacre.model.error_size import ErrorSize
from lacre.model.predictors import Predictor
from lacre.model.series import HorizonWidths
from lacre.samples.training_rows import TrainingRows

_ROWS_A_BIN, _ROWS_A_HORIZON = 50, 600
_ROWS_FOR_FEATURES = (300, 4000)
_MOST_FEATURES = 100
# No row's interval shrinks to nothing because a few of its neighbours happened to be exact.
_LEAST_SIZE = 0.02


@dataclass(frozen=True)
class PredictionInterval:
    radius: float | None = None
    error_size: ErrorSize | None = None


def conformal_radius(errors: np.ndarray, weight: np.ndarray | None, coverage: float) -> float:
    """The absolute error that a new row stays within that share of the time."""
    level = min(1.0, coverage * (len(errors) + 1) / len(errors))
    return float(np.quantile(np.abs(errors), level, weights=weight, method="inverted_cdf"))


def fit_interval(
    held: TrainingRows, predicted: np.ndarray, seed: int, coverage: float
) -> PredictionInterval:
    """Fit the interval on predictions out of fold. It has one width, unless the errors clearly vary."""
    errors = np.abs(predicted - held.truth)
    even = PredictionInterval(conformal_radius(errors, held.weight, coverage))
    if len(errors) < 2 * _ROWS_A_BIN or not errors.any() or not held.kinds:
        return even
    relative, rng = errors / errors.mean(), np.random.default_rng(seed)
    shape, sizes = None, np.ones(len(errors))

    def along_prediction(fit: np.ndarray, rest: np.ndarray) -> np.ndarray:
        return np.interp(predicted[rest], *_curve(predicted[fit], relative[fit]))

    if _clearly_better(relative, curved := _cross_fitted(along_prediction, rng, len(errors), 5), 1):
        shape, sizes = ErrorSize(*_curve(predicted, relative)), curved
    plain = [name for name, kind in held.kinds.items() if kind in ("number", "category")]
    if len(errors) >= _ROWS_FOR_FEATURES[0] and 0 < len(plain) <= _MOST_FEATURES:
        left = replace(held.only(plain), truth=relative / sizes + _LEAST_SIZE, weight=None)

        def along_features(fit: np.ndarray, rest: np.ndarray) -> np.ndarray:
            return _forest(left, fit, seed).predict(left.features.iloc[rest])

        factors = _cross_fitted(along_features, rng, len(errors), 2)
        if _clearly_better(left.truth / left.truth.mean(), factors / left.truth.mean(), 2.5):
            forest = _forest(left, np.arange(len(left)), seed)
            shape = replace(shape or ErrorSize(np.zeros(1), np.ones(1)), by_features=forest)
            sizes = sizes * factors
    return (
        PredictionInterval(conformal_radius(errors / sizes, held.weight, coverage), shape)
        if shape
        else even
    )


def series_interval(
    held: TrainingRows, predicted: np.ndarray, coverage: float
) -> PredictionInterval:
    """Each horizon gets the width that its own errors call for; if they are few, its neighbours' too."""
    assert held.own_scale is not None
    sizes = HorizonWidths(held.own_scale, np.ones(1), np.ones(1)).predict(held.features)
    if not len(rows := np.flatnonzero(sizes > 0)):
        return PredictionInterval(0.0)
    errors = (predicted - held.truth)[rows] / sizes[rows]
    ahead, factors = held.features[AHEAD].to_numpy(float)[rows], []
    assert held.time is not None
    for horizon in np.unique(ahead):
        apart = np.abs(np.log(ahead / horizon))
        near = apart <= np.sort(apart)[:_ROWS_A_HORIZON][-1]
        # The later origins count more: they have as much history behind them as a real forecast.
        weight = pd.Series(held.time[rows][near]).rank().to_numpy() ** 2
        weight *= 1 if held.weight is None else held.weight[rows][near]
        factors.append(conformal_radius(errors[near], weight, coverage))
    widths = HorizonWidths(held.own_scale, np.unique(ahead), np.array(factors))
    return PredictionInterval(1.0, ErrorSize(np.zeros(1), np.ones(1), widths))


def _cross_fitted(
    size: Callable[[np.ndarray, np.ndarray], np.ndarray],
    rng: np.random.Generator,
    rows: int,
    parts: int,
) -> np.ndarray:
    """Each row's size by a model that never saw its error, as a new row's will be."""
    part, sizes = rng.permutation(rows) % parts, np.empty(rows)
    for each in range(parts):
        sizes[part == each] = size(np.flatnonzero(part != each), np.flatnonzero(part == each))
    return sizes


def _clearly_better(relative: np.ndarray, sizes: np.ndarray, standard_errors: float) -> bool:
    """Whether these sizes fit the errors better than a size of 1, by Laplace's likelihood."""
    gain = relative - np.log(sizes) - relative / sizes
    return bool(gain.mean() > max(standard_errors * gain.std() / np.sqrt(len(gain)), 0.002))


def _curve(predicted: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean error in bins of the prediction, carried on in a straight line at both ends."""
    bins = int(np.clip((len(errors) / _ROWS_A_BIN) ** 0.5 + 2, 3, 16))
    edges = np.quantile(predicted, np.linspace(0, 1, bins + 1)[1:-1])
    place = np.unique(np.searchsorted(edges, predicted), return_inverse=True)[1]
    knots, sizes = (np.bincount(place, each) / np.bincount(place) for each in (predicted, errors))
    if len(knots) > 1:
        reach = np.ptp(predicted)
        ends = [
            _carried_on(knots[two], sizes[two], way)
            for two, way in (([0, 1], -reach), ([-1, -2], reach))
        ]
        knots, sizes = np.array([ends[0], *zip(knots, sizes, strict=True), ends[1]]).T
    return knots, np.maximum(sizes, _LEAST_SIZE)


def _carried_on(knots: np.ndarray, sizes: np.ndarray, way: float) -> tuple[float, float]:
    """Extrapolate one knot beyond the first of these two, with at least half of that one's size."""
    slope = (sizes[0] - sizes[1]) / (knots[0] - knots[1])
    if slope * way < -sizes[0] / 2:
        way = -sizes[0] / 2 / slope
    return knots[0] + way, sizes[0] + slope * way


def _forest(errors: TrainingRows, rows: np.ndarray, seed: int) -> Predictor:
    some = errors.take(rows[:: len(rows) // _ROWS_FOR_FEATURES[1] + 1])
    leaf = max(25, len(some) // 40)
    params = {"n_estimators": 20, "min_samples_leaf": leaf, "max_features": 0.7, "max_depth": 4}
    return Recipe("random_forest", params).fit(some, seed, Deadline())
