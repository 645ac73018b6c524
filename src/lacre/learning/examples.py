"""Rows in the form that learners take."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lacre.columns.fingerprints import row_hashes
from lacre.columns.target import UNSEEN_CLASS, Target, classes_in
from lacre.columns.types import Kind, Schema
from lacre.judging.metrics import METRICS, Metric, default_metric, metrics_for
from lacre.judging.scored import Scored
from lacre.learning.periods import Timeline
from lacre.learning.vetting import named_metrics
from lacre.study.schema import Study


def design(schema: Schema, typed: pd.DataFrame) -> pd.DataFrame:
    """Typed columns with categories as codes: -1 for a blank, the highest for any unknown one."""
    columns = {}
    for name, column_type in schema.types.items():
        column = typed[name]
        if column_type.kind == "category":
            codes = column_type.apply(column).values.cat.codes.to_numpy()
            columns[name] = np.minimum(codes.astype(np.int32), len(column_type.levels))
        else:
            columns[name] = (column.fillna("") if column_type.kind == "text" else column).array
    return pd.DataFrame(columns, index=range(len(typed)), copy=False)


@dataclass(frozen=True)
class Examples:
    features: pd.DataFrame
    kinds: dict[str, Kind]
    truth: np.ndarray
    """Class codes; or values, on the scale that is learned."""
    classes: int = 0
    weight: np.ndarray | None = None
    group: np.ndarray | None = None
    time: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def cells(self) -> int:
        return len(self) * len(self.kinds)

    def head(self, count: int) -> "Examples":
        return self.take(slice(count))

    def take(self, rows: np.ndarray | slice) -> "Examples":
        weight, group, time = (
            a if a is None else a[rows] for a in (self.weight, self.group, self.time)
        )
        features = self.features.iloc[rows].reset_index(drop=True)
        return Examples(features, self.kinds, self.truth[rows], self.classes, weight, group, time)

    def only(self, names: list[str] | None) -> "Examples":
        if names is None:
            return self
        kinds = {name: kind for name, kind in self.kinds.items() if name in names}
        return replace(self, features=self.features[list(kinds)], kinds=kinds)


@dataclass(frozen=True)
class Problem:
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

    def widened(self, rows: pd.DataFrame) -> "Problem":
        """With any classes that only these rows hold added after the known ones."""
        if self.target.task != "multiclass":
            return self
        labels = rows[self.target.name]
        unseen = classes_in(labels[self.target.encode(labels) < 0])
        return replace(self, target=replace(self.target, classes=[*self.target.classes, *unseen]))

    def examples(self, rows: pd.DataFrame) -> Examples:
        study = self.study
        return Examples(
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


@dataclass(frozen=True)
class Scale:
    """Between the target's own units and the scale that is learned."""

    log: bool = False
    never_negative: bool = False

    def to_learned(self, values: np.ndarray) -> np.ndarray:
        return np.log1p(values) if self.log else values

    def to_units(self, values: np.ndarray) -> np.ndarray:
        values = np.expm1(np.minimum(values, 100)) if self.log else values
        return np.maximum(values, 0) if self.never_negative else values
