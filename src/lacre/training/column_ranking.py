"""Two quick ways to put columns in order of usefulness, and to score the first few of them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from lacre.learners.encoding import encode, sources
from lacre.learners.outputs import tuned_outputs
from lacre.learners.scikit_learn import logistic_params
from lacre.model.encoder import squash
from lacre.samples.training_rows import TrainingRows
from lacre.tasks import task_with

_MOST_STEPS = 64


@dataclass(frozen=True)
class ColumnOrder:
    names: list[str]
    """The most useful first."""
    losses: np.ndarray
    """For each count of columns that was asked for, the loss of each held row."""


class Trial:
    """Rows to learn from and rows to judge by, as matrices of standardised numbers."""

    def __init__(self, fit: TrainingRows, held: TrainingRows | None, seed: int) -> None:
        self.names, self.held, self.seed = list(fit.kinds), held, seed
        self.outputs = tuned_outputs(fit, None)
        self.truth, self.classes = self.outputs.encoded(fit.truth), len(self.outputs.present)
        self.weight = np.ones(len(fit)) if fit.weight is None else fit.weight / fit.weight.mean()
        encoder, matrix = encode(fit, "trees", seed)
        place = {name: number for number, name in enumerate(self.names)}
        self.source = np.array([place[name] for name in sources(encoder, fit.features)], dtype=int)
        centre, spread = matrix.mean(axis=0), matrix.std(axis=0)
        spread[spread == 0] = 1
        self.matrix = squash((matrix - centre) / spread)
        if held is not None:
            self.held_matrix = squash((encoder.transform(held.features) - centre) / spread)

    def losses(self, predict: Callable[[np.ndarray], np.ndarray], used: np.ndarray) -> np.ndarray:
        if self.held is None:
            return np.empty(0)
        predicted, truth = predict(self.held_matrix[:, used]), self.held.truth
        if self.classes == 2:  # a booster gives the second class's probability alone
            second = predicted.reshape(len(truth), -1)[:, -1]
            predicted = np.column_stack([1 - second, second])
        return self.held.task.loss(truth, self.outputs.restored(predicted), 1e-6)

    def used_by(self, columns: np.ndarray) -> np.ndarray:
        """The matrix's columns that come from these columns of the table; one at the least."""
        used = np.flatnonzero(np.isin(self.source, columns))
        return used if len(used) else np.array([0])

    def per_column(self, values: np.ndarray, used: np.ndarray | slice = slice(None)) -> np.ndarray:
        return np.bincount(self.source[used], values, len(self.names))

    def order(self, columns: np.ndarray, losses: list[np.ndarray]) -> ColumnOrder:
        return ColumnOrder([self.names[column] for column in columns], np.array(losses))


def by_forward_steps(trial: Trial, counts: list[int]) -> ColumnOrder:
    """Adds, at each step, the column that a straight line has most use for, given the others."""
    root = np.sqrt(trial.weight)[:, None]
    targets = np.eye(trial.classes)[trial.truth] if trial.classes else trial.truth[:, None]
    left, residual = (
        root * (each - np.average(each, axis=0, weights=trial.weight))
        for each in (trial.matrix, targets)
    )
    order: list[int] = []
    for _step in range(min(max(counts), _MOST_STEPS)):
        lengths = np.einsum("ij,ij->j", left, left)
        alive = lengths > 1e-8 * len(left)
        gains = ((left.T @ residual) ** 2).sum(axis=1) / np.where(alive, lengths, np.inf)
        # Each level of a category gains something by chance alone, and is charged for it.
        merit = trial.per_column(gains - 2 * alive * (residual**2).sum() / len(left))
        merit[trial.per_column(alive) == 0] = -1e300
        merit[order] = -np.inf
        order.append(int(merit.argmax()))
        merit[order] = -np.inf
        basis, sizes, _rest = np.linalg.svd(left[:, trial.used_by(np.array(order[-1:]))], False)
        basis = basis[:, sizes**2 > 1e-8 * len(left)]
        left -= basis @ (basis.T @ left)
        residual -= basis @ (basis.T @ residual)
    columns = np.array([*order, *np.argsort(-merit, kind="stable")[: len(merit) - len(order)]])
    losses, params = [], logistic_params({"C": 0.3, "tol": 1e-3})
    for count in counts if trial.held is not None else []:
        used = trial.used_by(columns[:count])
        model = LogisticRegression(**params) if trial.classes else Ridge(alpha=3)
        model.fit(trial.matrix[:, used], trial.truth, trial.weight)
        losses.append(trial.losses(model.predict_proba if trial.classes else model.predict, used))
    return trial.order(columns, losses)


def by_elimination(trial: Trial, counts: list[int]) -> ColumnOrder:
    """Drops, at each step, the columns that a small booster has least use for."""
    import lightgbm

    params = {
        "objective": task_with(trial.classes),
        "num_class": trial.classes if trial.classes > 2 else 1,
        "learning_rate": 0.15,
        "num_leaves": 8,
        "min_data_in_leaf": int(np.clip(len(trial.truth) // 20, 2, 15)),
        "lambda_l2": 3,
        "max_bin": 31,
        "seed": trial.seed,
        "num_threads": 1,
        "deterministic": True,
        "force_row_wise": True,
        "verbose": -1,
    }
    columns, losses = np.arange(len(trial.names)), {}
    for count in reversed([n for n in counts_up_to(len(columns), counts) if n >= min(counts)]):
        used = trial.used_by(columns[:count])
        data = lightgbm.Dataset(trial.matrix[:, used], trial.truth, weight=trial.weight)
        booster = lightgbm.train(params, data, 50)
        losses[count] = trial.losses(lambda rows, b=booster: b.predict(rows, num_threads=1), used)  # type: ignore[misc]
        gains = trial.per_column(booster.feature_importance("gain"), used)[columns[:count]]
        columns[:count] = columns[:count][np.argsort(-gains, kind="stable")]
    return trial.order(columns, [losses[count] for count in counts])


def counts_up_to(most: int, also: list[int] | None = None) -> list[int]:
    """Every small count of columns, and ever fewer of the large ones."""
    steps = [*range(1, 9), 10, 12, 16, 22, *(32 * 2**power for power in range(12))]
    return sorted({most, *(also or []), *(count for count in steps if count < most)})
