"""The guess that every model has to beat."""

from dataclasses import dataclass

import numpy as np

from lacre.judging.metrics import METRICS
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
        rows = rows.as_known()
        centre = METRICS[self.metric or rows.task.default_metric].best_constant
        guess = rows.task.baseline(self.scale.to_units(rows.truth), rows.weight, centre)
        return Constant(np.asarray(self.scale.to_learned(guess)))
