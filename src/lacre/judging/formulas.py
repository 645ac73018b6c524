"""The metrics' arithmetic, for many weightings of the rows at once.

`weights` has one row for each weighting; each function returns one value for each, and NaN where
the metric is undefined. That is what lets an interval cost little more than the estimate.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from lacre.judging.scored import Scored
    from lacre.tasks.task import Task

EPSILON = float(np.finfo(float).eps)
Formula = Callable[["Scored", np.ndarray], np.ndarray]
RowLoss = Callable[["Scored"], np.ndarray]


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0)


def _mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return ratio(weights @ values, weights.sum(axis=1))


def margins(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each class: the rows that were right, that were in it, and that were put in it."""
    return np.einsum("bii->bi", matrix), matrix.sum(axis=2), matrix.sum(axis=1)


def _over_classes(values: np.ndarray, matrix: np.ndarray, task: Task) -> np.ndarray:
    _, actual, called = margins(matrix)
    return task.over_classes(values, (actual + called > 0).sum(axis=1))


def accuracy(matrix: np.ndarray, task: Task) -> np.ndarray:
    right, actual, _ = margins(matrix)
    return ratio(right.sum(axis=1), actual.sum(axis=1))


def balanced_accuracy(matrix: np.ndarray, task: Task) -> np.ndarray:
    right, actual, _ = margins(matrix)
    present = (actual > 0).sum(axis=1)
    return ratio(np.nansum(ratio(right, actual), axis=1), present * (present > 1))


def precision(matrix: np.ndarray, task: Task) -> np.ndarray:
    right, _, called = margins(matrix)
    return _over_classes(ratio(right, called), matrix, task)


def recall(matrix: np.ndarray, task: Task) -> np.ndarray:
    right, actual, _ = margins(matrix)
    return _over_classes(ratio(right, actual), matrix, task)


def specificity(matrix: np.ndarray, task: Task) -> np.ndarray:
    return ratio(matrix[:, 0, 0], matrix[:, 0].sum(axis=1))


def f1(matrix: np.ndarray, task: Task) -> np.ndarray:
    right, actual, called = margins(matrix)
    return _over_classes(ratio(2 * right, actual + called), matrix, task)


def mcc(matrix: np.ndarray, task: Task) -> np.ndarray:
    right, actual, called = margins(matrix)
    total = actual.sum(axis=1)
    agreement = right.sum(axis=1) * total - (actual * called).sum(axis=1)
    spread = (total**2 - (actual**2).sum(axis=1)) * (total**2 - (called**2).sum(axis=1))
    varied = ((actual > 0).sum(axis=1) > 1) & ((called > 0).sum(axis=1) > 1)
    return ratio(agreement, np.sqrt(np.abs(spread)) * varied)


def ranked(
    event: np.ndarray, score: np.ndarray, weights: np.ndarray, order: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct scores from the top, with the weight of events and of the others at each."""
    order = np.argsort(-score, kind="stable") if order is None else order
    event, score, weights = event[order], score[order], weights.take(order, axis=1)
    starts = np.flatnonzero(np.diff(score, prepend=np.inf))
    hits, misses = weights * event, weights * ~event
    if len(starts) < len(score):
        hits, misses = (np.add.reduceat(part, starts, axis=1) for part in (hits, misses))
    return score[starts], hits, misses


def _hits_and_misses(scored: Scored, code: int, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    event, score = scored.truth == code, scored.predicted[:, code]
    return ranked(event, score, weights, scored.order_by(code))[1:]


def _area(hits: np.ndarray, misses: np.ndarray) -> np.ndarray:
    above = hits.cumsum(axis=1) - hits / 2
    return ratio(np.einsum("bi,bi->b", misses, above), hits.sum(axis=1) * misses.sum(axis=1))


def roc_auc(scored: Scored, weights: np.ndarray) -> np.ndarray:
    codes = scored.task.main_classes(scored.truth)
    areas = np.array([_area(*_hits_and_misses(scored, code, weights)) for code in codes])
    return ratio(np.nansum(areas, axis=0), (~np.isnan(areas)).sum(axis=0))


def average_precision(scored: Scored, weights: np.ndarray) -> np.ndarray:
    hits, misses = _hits_and_misses(scored, 1, weights)
    caught = hits.cumsum(axis=1)
    precisions = caught / np.maximum(caught + misses.cumsum(axis=1), np.finfo(float).tiny)
    return ratio(np.einsum("bi,bi->b", hits, precisions), caught[:, -1])


def log_losses(scored: Scored) -> np.ndarray:
    return np.maximum(scored.task.loss(scored.truth, scored.predicted, EPSILON), EPSILON)


def ranked_probability_scores(scored: Scored) -> np.ndarray:
    gaps = (scored.predicted - scored.task.outcomes(scored.truth)).cumsum(axis=1)[:, :-1]
    return (gaps**2).mean(axis=1)


def errors(scored: Scored) -> np.ndarray:
    return scored.score - scored.truth


def absolute_errors(scored: Scored) -> np.ndarray:
    return np.abs(errors(scored))


def squared_errors(scored: Scored) -> np.ndarray:
    return errors(scored) ** 2


def squared_log_errors(scored: Scored) -> np.ndarray:
    """A negative prediction counts as 0, so that one such row does not undo the metric."""
    return (np.log1p(np.maximum(scored.predicted, 0)) - np.log1p(scored.truth)) ** 2


def mean_of(each: RowLoss, *, root: bool = False) -> Formula:
    def metric(scored: Scored, weights: np.ndarray) -> np.ndarray:
        average = _mean(each(scored), weights)
        return np.sqrt(average) if root else average

    return metric


def r2(scored: Scored, weights: np.ndarray) -> np.ndarray:
    centred = scored.truth - scored.truth.mean()
    square = _mean(centred**2, weights)
    variance = square - _mean(centred, weights) ** 2
    error = _mean(squared_errors(scored), weights)
    return 1 - ratio(error, variance * (variance > 1e-12 * square))


def mase(scored: Scored, weights: np.ndarray) -> np.ndarray:
    """A series that had never changed has no scale, so its rows are left out."""
    scale = np.zeros(len(scored.truth)) if scored.scale is None else np.nan_to_num(scored.scale)
    return _mean(np.nan_to_num(ratio(absolute_errors(scored), scale)), weights * (scale > 0))


def wape(scored: Scored, weights: np.ndarray) -> np.ndarray:
    return ratio(weights @ absolute_errors(scored), weights @ np.abs(scored.truth))


def rmsle(scored: Scored, weights: np.ndarray) -> np.ndarray:
    if scored.truth.min() <= -1:
        return np.full(len(weights), np.nan)
    return np.sqrt(_mean(squared_log_errors(scored), weights))


def precision_at_top(scored: Scored, weights: np.ndarray) -> np.ndarray:
    """The share of selected rows that are hits. Weights never change which rows are selected."""
    if (made := scored.selection) is None:
        return np.full(len(weights), np.nan)
    return ratio(weights @ (made.selected * made.hit), weights @ made.selected)


def recall_at_top(scored: Scored, weights: np.ndarray) -> np.ndarray:
    if (made := scored.selection) is None:
        return np.full(len(weights), np.nan)
    return ratio(weights @ (made.selected * made.hit), weights @ made.hit)


def mean(values: np.ndarray, weight: np.ndarray | None) -> float:
    return float(np.average(values, weights=weight))


def median(values: np.ndarray, weight: np.ndarray | None) -> float:
    if weight is None:
        return float(np.median(values))
    return float(np.quantile(values, 0.5, weights=weight, method="inverted_cdf"))


def mean_in_logs(values: np.ndarray, weight: np.ndarray | None) -> float:
    return float(np.expm1(mean(np.log1p(values), weight)))
