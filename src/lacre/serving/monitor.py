"""Kept predictions, joined to the targets that have arrived since."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from lacre.audit.catalogue import findings_about
from lacre.audit.live import LiveRecord
from lacre.columns.errors import StudyError, listing
from lacre.columns.fingerprints import row_hashes
from lacre.columns.names import match_names
from lacre.columns.series_names import AHEAD, series_column
from lacre.columns.types import Schema
from lacre.judging.live import PERIOD_MARGIN, Monitoring, PeriodLive, VersionLive, judge_decay
from lacre.records.migrations.ledgers import places_by_earlier_keys
from lacre.records.run_folder import RunFolder
from lacre.records.study_store import StudyStore, now
from lacre.serving.observer import has_target, judge_rows
from lacre.serving.prediction_log import (
    LoggedBatch,
    LoggedVersion,
    logged_batches,
    logged_versions,
    save_monitoring,
)
from lacre.serving.version import OwnRows, lacks_metric, study_of_version
from lacre.study.schema import Study
from lacre.table.rows import Decided
from lacre.table.time import timeline_of
from lacre.tasks.task import task_of
from lacre.training.task_spec import TaskSpec
from lacre.version import __version__

_MOST_PERIODS = 60
_NO_ROW, _SEVERAL = -1, -2


@dataclass(frozen=True)
class _Joined:
    """The logged predictions, each with its row of the source and the day it was made."""

    rows: np.ndarray
    scores: np.ndarray
    days: np.ndarray
    counted: np.ndarray
    left_out: dict[str, np.ndarray]

    def waiting_beside(self, chosen: np.ndarray, moments: np.ndarray) -> np.ndarray:
        """The waiting predictions from the same stretch of time as these. Later ones are not due."""
        days, own = self.days[chosen], np.where(self.rows < 0, np.nan, moments[self.rows.clip(0)])
        apart = (self.days < days.min()) | (self.days > days.max())
        apart |= (own < own[chosen].min()) | (own > own[chosen].max())
        return self.scores[self.left_out["waiting"] & ~apart]


def judge_logged(study: Study, own: OwnRows) -> Monitoring:
    """An old version that no longer fits the source must not stop the others from being judged."""
    store, versions, periods, findings, unjudged = StudyStore(study.name), [], [], [], {}
    for model in logged_versions(store):
        if not (batches := logged_batches(store, model)):
            continue
        try:
            version, by_period = _judge(study_of_version(model.study, study), model, batches, own)
        except StudyError as error:
            unjudged[model.version] = str(error)
            continue
        versions.append(version)
        periods += by_period
        findings += findings_about(LiveRecord(version, by_period))
    monitoring = Monitoring(
        study=study.name,
        time=now(),
        versions=versions,
        periods=periods,
        findings=findings,
        unjudged=unjudged,
    )
    if versions:
        save_monitoring(store, monitoring)
    return monitoring


def _judge(
    study: Study, model: LoggedVersion, batches: list[LoggedBatch], own: OwnRows
) -> tuple[VersionLive, list[PeriodLive]]:
    asked = [batch.rows for batch in batches if batch.rows is not None]
    snapshots = pd.concat(asked).drop_duplicates().reset_index(drop=True) if asked else None
    built = own.built(study, Decided(model.target), snapshots)
    # No history is built for the sake of a live score, unless it groups or weighs the rows.
    named = {name for key, name in study.named_columns() if key in ("ranking", "weight")}
    named |= {AHEAD, series_column(study.target, "scale")} if study.needs_scale else set()
    lineage = built.own.lineage
    columns = [n for n in built.names if n in named or not lineage.looks_at_other_periods([n])]
    source = built.frame(columns).assign(**{study.target: model.target.merge(built.labels).array})
    known = has_target(study, model.target, source)
    if built.line:
        known = known & built.line.placed
    joined = _join(batches, _rows_of(batches, built.inputs(columns), study, model.run), known)
    moments = built.line.times.clock if built.line else np.zeros(len(source))
    task = task_of(model.target)
    metric = TaskSpec(study, model.target, Schema({})).metric
    final = None if lacks_metric(model.study) else model.final
    # A score on the very rows that were learned from is no standard for new rows.
    standard = None if study.split.in_sample else final

    def judged(chosen: np.ndarray, margin: float = 1) -> dict[str, Any]:
        if not len(chosen):
            return {"rows": 0, "metrics": {}, "decayed": False}
        rows, scores = source.iloc[joined.rows[chosen]], task.from_matrix(joined.scores[chosen])
        scored, card = judge_rows(study, model.target, rows, scores, model.threshold)
        waiting = task.from_matrix(joined.waiting_beside(chosen, moments))
        return dict(card) | judge_decay(metric, scored, card, waiting, standard, margin)

    counted = np.flatnonzero(joined.counted)
    whole = judged(counted)
    left_out = {name: int(rows.sum()) for name, rows in joined.left_out.items()}
    version = VersionLive(
        **whole, **left_out, version=model.version, metric=metric.name, final=final
    )
    codes, labels = _periods(study, source.iloc[joined.rows[counted]], joined.days[counted])
    periods = [
        PeriodLive(
            **(judged(counted[codes == code], PERIOD_MARGIN) if len(labels) > 1 else whole),
            period=label,
            version=model.version,
        )
        for code, label in enumerate(labels)
    ]
    return version, periods


def _rows_of(
    batches: list[LoggedBatch], source: pd.DataFrame, study: Study, run: str
) -> np.ndarray:
    """For each prediction, the position of its row in the source."""

    @cache
    def places(names: tuple[str, ...], read_by: str) -> pd.Series:
        today = _places(source, names)
        if read_by == __version__:
            return today
        folder = RunFolder(StudyStore(study.name), run)
        earlier = places_by_earlier_keys(folder, source, list(names), study.target)
        return pd.concat([today, earlier[~earlier.index.isin(today.index)]])

    found = (
        places(tuple(b.columns), b.read_by).reindex(b.keys, fill_value=_NO_ROW) for b in batches
    )
    return np.concatenate([each.to_numpy() for each in found])


def _join(batches: list[LoggedBatch], rows: np.ndarray, known: np.ndarray) -> _Joined:
    """Of several predictions for one row, the first stands."""
    first = ~pd.Index(rows).duplicated() | (rows < 0)
    late = first & np.concatenate([batch.too_late for batch in batches])
    unsure = ~late & (rows == _SEVERAL)
    counted = first & ~late & (rows >= 0) & known[rows.clip(0)]
    left_out = {
        "waiting": first & ~(late | unsure | counted),
        "too_late": late,
        "ambiguous": unsure,
    }
    days = np.concatenate([np.full(len(b.keys), np.datetime64(b.time[:10])) for b in batches])
    return _Joined(rows, np.concatenate([b.scores for b in batches]), days, counted, left_out)


def _places(source: pd.DataFrame, names: tuple[str, ...]) -> pd.Series:
    """For each key, the position of its row."""
    found = match_names(names, source.columns)
    if lost := [name for name in names if name not in found]:
        raise StudyError(
            f"the source no longer has {listing(lost)}, by which the kept predictions are matched."
        )
    keys = pd.Index(row_hashes(source, list(found.values())))
    places = np.where(keys.duplicated(keep=False), _SEVERAL, np.arange(len(keys)))
    return pd.Series(places, index=keys)[~keys.duplicated()]


def _periods(
    study: Study, rows: pd.DataFrame, predicted_on: np.ndarray
) -> tuple[np.ndarray, list[int | float | str]]:
    """A row's own time, or else the day of its prediction; by month or year if days are many."""
    if not len(rows):
        return np.empty(0), []
    days = predicted_on
    if study.time_column:
        line = timeline_of(study, rows)
        if not line.axis.scale.dates:
            moments, codes = np.unique(line.times.written, return_inverse=True)
            step = -(-len(moments) // _MOST_PERIODS)
            return codes // step, [line.axis.scale.label(moment) for moment in moments[::step]]
        days = line.times.clock.astype("int64").astype("datetime64[s]")
    for unit in "DMY":
        names, codes = np.unique(days.astype(f"datetime64[{unit}]"), return_inverse=True)
        if len(names) <= _MOST_PERIODS:
            break
    return codes, [str(name) for name in names]
