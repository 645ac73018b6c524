"""The functions of the Python API that may need a connection of Airflow's."""

import logging
import os
from collections.abc import Sequence
from datetime import date

import pandas as pd

from lacre.actions import versions
from lacre.actions.check import Check, check_study
from lacre.actions.run import explore_direct, run_direct
from lacre.actions.score import monitor_study, score_direct
from lacre.actions.studies import StudyLike, opened
from lacre.judging.live import Monitoring, Scoring
from lacre.judging.result import Exploration, Result
from lacre.orchestration.connections import resolve
from lacre.records.moves import Move
from lacre.serving.batch import BatchPredictor, Extras
from lacre.serving.predict import predict_rows
from lacre.stages import RunRequest

log = logging.getLogger("lacre")


def run(study: StudyLike, data: pd.DataFrame | None = None, *, force: bool = False) -> Result:
    """Run a study in this process. `data` stands in for its source.

    A fault in the study or the data raises `StudyError`. A `rejected` verdict raises nothing.
    """
    with opened(study) as loaded:
        return run_direct(RunRequest(loaded, resolve, _frame(data), force), log.info)


def explore(
    study: StudyLike, data: pd.DataFrame | None = None, *, label: str | None = None
) -> Exploration:
    """Run a study as far as `evaluate`. Opens no validation row, and registers nothing."""
    with opened(study) as loaded:
        return explore_direct(RunRequest(loaded, resolve, _frame(data), label=label), log.info)


def check(study: StudyLike, data: pd.DataFrame | None = None) -> Check:
    """The columns, samples and findings that a run would have. Trains and writes nothing."""
    with opened(study) as loaded:
        return check_study(loaded, _frame(data), resolve)


def predict(
    study: StudyLike,
    rows: pd.DataFrame | str | os.PathLike[str],
    *,
    version: int | None = None,
    carry: str | Sequence[str] = (),
    sort: bool = False,
    reasons: int = 0,
) -> pd.DataFrame:
    """The champion's predictions, or a version's, with the index of `rows`.

    They are in the order of `rows` unless `sort` puts the highest first. `carry` names columns to
    copy, and `reasons` is how many of the columns that moved each prediction most to name.
    `attrs["unusable"]` counts each column's unseen or unreadable values, and
    `attrs["outside_training_range"]` those that lie far beyond the training values.
    """
    extras = Extras([carry] if isinstance(carry, str) else list(carry), sort, reasons, log.info)
    with opened(study) as loaded:
        predictor = BatchPredictor(loaded, version, resolve, extras)
        predictions = predict_rows(
            predictor, rows if isinstance(rows, pd.DataFrame) else os.fspath(rows)
        )
        for remark in predictor.remarks():
            log.warning(remark)
    predictions.attrs["unusable"] = dict(predictor.strange)
    predictions.attrs["outside_training_range"] = dict(predictor.outside)
    return predictions


def score(study: StudyLike, *, as_of: str | date | None = None) -> Scoring:
    """Do once what the study's `score` DAG does. `as_of` asks at that time, and not at the latest."""
    with opened(study) as loaded:
        return score_direct(loaded, resolve, as_of=None if as_of is None else str(as_of))


def monitor(study: StudyLike, data: pd.DataFrame | None = None) -> Monitoring:
    """Score the kept predictions against the targets that have arrived since they were made.

    `data` stands in for the study's source.
    """
    with opened(study) as loaded:
        return monitor_study(loaded, resolve, _frame(data))


def promote(study: StudyLike, version: int, *, reason: str = "promoted by hand") -> Move:
    """Make this version the champion, whatever its verdict."""
    return versions.promote(study, version, reason=reason)


def rollback(study: StudyLike, *, reason: str = "rolled back by hand") -> Move:
    """Restore the champion before this one. Doing it again goes further back."""
    return versions.rollback(study, reason=reason)


def _frame(data: object) -> pd.DataFrame | None:
    if data is not None and not isinstance(data, pd.DataFrame):
        raise TypeError(f"data must be a pandas DataFrame, not {type(data).__name__}")
    return data
