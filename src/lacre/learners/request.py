"""What a learner is given to fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lacre.learners.deadline import Deadline
from lacre.tasks import task_with

Setting = dict[str, float]


@dataclass(frozen=True)
class EncodedRows:
    matrix: np.ndarray
    truth: np.ndarray
    weight: np.ndarray | None

    def take(self, rows: np.ndarray) -> "EncodedRows":
        weight = None if self.weight is None else self.weight[rows]
        return EncodedRows(self.matrix[rows], self.truth[rows], weight)


@dataclass(frozen=True)
class FitRequest:
    """With `watch`, find the best setting on those rows; without, use the `setting` given."""

    train: EncodedRows
    watch: EncodedRows | None
    setting: Setting
    classes: int
    """0 for a regression."""
    categories: int
    """With `native` inputs: how many of the first columns are category codes."""
    seed: int
    deadline: Deadline
    growth: float = 1.0
    """These rows, as a multiple of those that the setting was found on."""
    ngrams: int = 0
    embedded: int = 0
    """Of a sparse matrix: how many columns are n-grams, and how many after those are embeddings."""
    groups: np.ndarray | None = None
    power: int = 2
    """See `TrainingRows.power`."""

    @property
    def rows(self) -> int:
        return len(self.train.truth)

    @property
    def task(self) -> str:
        return task_with(self.classes)

    @property
    def for_median(self) -> bool:
        return self.power == 1 and not self.classes

    def loss(self, estimator: Any) -> float:
        assert self.watch is not None
        predict = estimator.predict_proba if self.classes else estimator.predict
        return self.loss_of(predict(self.watch.matrix))

    def loss_of(self, predicted: np.ndarray) -> float:
        assert self.watch is not None
        truth = self.watch.truth
        if self.classes:
            each = -np.log(np.maximum(predicted[np.arange(len(truth)), truth], 1e-7))
        else:
            each = np.abs(predicted.ravel() - truth) ** self.power
        return float(np.average(each, weights=self.watch.weight))
