"""The guess that every model has to beat."""

from dataclasses import dataclass

import numpy as np

from lacre.columns.target import UNSEEN_CLASS
from lacre.learners.deadline import Deadline
from lacre.model.design import TargetScale
from lacre.model.predictors import Constant
from lacre.samples.training_rows import TrainingRows


@dataclass(frozen=True)
class Baseline:
    """The best guess without features: class shares, or the centre that suits the metric."""

    metric: str = ""
    scale: TargetScale = TargetScale()  # noqa: RUF009  (frozen)

    def fit(self, rows: TrainingRows, seed: int, deadline: Deadline) -> Constant:
        truth, weight = rows.truth, rows.weight
        if rows.classes:
            shares = np.bincount(truth, weight, rows.classes)
            shares = np.maximum(shares / shares.sum(), UNSEEN_CLASS * (shares == 0))
            return Constant(shares / shares.sum())
        values = self.scale.to_units(truth)
        if self.metric == "mae" and weight is None:
            centre = np.median(values)
        elif self.metric == "mae":
            centre = np.quantile(values, 0.5, weights=weight, method="inverted_cdf")
        elif self.metric == "rmsle":
            centre = np.expm1(np.average(np.log1p(values), weights=weight))
        else:
            centre = np.average(values, weights=weight)
        return Constant(np.array(self.scale.to_learned(centre)))
