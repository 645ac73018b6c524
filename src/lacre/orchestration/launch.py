"""Running a study's DAG: on the scheduler if `lacre up` is running, and embedded if not."""

import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import Timeout

from lacre.columns.errors import StudyError
from lacre.orchestration.dags.addresses import run_path
from lacre.orchestration.dags.outline import StudyFolder, name_is_taken
from lacre.orchestration.services import home
from lacre.orchestration.services.embedded import run_embedded
from lacre.orchestration.services.served import Airflow, Served, served
from lacre.records.study_store import run_id
from lacre.stages import step_title
from lacre.study.errors import RunError
from lacre.study.language import _
from lacre.study.schema import Study

Progress = Callable[[str], None]

_APPEARS_WITHIN = 120
_ENDED = ["success", "failed"]


def run_dag(study: Study, force: bool, progress: Progress) -> str:
    """The name of the run's folder, once the run has ended."""
    study.require_source()
    while not (up := served()):
        try:
            lock = home.owner_lock().acquire(timeout=1)
        except Timeout:
            progress(_("waiting for another run to end"))
            continue
        with lock:
            return run_embedded(study, force, progress)
    return _run_on_scheduler(up, study, force, progress)


def _run_on_scheduler(up: Served, study: Study, force: bool, progress: Progress) -> str:
    airflow = Airflow(up.airflow_url, "admin", home.secret("password"))
    dag = f"/dags/{quote(study.name)}"
    owner = StudyFolder(Path(up.folder), home.airflow_home()).owner_of(study.name)
    if owner is None:
        home.add_guest(study)
    elif owner.file != study.file:
        raise StudyError(name_is_taken(study.name, f"{owner.file}, which `lacre up` serves"))
    if _loaded(airflow, study.name, progress)["is_paused"]:
        raise StudyError(
            f"its DAG is paused; switch it on at {up.airflow_url}{dag}, or use --direct."
        )
    run = airflow.call("POST", f"{dag}/dagRuns", {"logical_date": None, "conf": {"force": force}})
    path, shown = f"{dag}/dagRuns/{quote(run['dag_run_id'])}", set()
    progress(
        _("on the scheduler: {url}", url=up.airflow_url + run_path(study.name, run["dag_run_id"]))
    )
    while run and run["state"] not in _ENDED:
        time.sleep(1)
        # The run of a study whose file is deleted meanwhile would never end.
        _loaded(airflow, study.name, progress)
        run = airflow.call("GET", path)
        for step in _ended_steps(airflow, path):
            if step not in shown:
                shown.add(step)
                progress(step_title(step))
    if run is None:
        raise RunError("the DAG run was deleted")
    return run_id(datetime.fromisoformat(run["run_after"]), run["dag_run_id"])


def _ended_steps(airflow: Airflow, run: str) -> list[str]:
    """The tasks of a DAG run that have ended, in order, each with its candidate's name."""
    tasks = airflow.listed(
        f"{run}/taskInstances", "task_instances", state=_ENDED, order_by="end_date"
    )
    return [
        f"{task['task_id']} {task['rendered_map_index']}"
        if task["map_index"] >= 0
        else task["task_id"]
        for task in tasks
    ]


def _loaded(airflow: Airflow, name: str, progress: Progress) -> Any:
    """The study's DAG, once the scheduler has it."""
    end = time.monotonic() + _APPEARS_WITHIN
    while not (found := airflow.call("GET", f"/dags/{quote(name)}")) or found["is_stale"]:
        if time.monotonic() > end:
            raise RunError(f"the scheduler has not loaded '{name}'; see its import errors")
        progress(_("waiting for the scheduler to load the study"))
        time.sleep(1)
    return found
