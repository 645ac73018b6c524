"""`lacre up`, started as a user starts it."""

import json
import os
import re
import signal
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from lacre.orchestration.services.served import Airflow
from support.manual import blocks
from support.programs import BIN, CALM_SCHEDULER, free_port, lacre, until


def add_study(folder, name, rows=None, **keys):
    if rows is not None:
        rows.to_csv(folder / f"{name}.csv", index=False)
    keys = {"data": {"source": f"{name}.csv"}, "target": "y", "models": ["logistic"], **keys}
    (folder / f"{name}.yaml").write_text(json.dumps(keys))


@dataclass
class Up:
    process: subprocess.Popen
    folder: Path
    environment: dict
    airflow_url: str
    mlflow_url: str
    password: str

    def __post_init__(self):
        self.airflow = Airflow(self.airflow_url, "admin", self.password)

    def runs(self, dag, **query):
        found = self.airflow.call("GET", f"/dags/{dag}/dagRuns", order_by="id", **query)
        return found["dag_runs"] if found else []

    def wait_for_dag(self, dag):
        until(lambda: (self.airflow.call("GET", f"/dags/{dag}") or {}).get("is_stale") is False)

    def command(self, *arguments):
        return lacre(*arguments, cwd=self.folder, env=self.environment)

    def trigger(self, dag, **form):
        self.wait_for_dag(dag)
        return self.airflow.call(
            "POST", f"/dags/{dag}/dagRuns", {"logical_date": None, "conf": form}
        )

    def call(self, method, run, path="", body=None):
        address = f"/dags/{run['dag_id']}/dagRuns/{quote(run['dag_run_id'])}{path}"
        return self.airflow.call(method, address, body)

    def end_of(self, run):
        until(lambda: self.call("GET", run)["state"] in ("success", "failed"), 300, 1)
        return self.call("GET", run)["state"]

    def page_of(self, run):
        return f"{self.airflow_url}/dags/{run['dag_id']}/runs/{quote(run['dag_run_id'])}"


@contextmanager
def lacre_up(folder, environment):
    """The manual's command, on this folder and on free ports."""
    (command,) = blocks("docs/guide/airflow.md", "sh")
    command = re.sub(r"\d{4}", lambda port: str(free_port()), command.replace("studies/", "."))
    program, *arguments = command.split()
    environment = os.environ | CALM_SCHEDULER | environment
    with subprocess.Popen(
        [BIN / program, *arguments],
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            said = process.stdout.readline() + process.stdout.readline()
            found = re.search(r"Airflow +(\S+).*password: (\S+)\s+MLflow +(\S+)", said)
            yield Up(process, folder, environment, found[1], found[3], found[2])
        finally:
            process.send_signal(signal.SIGTERM)
