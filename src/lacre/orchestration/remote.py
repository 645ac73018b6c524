"""Talking to the Airflow that `lacre up` serves."""

import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx
from filelock import Timeout

from lacre.judging.result import Record
from lacre.orchestration import home
from lacre.records.study_store import run_id
from lacre.study.errors import RunError, StudyError
from lacre.study.loading import load_study
from lacre.study.schema import Study

_APPEARS_WITHIN = 120


class Served(Record):
    pid: int
    folder: str
    airflow_url: str
    mlflow_url: str


def state_file() -> Path:
    return home.airflow_home() / "up.json"


def served() -> Served | None:
    """The running `lacre up`, if any. One that was killed has left its file, but not its lock."""
    if not state_file().exists():
        return None
    try:
        with home.owner_lock().acquire(timeout=0):
            state_file().unlink(missing_ok=True)
            return None
    except Timeout:
        return Served.model_validate_json(state_file().read_text())


class Airflow:
    """The REST API."""

    def __init__(self, url: str, user: str, password: str) -> None:
        self.web = httpx.Client(base_url=url, trust_env=False, timeout=60)
        token = self.web.post("/auth/token", json={"username": user, "password": password})
        self.web.headers["Authorization"] = (
            f"Bearer {token.raise_for_status().json()['access_token']}"
        )

    def call(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        """None where there is no such thing."""
        try:
            reply = self.web.request(method, f"/api/v2{path}", json=body, params=query)
            return None if reply.status_code == 404 else reply.raise_for_status().json()
        except httpx.HTTPError as error:
            raise RunError(f"Airflow did not answer as expected: {error}") from None


def _airflow(up: Served) -> Airflow:
    return Airflow(up.airflow_url, "admin", home.secret("password"))


def run_on_scheduler(up: Served, study: Study, force: bool, progress: Callable[[str], None]) -> str:
    """Trigger the study's DAG, follow it to its end, and return the name of the run's folder."""
    airflow, dag = _airflow(up), f"/dags/{quote(study.name)}"
    _make_known(up, study)
    end = time.monotonic() + _APPEARS_WITHIN
    while not (found := airflow.call("GET", dag)) or found["is_stale"]:
        if time.monotonic() > end:
            raise RunError(f"the scheduler has not loaded '{study.name}'; see its import errors")
        progress("waiting for the scheduler to load the study")
        time.sleep(1)
    if found["is_paused"]:
        raise StudyError(
            f"its DAG is paused; switch it on at {up.airflow_url}{dag}, or use --direct."
        )
    run = airflow.call("POST", f"{dag}/dagRuns", {"logical_date": None, "conf": {"force": force}})
    path, shown = f"{dag}/dagRuns/{quote(run['dag_run_id'])}", set()
    progress(f"on the scheduler: {up.airflow_url}{dag}/runs/{quote(run['dag_run_id'])}")
    while run and run["state"] not in ("success", "failed"):
        time.sleep(1)
        run = airflow.call("GET", path)
        tasks = (airflow.call("GET", f"{path}/taskInstances", order_by="start_date") or {}).get(
            "task_instances", []
        )
        for task in tasks:
            name = task["rendered_map_index"] if task["map_index"] >= 0 else ""
            step = f"{task['task_id']} {name}".strip()
            if task["state"] in ("success", "failed") and step not in shown:
                shown.add(step)
                progress(step)
    if run is None:
        raise RunError("the DAG run was deleted")
    return run_id(datetime.fromisoformat(run["run_after"]), run["dag_run_id"])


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
    if up := served():
        airflow = _airflow(up)
        for asset in airflow.call("GET", "/assets", name_pattern=f"{study}_champion")["assets"]:
            if asset["name"] == f"{study}_champion":
                airflow.call(
                    "POST",
                    "/assets/events",
                    {"asset_id": asset["id"], "extra": {"version": version}},
                )
