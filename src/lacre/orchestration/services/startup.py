"""Bringing Airflow's database up to date with what happened while no scheduler was running."""

import json
import logging
import re

from airflow.models import DagModel, DagRun, DagTag, Variable
from airflow.models.xcom import XComModel
from airflow.utils.session import create_session
from airflow.utils.state import DagRunState, State, TaskInstanceState
from airflow.utils.types import DagRunTriggeredByType
from sqlalchemy import select, update

from lacre.orchestration.dags.addresses import in_airflow
from lacre.orchestration.dags.operators import MlflowLink
from lacre.orchestration.dags.outline import SCORE_TAG, TAG
from lacre.records import settings
from lacre.records.mlflow_client import mlflow
from lacre.records.tracking import Tracker
from lacre.study.secrets import redact

log = logging.getLogger("lacre")

_ADDRESSES = "lacre_addresses"


def before_scheduling() -> None:
    fail_abandoned_runs()
    _forget_due_slots()
    addresses = json.dumps([in_airflow(""), settings.mlflow_url()])
    try:
        if Variable.get(_ADDRESSES, None) != addresses:
            _correct_links()
            Variable.set(_ADDRESSES, addresses, "The addresses in the links of Lacre's runs.")
    except mlflow().MlflowException as error:
        log.warning("Links will be corrected at the next start: %s", redact(str(error)))


def fail_abandoned_runs() -> None:
    """An embedded run that was killed stays `running`, and would block the study's next one."""
    embedded = DagRun.triggered_by == DagRunTriggeredByType.TEST
    with create_session() as session:
        for dag_run in session.scalars(
            select(DagRun).where(embedded, DagRun.state == DagRunState.RUNNING)
        ).all():
            for task in dag_run.get_task_instances(session=session):
                if task.state not in State.finished:
                    task.state = TaskInstanceState.FAILED
            dag_run.set_state(DagRunState.FAILED)


def _forget_due_slots() -> None:
    """A schedule may have been changed or removed. The next parse works out its slot again."""
    ours = DagModel.dag_id.in_(select(DagTag.dag_id).where(DagTag.name.in_([TAG, SCORE_TAG])))
    with create_session() as session:
        session.execute(update(DagModel).where(ours).values(next_dagrun_create_after=None))


def _correct_links() -> None:
    """Point earlier runs' links between Airflow and MLflow at today's addresses."""
    mlflow_runs = set()
    with create_session() as session:
        for link in session.scalars(select(XComModel).filter_by(key=MlflowLink().xcom_key)):
            if found := re.search(r"(https?://.*)/#/experiments/\w+/runs/(\w+)", str(link.value)):
                link.value = link.value.replace(found[1], settings.mlflow_url(), 1)
                if link.task_id == "ingest":
                    mlflow_runs.add((link.dag_id, found[2]))
    for study, run in mlflow_runs:
        Tracker(study).relink(run, in_airflow(""))
