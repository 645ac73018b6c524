"""The plugin's routes. Each demands Airflow's login and the right to read the DAG's runs."""

from typing import Any
from urllib.parse import quote, urlencode

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.auth.managers.models.resource_details import (
    AccessView,
    DagAccessEntity,
    DagDetails,
)
from airflow.api_fastapi.core_api.security import GetUserDep, requires_access_dag
from airflow.models import DagModel
from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.responses import PlainTextResponse, RedirectResponse

from lacre.actions.overview import champion_of
from lacre.orchestration.plugin.dag_runs import (
    known_dags,
    known_run,
    score_dag_of,
    unreadable_studies,
)
from lacre.orchestration.plugin.pages import HEADERS, Page, notice, root
from lacre.orchestration.plugin.run_page import last_scoring_page, run_page, stored_report
from lacre.orchestration.plugin.studies_page import studies_page
from lacre.records.study_store import StudyStore

app = FastAPI(openapi_url=None)
_MAY_READ = [Depends(requires_access_dag(method="GET", access_entity=DagAccessEntity.RUN))]


@app.exception_handler(HTTPException)
async def refuse(request: Request, error: HTTPException) -> Response:
    """A browser gets the login or a sentence, and a program gets Airflow's usual JSON."""
    if "text/html" not in request.headers.get("accept", ""):
        return await http_exception_handler(request, error)
    # Airflow answers 403 also for a session that it no longer accepts.
    if error.status_code == 401 or "JWT" in str(error.detail):
        back = urlencode({"next": quote(request.scope["path"])})
        return RedirectResponse(f"{root()}/api/v2/auth/login?{back}")
    refusal = notice("Not allowed", "Your account may not read the runs of this DAG.")
    return Page(refusal.html, error.status_code).response()


@app.get("/report/{dag_id}/{dag_run_id:path}", dependencies=_MAY_READ)
def report_of_dag_run(dag_id: str, dag_run_id: str) -> Response:
    if (dag := known_dags(dag_id).get(dag_id)) is None:
        return notice("No report", "Only the DAGs of a Lacre study have reports.").response()
    if not dag_run_id or (run := known_run(dag_id, dag_run_id)) is None:
        return notice("No report", "There is no such DAG run.").response()
    watch = f"{root()}/lacre/progress/{quote(dag_id)}/{quote(dag_run_id, safe='')}"
    return run_page(dag, run).response(watch, run.progress)


@app.get("/progress/{dag_id}/{dag_run_id:path}", dependencies=_MAY_READ)
def progress_of_dag_run(dag_id: str, dag_run_id: str) -> Response:
    """What an open Report tab asks, to learn when it must load itself again."""
    run = known_run(dag_id, dag_run_id) if known_dags(dag_id) else None
    return PlainTextResponse(run.progress if run else "", headers=HEADERS)


@app.get("/latest/{dag_id}", dependencies=_MAY_READ)
def latest_report(dag_id: str) -> Response:
    latest = StudyStore(dag_id).latest() if _is_study(dag_id) else None
    if latest is None:
        return notice("No report", "No run has finished.").response()
    return stored_report(StudyStore(dag_id), latest.run).response()


@app.get("/champion/{dag_id}", dependencies=_MAY_READ)
def report_of_champion(dag_id: str) -> Response:
    champion = champion_of(dag_id) if _is_study(dag_id) else None
    if champion is None or champion.run is None:
        return notice("No report", "The study has no champion that Lacre made.").response()
    return stored_report(StudyStore(dag_id), champion.run).response()


@app.get("/scoring/{dag_id}", dependencies=_MAY_READ)
def report_of_last_scoring(dag_id: str) -> Response:
    """A study that has a score DAG shows its scorings only to those who may read that DAG."""
    dags = known_dags()
    if dag_id not in dags or score_dag_of(dag_id, dags):
        return notice("No report", "This DAG makes no scorings.").response()
    return last_scoring_page(StudyStore(dags[dag_id].study)).response()


@app.get("/studies")
def studies(user: GetUserDep) -> Response:
    dags = known_dags()
    readable = {dag_id for dag_id in dags if _may_read(user, dag_id)}
    # A file that has no DAG has no permissions either, and may be anybody's.
    sees_all = len(readable) == len(dags) and get_auth_manager().is_authorized_view(
        access_view=AccessView.IMPORT_ERRORS, user=user
    )
    return studies_page(dags, readable, unreadable_studies() if sees_all else []).response()


def _is_study(dag_id: str) -> bool:
    return any(not dag.scores for dag in known_dags(dag_id).values())


def _may_read(user: Any, dag_id: str) -> bool:
    details = DagDetails(id=dag_id, team_name=DagModel.get_team_name(dag_id))
    return get_auth_manager().is_authorized_dag(
        method="GET", access_entity=DagAccessEntity.RUN, details=details, user=user
    )
