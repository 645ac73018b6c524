"""The functions of the Python API that may need an Airflow connection."""

import logging
import os

import pandas as pd

from lacre.actions.check import Check, check_study
from lacre.actions.predict import Scorer, predict_rows
from lacre.actions.run import explore_direct, run_direct
from lacre.actions.score import Scoring, score_study
from lacre.actions.studies import StudyLike, opened
from lacre.judging.result import Exploration, Result
from lacre.orchestration.connections import resolve
from lacre.stages.pipeline import Order

log = logging.getLogger("lacre")


def run(study: StudyLike, data: pd.DataFrame | None = None, *, force: bool = False) -> Result:
    """Run a study in this process. `data` stands in for its source.

    A fault in the study or the data raises `StudyError`. A `rejected` verdict raises nothing.
    """
    with opened(study) as loaded:
        return run_direct(Order(loaded, resolve, _frame(data), force), log.info)


def explore(
    study: StudyLike, data: pd.DataFrame | None = None, *, label: str | None = None
) -> Exploration:
    """Run a study as far as `evaluate`. Opens no validation row, and registers nothing."""
    with opened(study) as loaded:
        return explore_direct(Order(loaded, resolve, _frame(data), label=label), log.info)


def check(study: StudyLike, data: pd.DataFrame | None = None) -> Check:
    """The columns, samples and findings that a run would have. Trains and writes nothing."""
    with opened(study) as loaded:
        return check_study(loaded, _frame(data), resolve)


def predict(
    study: StudyLike, rows: pd.DataFrame | str | os.PathLike[str], *, version: int | None = None
) -> pd.DataFrame:
    """The champion's predictions, or a version's, in the order and with the index of `rows`.

    `attrs["unusable"]` counts each column's unseen or unreadable values.
    """
    with opened(study) as loaded:
        scorer = Scorer(loaded, version, resolve)
        predictions = predict_rows(
            scorer, rows if isinstance(rows, pd.DataFrame) else os.fspath(rows)
        )
    for remark in scorer.remarks():
        log.warning(remark)
    predictions.attrs["unusable"] = dict(scorer.strange)
    return predictions


def score(study: StudyLike) -> Scoring:
    """Do once what the study's `score` DAG does."""
    with opened(study) as loaded:
        return score_study(loaded, resolve)


def _frame(data: object) -> pd.DataFrame | None:
    if data is not None and not isinstance(data, pd.DataFrame):
        raise TypeError(f"data must be a pandas DataFrame, not {type(data).__name__}")
    return data
