"""`lacre up`, started as a user starts it."""

import os
import re
import signal
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from lacre.orchestration.remote import Airflow
from support.programs import BIN, free_port, until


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


@contextmanager
def lacre_up(folder, environment):
    ports = ["--airflow-port", str(free_port()), "--mlflow-port", str(free_port())]
    environment = os.environ | environment
    with subprocess.Popen(
        [BIN / "lacre", "up", *ports],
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
