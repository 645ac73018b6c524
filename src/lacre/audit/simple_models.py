"""Simple models that show how well rows can be predicted without the help of a suspected leak."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from lacre.audit.entity_search import likeness, pairs_within
from lacre.audit.inflation import falls, relative_error
from lacre.audit.points import coordinates
from lacre.audit.subjects import Audited, AuditedScores
from lacre.judging.scored import Scored

Fit = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
_FEWEST_ROWS, _MOST_ROWS, _FOLDS, _TREES = 50, 8000, 4, 25


@dataclass(frozen=True)
class HonestPredictions:
    """Predictions for the audited rows at `rows`, as a matrix like that of `Task.outcomes`."""

    rows: np.ndarray
    predicted: np.ndarray

    def beside_winner(self, scores: AuditedScores) -> tuple[Scored, Scored]:
        """The winner's predictions and these, on the test rows among `rows`."""
        in_test = ~scores.seen.in_train
        kept = in_test[self.rows]
        winner = scores.test.take(in_test.cumsum()[self.rows[kept]] - 1)
        return winner, replace(winner, predicted=winner.task.from_matrix(self.predicted[kept]))


def predict_as_new(seen: Audited, codes: np.ndarray) -> HonestPredictions | None:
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
    target, fold = seen.task.outcomes(seen.truth[rows]), turn[rows] % _FOLDS
    tried = [_out_of_fold(_constant, points, target, fold)]
    for fit in (_ridge, _trees):
        tried.append(_out_of_fold(fit, points, target, fold))
        tried.append((tried[-1] + min(tried[:-1], key=lambda p: ((p - target) ** 2).sum())) / 2)
        best = min(tried, key=lambda each: ((each - target) ** 2).sum())
        best = _in_range(best, seen)
        if not _memory_pays(target, best, codes[rows], seen.in_train[rows]):
            return None
    return HonestPredictions(rows, best)


def predict_forward(seen: Audited, time: np.ndarray) -> HonestPredictions | None:
    """Predict the latest third of the rows from the earlier ones, by the best of the simple models.

    Returns None if learning from that third too, as a random split does, would add little.
    """
    rng = np.random.default_rng(0)
    rows = np.sort(rng.permutation(np.flatnonzero(~np.isnan(time)))[:_MOST_ROWS])
    late = time[rows] > np.quantile(time[rows], 2 / 3)
    if not late.any():
        late = time[rows] == time[rows].max()
    if min(late.sum(), (~late).sum()) < _FEWEST_ROWS or not coordinates(seen):
        return None
    points = np.hstack([block[rows] for block in coordinates(seen).values()]).astype(float)
    target, fold = seen.task.outcomes(seen.truth[rows]), rng.integers(_FOLDS, size=len(rows))

    def best(tried: list[np.ndarray]) -> np.ndarray:
        found = min(tried, key=lambda each: ((each - target[late]) ** 2).sum())
        return _in_range(found, seen)

    fits = (_ridge, _trees)
    forward = best([fit(points[~late], target[~late], points[late]) for fit in fits])
    mixed = best([_out_of_fold(fit, points, target, fold)[late] for fit in fits])
    errors = (relative_error(target[late], each, target.mean(axis=0)) for each in (mixed, forward))
    return HonestPredictions(rows[late], forward) if falls(*errors) else None


def _in_range(predicted: np.ndarray, seen: Audited) -> np.ndarray:
    """A least-squares fit to classes can leave the range of probabilities."""
    if not seen.target.classes:
        return predicted
    return predicted.clip(0.01) / predicted.clip(0.01).sum(axis=1, keepdims=True)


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
