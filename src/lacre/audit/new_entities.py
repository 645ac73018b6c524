"""How well rows can be predicted by a model that has met no other row of their entity."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lacre.audit.entity_search import likeness, pairs_within
from lacre.audit.inflation import falls, relative_error
from lacre.audit.points import coordinates, outcomes
from lacre.audit.subjects import Audited

Fit = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
_MOST_ROWS, _FOLDS, _TREES = 8000, 4, 25


@dataclass(frozen=True)
class NewEntityPredictions:
    """Predictions for some rows by a simple model that saw no row of the same entity."""

    rows: np.ndarray
    predicted: np.ndarray


def predict_as_new(seen: Audited, codes: np.ndarray) -> NewEntityPredictions | None:
    """Predict each row from other entities' rows, by the best of a few simple models.

    Returns None if remembering the entities would add little to those predictions. The slower
    model is tried only if memory would beat the quicker one.
    """
    if codes.max() + 1 < _FOLDS or not coordinates(seen):
        return None
    turn = np.random.default_rng(0).permutation(codes.max() + 1)[codes]
    rows = np.flatnonzero(turn < max((codes.max() + 1) * _MOST_ROWS / len(codes), 5 * _FOLDS))
    rows = rows[:: len(rows) // (2 * _MOST_ROWS) + 1]
    points = np.hstack([block[rows] for block in coordinates(seen).values()]).astype(float)
    classes = len(seen.target.classes)
    target, fold = outcomes(seen.truth[rows], classes), turn[rows] % _FOLDS
    tried = [_out_of_fold(_constant, points, target, fold)]
    for fit in (_ridge, _trees):
        tried.append(_out_of_fold(fit, points, target, fold))
        tried.append((tried[-1] + min(tried[:-1], key=lambda p: ((p - target) ** 2).sum())) / 2)
        best = min(tried, key=lambda each: ((each - target) ** 2).sum())
        if classes:
            best = best.clip(0.01) / best.clip(0.01).sum(axis=1, keepdims=True)
        if not _memory_pays(target, best, codes[rows], seen.in_train[rows]):
            return None
    return NewEntityPredictions(rows, best)


def _memory_pays(
    target: np.ndarray, predicted: np.ndarray, codes: np.ndarray, train: np.ndarray
) -> bool:
    """Whether correcting each test row by its entity's errors in train would flatter the score."""
    errors, order = target - predicted, np.random.default_rng(0).permutation(len(codes))
    alike = likeness(errors, *pairs_within(codes, order))
    if alike < 0.2 or train.all():
        return False
    sums = np.zeros((codes.max() + 1, target.shape[1]))
    np.add.at(sums, codes[train], errors[train])
    counts = np.bincount(codes[train], minlength=len(sums))[:, None]
    remembered = predicted + (sums / (counts + (1 - alike) / alike + 1e-9))[codes]
    before, after = (
        relative_error(target[~train], each[~train], target.mean(axis=0))
        for each in (remembered, predicted)
    )
    return falls(before, after)


def _out_of_fold(fit: Fit, points: np.ndarray, target: np.ndarray, fold: np.ndarray) -> np.ndarray:
    predicted = np.empty_like(target)
    for held in (fold == each for each in np.unique(fold)):
        predicted[held] = fit(points[~held], target[~held], points[held])
    return predicted


def _constant(_points: np.ndarray, target: np.ndarray, _new: np.ndarray) -> np.ndarray:
    return target.mean(axis=0)


def _ridge(points: np.ndarray, target: np.ndarray, new: np.ndarray) -> np.ndarray:
    centre = points.mean(axis=0)
    points, penalty = points - centre, 10 * np.eye(points.shape[1])
    weights = np.linalg.solve(points.T @ points + penalty, points.T @ target)
    return target.mean(axis=0) + (new - centre) @ weights


def _trees(points: np.ndarray, target: np.ndarray, new: np.ndarray) -> np.ndarray:
    from sklearn.ensemble import ExtraTreesRegressor

    columns = min(points.shape[1], 20)
    forest = ExtraTreesRegressor(_TREES, min_samples_leaf=2, max_features=columns, random_state=0)
    return forest.fit(points, target.squeeze()).predict(new).reshape(len(new), -1)
