"""Asking the Airflow that `lacre up` serves to run a study, and telling it of a new champion."""

import logging
import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from lacre.orchestration.dags.addresses import run_path
from lacre.orchestration.services import home
from lacre.orchestration.services.served import Airflow, Served, served, signed_in
from lacre.records.study_store import run_id
from lacre.study.errors import RunError, StudyError
from lacre.study.loading import load_study
from lacre.study.schema import Study

log = logging.getLogger("lacre")

_APPEARS_WITHIN = 120
_ENDED = ["success", "failed"]


def run_on_scheduler(up: Served, study: Study, force: bool, progress: Callable[[str], None]) -> str:
    """Trigger the study's DAG, follow it to its end, and return the name of the run's folder."""
    airflow, dag = signed_in(up), f"/dags/{quote(study.name)}"
    _make_known(up, study)
    if _loaded(airflow, study.name, progress)["is_paused"]:
        raise StudyError(
            f"its DAG is paused; switch it on at {up.airflow_url}{dag}, or use --direct."
        )
    run = airflow.call("POST", f"{dag}/dagRuns", {"logical_date": None, "conf": {"force": force}})
    path, shown = f"{dag}/dagRuns/{quote(run['dag_run_id'])}", set()
    progress(f"on the scheduler: {up.airflow_url}{run_path(study.name, run['dag_run_id'])}")
    while run and run["state"] not in _ENDED:
        time.sleep(1)
        # The run of a study whose file is deleted meanwhile would never end.
        _loaded(airflow, study.name, progress)
        run = airflow.call("GET", path)
        for step in ended_steps(airflow, path):
            if step not in shown:
                shown.add(step)
                progress(step)
    if run is None:
        raise RunError("the DAG run was deleted")
    return run_id(datetime.fromisoformat(run["run_after"]), run["dag_run_id"])


def ended_steps(airflow: Airflow, run: str) -> list[str]:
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


def _loaded(airflow: Airflow, name: str, progress: Callable[[str], None]) -> Any:
    """The study's DAG, once the scheduler has it."""
    end = time.monotonic() + _APPEARS_WITHIN
    while not (found := airflow.call("GET", f"/dags/{quote(name)}")) or found["is_stale"]:
        if time.monotonic() > end:
            raise RunError(f"the scheduler has not loaded '{name}'; see its import errors")
        progress("waiting for the scheduler to load the study")
        time.sleep(1)
    return found


def _make_known(up: Served, study: Study) -> None:
    """Link a study from outside the served folder into the guests' folder."""
    assert study.file is not None
    for path in Path(up.folder).glob("*.y*ml"):
        if path.resolve() == study.file:
            return
    for path in Path(up.folder).glob("*.y*ml"):
        try:
            same_name = load_study(path).name == study.name
        except StudyError:
            continue
        if same_name:
            raise StudyError(
                f"the name '{study.name}' is taken by {path}, which `lacre up` serves."
            )
    home.guests().mkdir(exist_ok=True)
    link = home.guests() / f"{study.name}.yaml"
    link.unlink(missing_ok=True)
    link.symlink_to(study.file)


def announce_champion(study: str, version: int) -> None:
    """Tell a running scheduler of a champion that changed outside it, so that the score DAG runs."""
    name = f"{study}_champion"
    try:
        if up := served():
            airflow = signed_in(up)
            for asset in airflow.listed("/assets", "assets", name_pattern=name):
                if asset["name"] == name:
                    event = {"asset_id": asset["id"], "extra": {"version": version}}
                    airflow.call("POST", "/assets/events", event)
    except (RunError, httpx.HTTPError, OSError) as error:
        # The champion has changed all the same, so this is no failure of the caller's.
        log.warning("Airflow could not be told of the new champion: %s", error)
