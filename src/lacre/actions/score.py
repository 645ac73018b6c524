"""A scoring and a look at the live score, each with the alerts that follow from it."""

import logging
from collections.abc import Callable
from functools import partial

import pandas as pd

from lacre.actions.alerts import Alert, alert_failure, alert_state
from lacre.audit.live import decay_of
from lacre.columns.errors import StudyError
from lacre.judging.live import Monitoring, Scoring
from lacre.library_warnings import data_warnings_hidden
from lacre.reading.request import Resolver
from lacre.records import settings
from lacre.records.registry import Registry
from lacre.records.study_store import StudyStore, recorded, run_id
from lacre.report.scoring import drift_sentence
from lacre.serving.batch import BatchPredictor, Extras
from lacre.serving.monitor import judge_logged
from lacre.serving.score import score
from lacre.serving.version import OwnRows
from lacre.study.schema import Study
from lacre.study.sections.score import Score

log = logging.getLogger("lacre")


def score_direct(
    study: Study,
    resolver: Resolver,
    progress: Callable[[str], None] = log.info,
    as_of: str | None = None,
) -> Scoring:
    """A scoring outside Airflow, where no retry follows and so a failure is told at once."""
    run = run_id()
    try:
        with recorded(partial(StudyStore(study.name).end_scoring, run)):
            return score_study(study, resolver, run, progress=progress, as_of=as_of)
    except Exception as error:
        alert_failure(study, run, error, resolver)
        raise


def score_study(
    study: Study,
    resolver: Resolver,
    run: str,
    link: str | None = None,
    progress: Callable[[str], None] = log.info,
    as_of: str | None = None,
) -> Scoring:
    section = study.score or Score()
    predictor = BatchPredictor(
        study, None, resolver, Extras(section.carry, False, section.reasons, progress)
    )
    scoring = score(predictor, run, as_of)
    StudyStore(study.name).end_scoring(run)
    link = link or settings.mlflow_run_url(scoring.mlflow_experiment_id, scoring.mlflow_run_id)
    if scoring.rows:
        subjects = [f"{predictor.registered.run} {column}" for column in scoring.drifted]
        alert_state(study, Alert("drift", subjects, drift_sentence(scoring), link), resolver)
    if scoring.monitoring:
        _alert_decay(study, scoring.monitoring, resolver, link)
    return scoring


def monitor_study(study: Study, resolver: Resolver, data: pd.DataFrame | None = None) -> Monitoring:
    with data_warnings_hidden():
        monitoring = judge_logged(study, OwnRows(resolver, data))
    if monitoring.unjudged and not monitoring.versions:
        raise StudyError(list(monitoring.unjudged.values())[-1])
    _alert_decay(study, monitoring, resolver, settings.mlflow_page_url())
    return monitoring


def _alert_decay(study: Study, monitoring: Monitoring, resolver: Resolver, link: str) -> None:
    """Only about the champion: a version that was replaced needs nobody's attention."""
    if not study.notify or not monitoring.versions:
        return
    champion = Registry(study.name).champion()
    decay = decay_of(monitoring, champion)
    cause = f"{decay.message} {decay.remedy}" if decay else ""
    alert_state(study, Alert("decayed", [str(champion)] if decay else [], cause, link), resolver)
