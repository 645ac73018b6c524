"""Where a DAG run is: its study, its folder, and its page in Airflow's UI."""

from typing import Any
from urllib.parse import quote

from lacre.orchestration.dags.outline import SCORE_SUFFIX


def study_of(task: Any) -> str:
    return task.dag_id.removesuffix(SCORE_SUFFIX) if task.task_id == "score" else task.dag_id


def folder_of(context: Any) -> str:
    from lacre.records.study_store import run_id

    return run_id(context["dag_run"].run_after, context["run_id"])


def run_path(dag_id: str, dag_run_id: str) -> str:
    return f"/dags/{quote(dag_id)}/runs/{quote(dag_run_id, safe='')}"


def report_path(dag_id: str, dag_run_id: str) -> str:
    return f"{run_path(dag_id, dag_run_id)}/plugin/report"


def in_airflow(path: str) -> str:
    """The whole address, for a link from outside Airflow."""
    from airflow.sdk.configuration import conf

    return (conf.get("api", "base_url", fallback="") or "http://127.0.0.1:8080").rstrip("/") + path


def report_url(context: Any) -> str:
    return in_airflow(report_path(context["task"].dag_id, context["run_id"]))
