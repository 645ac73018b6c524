"""A study with its target and features decided."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lacre.columns.keys import group_hashes
from lacre.columns.series_names import AHEAD, series_column
from lacre.columns.target import Target
from lacre.columns.time_axis import TimeAxis, Timeline
from lacre.columns.types import Schema
from lacre.judging.metrics import METRICS, Metric, metrics_for
from lacre.judging.scored import Scored
from lacre.model.design import TargetScale, design
from lacre.model.ranking import Competition, Quota
from lacre.model.sentences import SentenceEncoder
from lacre.model.series import OwnScale
from lacre.samples.splits import split_of
from lacre.samples.training_rows import TrainingRows
from lacre.study.schema import Study
from lacre.table.conditions import meets
from lacre.table.spells import spell_starts
from lacre.table.steps.series import series_features
from lacre.table.time import names_periods, timeline_of
from lacre.tasks.task import Task, task_of
from lacre.training.study_checks import named_metrics
from lacre.training.thresholds import choose_threshold

_FEW_SERIES = 10


@dataclass(frozen=True)
class TaskSpec:
    """What every fit and every score starts from."""

    study: Study
    target: Target
    features: Schema
    axis: TimeAxis | None = None
    encoder: SentenceEncoder | None = None
    never_negative: bool = False
    """Whether a forecast's target has been 0 or more in all that it learns from."""

    @property
    def task(self) -> Task:
        return task_of(self.target)

    @property
    def is_series(self) -> bool:
        return self.study.by_horizon and self.task.label_kind == "number"

    @property
    def series_features(self) -> list[str]:
        """Those that Lacre builds from a series' own history, and the horizon."""
        return [AHEAD, *series_features(self.study)] * self.is_series

    @property
    def metric(self) -> Metric:
        return METRICS[
            self.study.metric or ("mase" if self.is_series else self.task.default_metric)
        ]

    @property
    def metrics(self) -> list[Metric]:
        named = tuple(name for _, name in named_metrics(self.study))
        return metrics_for(
            self.task, named, ranking=self.study.ranking is not None, series=self.is_series
        )

    @property
    def scale(self) -> TargetScale:
        log = self.study.target_transform == "log"
        return TargetScale(log, log or self.metric.never_negative or self.never_negative)

    def widened(self, rows: pd.DataFrame) -> "TaskSpec":
        """This spec, with any classes that only these rows hold added after the known ones."""
        return replace(self, target=self.task.widened(rows[self.target.name]).target)

    def timeline(self, rows: pd.DataFrame) -> Timeline:
        return timeline_of(self.study, rows, self.axis)

    def examples(self, rows: pd.DataFrame) -> TrainingRows:
        study, split = self.study, split_of(self.study, self.axis)
        return TrainingRows(
            design(self.features, rows),
            self.features.kinds,
            self.scale.to_learned(self.task.truth(rows)),
            self.task,
            rows[study.weight].to_numpy() if study.weight else None,
            split.groups(rows),
            split.moments(rows),
            split.known(rows),
            {m.where: meets(study, rows, m.where) for m in study.models or [] if m.where},
            competition_of(study, rows, self.features.types, self.axis),
            self.task.spells(rows),
            spell_starts(study, self.timeline(rows)) if study.event and split.forward else None,
            encoder=self.encoder,
            own_scale=OwnScale(study.target) if self.is_series else None,
            scale=self._mase_scale(rows),
            power=self.metric.power,
        )

    def scored(self, rows: pd.DataFrame, predicted: np.ndarray, threshold: float | None) -> Scored:
        """Predictions in the target's units, beside the truth."""
        return Scored(
            self.task,
            self.task.truth(rows),
            predicted,
            threshold,
            rows[self.study.weight].to_numpy() if self.study.weight else None,
            self._clusters(rows),
            period=split_of(self.study, self.axis).moments(rows),
            competition=competition_of(self.study, rows, self.features.types, self.axis),
            spells=self.task.spells(rows),
            scale=self._mase_scale(rows),
        )

    def _mase_scale(self, rows: pd.DataFrame) -> np.ndarray | None:
        name = series_column(self.study.target, "scale")
        return rows[name].to_numpy(float) if self.study.needs_scale and name in rows else None

    def _clusters(self, rows: pd.DataFrame) -> np.ndarray | None:
        """A few series cannot show how much series differ, so their periods are told apart too."""
        study = self.study
        entities = group_hashes(rows, study.entity_columns)
        if study.by_horizon and study.time_column and len(np.unique(entities)) < _FEW_SERIES:
            predicted = self.timeline(rows).periods + rows[AHEAD].to_numpy(float)
            return entities ^ pd.util.hash_array(predicted)
        alone = study.reach and (entities == entities[:1]).all()
        return entities if study.entity_columns and not alone else None

    def out_of_fold(self, held: TrainingRows, predicted: np.ndarray) -> Scored:
        """Predictions on the learned scale beside the truth, with the study's threshold."""
        units = self.scale.to_units
        truth, rivals = units(held.truth), held.competition
        scored = Scored(self.task, truth, units(predicted), None, held.weight, competition=rivals)
        if "threshold" not in self.task.keys:
            return replace(scored, spells=held.spells, scale=held.scale)
        return replace(
            scored, threshold=choose_threshold(self.study.threshold, self.metric, scored)
        )


def quota_of(study: Study) -> Quota | None:
    asked = study.ranking
    if not asked:
        return None
    per = dict.fromkeys([*asked.per, *[AHEAD] * study.by_horizon])
    return Quota(asked.top, tuple(per), asked.lists, asked.rule)


def competition_of(
    study: Study,
    rows: pd.DataFrame,
    features: Iterable[str],
    axis: TimeAxis | None,
    *,
    each_period: bool = False,
) -> Competition | None:
    """The groups in which the rows are ranked. Ties fall by the ids, or else by the features.

    Lists are drawn up period by period, unless `per` names other groups.
    """
    if (quota := quota_of(study)) is None:
        return None
    named = rows
    if axis and (each_period or (not set(quota.per) - {AHEAD} and names_periods(axis))):
        line = timeline_of(study, rows, axis)
        starts = axis.scale.cells(replace(line.times, clock=line.period_starts))
        named = rows.assign(**{axis.column: starts.array})
        quota = replace(quota, per=tuple(dict.fromkeys([*quota.per, axis.column])))
    ids = study.id or dict.fromkeys([*study.entity_columns, *filter(None, [study.time_column])])
    return quota.competition(named, rows[list(ids or features)])
