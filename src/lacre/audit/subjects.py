"""The records of facts that checks in several files look at."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lacre.columns.target import Target
from lacre.columns.types import Kind
from lacre.judging.metrics import Metric
from lacre.judging.result import SampleSize
from lacre.judging.scored import Scored
from lacre.learners.screening import most_promising
from lacre.samples.training_rows import TrainingRows
from lacre.study.schema import Study
from lacre.tasks.task import Task, task_of

_MOST_NUMBERS = 200


@dataclass(frozen=True, eq=False)
class Audited:
    """The typed rows of train and test, before any training. No validation row is among them."""

    study: Study
    target: Target
    rows: pd.DataFrame
    truth: np.ndarray
    features: list[str]
    in_train: np.ndarray

    @property
    def task(self) -> Task:
        return task_of(self.target)

    def screened(self, kinds: dict[str, Kind]) -> "Audited":
        """Of very many features that are numbers, only those that follow the target best."""
        own = {name: kinds[name] for name in self.features}
        examples = TrainingRows(self.rows, own, self.truth, self.task)
        return replace(self, features=most_promising(examples, _MOST_NUMBERS, bends=True))

    @property
    def suspects(self) -> list[str]:
        """The features that might have been recorded after the outcome.

        The target's own past is not among them: in a slow series it would look just like a leak.
        """
        study = self.study
        known_before = {
            *study.features.trusted,
            study.now_column,
            *(name for name, (source, _) in study.lag_columns.items() if source == study.target),
            *(name for name, past in study.features.history.items() if past.column == study.target),
        }
        known_before.add(study.target)
        return [name for name in self.features if not {*study.as_written([name])} <= known_before]


@dataclass(frozen=True)
class AuditedScores:
    """The audited rows again, now with the winner's predictions for those that are not in train."""

    seen: Audited
    test: Scored
    metric: Metric


@dataclass(frozen=True)
class SampleCounts:
    """How many rows each sample got."""

    study: Study
    samples: dict[str, SampleSize]
    censored: bool = False


@dataclass(frozen=True)
class WinnerScores:
    """The winner on the rows that it learned from, and on the rows that chose it."""

    study: Study
    metric: Metric
    train: Scored
    test: Scored
    out_of_fold: Scored
    """The predictions on which a threshold is chosen."""
