"""The plugin's pages. Each demands Airflow's login and the right to read the DAG."""

from typing import Any
from urllib.parse import quote

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.auth.managers.models.resource_details import DagAccessEntity
from airflow.api_fastapi.core_api.security import GetUserDep, requires_access_dag
from airflow.models import DagRun, DagTag
from airflow.utils.session import create_session
from fastapi import Depends, FastAPI
from fastapi.responses import HTMLResponse
from sqlalchemy import select

from lacre.actions.overview import Standing, standing
from lacre.orchestration.factory import TAG
from lacre.records.study_store import StudyStore, run_id
from lacre.report.templating import template

app = FastAPI(openapi_url=None)
_MAY_READ = [Depends(requires_access_dag(method="GET", access_entity=DagAccessEntity.RUN))]
# These pages share Airflow's origin, so they may run no script at all.
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'",
    "Cache-Control": "no-store",
}


def _notice(title: str, text: str, status: int = 404) -> HTMLResponse:
    return HTMLResponse(template("notice.html").render(title=title, text=text), status, _HEADERS)


def _studies() -> set[str]:
    with create_session() as session:
        return set(session.scalars(select(DagTag.dag_id).where(DagTag.name == TAG)))


def _report(store: StudyStore, run: str) -> HTMLResponse:
    report = store.runs / store.answering_run(run) / "report.html"
    if report.exists():
        return HTMLResponse(report.read(), headers=_HEADERS)
    if (receipt := store.receipt(run)) and receipt.kind != "unchanged":
        return _notice("This run has no report", receipt.text)
    return _notice("No report yet", "It appears when the run ends, and goes if the run is pruned.")


@app.get("/report/{dag_id}/{dag_run_id:path}", dependencies=_MAY_READ)
def report_of_dag_run(dag_id: str, dag_run_id: str) -> HTMLResponse:
    if dag_id not in _studies():
        return _notice("No report", "Only the DAG of a Lacre study has reports.")
    with create_session() as session:
        start = session.scalar(select(DagRun.run_after).filter_by(dag_id=dag_id, run_id=dag_run_id))
    if start is None:
        return _notice("No report", "There is no such DAG run.")
    return _report(StudyStore(dag_id), run_id(start, dag_run_id))


@app.get("/latest/{dag_id}", dependencies=_MAY_READ)
def latest_report(dag_id: str) -> HTMLResponse:
    latest = StudyStore(dag_id).latest() if dag_id in _studies() else None
    return (
        _report(StudyStore(dag_id), latest.run)
        if latest
        else _notice("No report", "No run has finished.")
    )


@app.get("/studies")
def studies(user: GetUserDep) -> HTMLResponse:
    readable = _studies() & get_auth_manager().get_authorized_dag_ids(user=user)
    rows = [_row(standing(name)) for name in sorted(readable)]
    return HTMLResponse(template("studies.html").render(studies=rows), headers=_HEADERS)


def _row(study: Standing) -> dict[str, Any]:
    name = quote(study.name)
    return {**vars(study), "dag_url": f"../dags/{name}", "report_url": f"latest/{name}"}
