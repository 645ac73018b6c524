"""A study with its target and features decided."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lacre.columns.fingerprints import row_hashes
from lacre.columns.target import UNSEEN_CLASS, Target, classes_in
from lacre.columns.types import Schema
from lacre.judging.metrics import METRICS, Metric, default_metric, metrics_for
from lacre.judging.scored import Scored
from lacre.model.design import Scale, design
from lacre.samples.training_rows import TrainingRows
from lacre.study.schema import Study
from lacre.table.periods import Timeline
from lacre.training.study_checks import named_metrics


@dataclass(frozen=True)
class TaskSpec:
    """A study with its target and features decided: what every fit and every score starts from."""

    study: Study
    target: Target
    features: Schema

    @property
    def metric(self) -> Metric:
        return METRICS[self.study.metric or default_metric(self.target.task)]

    @property
    def metrics(self) -> list[Metric]:
        return metrics_for(self.target.task, tuple(name for _, name in named_metrics(self.study)))

    @property
    def scale(self) -> "Scale":
        log = self.study.target_transform == "log"
        return Scale(log, log or any(name == "rmsle" for _, name in named_metrics(self.study)))

    def widened(self, rows: pd.DataFrame) -> "TaskSpec":
        """With any classes that only these rows hold added after the known ones."""
        if self.target.task != "multiclass":
            return self
        labels = rows[self.target.name]
        unseen = classes_in(labels[self.target.encode(labels) < 0])
        return replace(self, target=replace(self.target, classes=[*self.target.classes, *unseen]))

    def examples(self, rows: pd.DataFrame) -> TrainingRows:
        study = self.study
        return TrainingRows(
            design(self.features, rows),
            self.features.kinds,
            self.scale.to_learned(self.target.encode(rows[self.target.name])),
            len(self.target.classes),
            rows[study.weight].to_numpy() if study.weight else None,
            row_hashes(rows, study.split.column) if study.split.by == "group" else None,
            Timeline.of(study, rows).moments if study.time_column else None,
        )

    def scored(self, rows: pd.DataFrame, predicted: np.ndarray, threshold: float | None) -> Scored:
        """Predictions in the target's units, beside the truth."""
        entities = self.study.entity_columns
        if predicted.ndim == 2 and (unseen := len(self.target.classes) - predicted.shape[1]):
            predicted = np.pad(predicted, [(0, 0), (0, unseen)], constant_values=UNSEEN_CLASS)
            predicted = predicted / predicted.sum(axis=1, keepdims=True)
        return Scored(
            self.target.encode(rows[self.target.name]),
            predicted,
            threshold,
            rows[self.study.weight].to_numpy() if self.study.weight else None,
            row_hashes(rows, entities) if entities else None,
        )
