"""Lacre's own Airflow, under LACRE_HOME: its settings and its files. Imports no Airflow."""

import os
import secrets
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from lacre.records import settings
from lacre.study.errors import RunError
from lacre.study.schema import Study

_LOADERS = {
    "lacre_studies.py": "from lacre.orchestration.loader import study_dags\n\nglobals().update(study_dags())\n",
    "lacre_faults.py": "from lacre.orchestration.loader import raise_faults\n\nraise_faults()\n",
}


def airflow_home() -> Path:
    return settings.home() / "airflow"


def database() -> Path:
    return airflow_home() / "airflow.db"


def guests() -> Path:
    """Links to the studies that `lacre run` has sent to Airflow from outside the served folder."""
    return airflow_home() / "guests"


def add_guest(study: Study) -> None:
    assert study.file is not None
    guests().mkdir(exist_ok=True)
    link = guests() / f"{study.name}.yaml"
    link.unlink(missing_ok=True)
    link.symlink_to(study.file)


def owner_lock() -> FileLock:
    """Held by whoever schedules on this database: an embedded run, or `lacre up`."""
    return FileLock(settings.made_home() / "airflow.lock")


def environment(port: int | None = None) -> dict[str, str]:
    """Settings that win over any other Airflow's in this shell.

    They include every path of `airflow.cfg`, which keeps the place where the home was first made.
    """
    port = port or settings.ports()["airflow"]
    address = f"http://127.0.0.1:{port}"
    return {
        **settings.NO_TELEMETRY,
        "LACRE_HOME": str(settings.home()),
        "LACRE_STORAGE": settings.storage_url(),
        "AIRFLOW_HOME": str(airflow_home()),
        "AIRFLOW_CONFIG": str(airflow_home() / "airflow.cfg"),
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{database()}",
        "AIRFLOW__CORE__DAGS_FOLDER": str(airflow_home() / "dags"),
        "AIRFLOW__CORE__PLUGINS_FOLDER": str(airflow_home() / "plugins"),
        "AIRFLOW__LOGGING__BASE_LOG_FOLDER": str(airflow_home() / "logs"),
        "AIRFLOW__LOGGING__DAG_PROCESSOR_CHILD_PROCESS_LOG_DIRECTORY": str(
            airflow_home() / "logs" / "dag_processor"
        ),
        # A broken study is then shown by its message alone.
        "AIRFLOW__CORE__DAGBAG_IMPORT_ERROR_TRACEBACKS": "False",
        "AIRFLOW__CORE__EXECUTOR": "LocalExecutor",
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"{address}/execution/",
        "AIRFLOW__API__HOST": "127.0.0.1",
        "AIRFLOW__API__PORT": str(port),
        "AIRFLOW__API__BASE_URL": address,
    }


def prepare(log: int | None = None) -> None:
    """Ready the database, the loaders and the guests' folder. The caller holds the owner's lock."""
    (airflow_home() / "dags").mkdir(parents=True, exist_ok=True)
    airflow_home().chmod(0o700)  # it holds the login and the keys
    for link in guests().glob("*"):
        link.unlink()
    for name, code in _LOADERS.items():
        (airflow_home() / "dags" / name).write_text(
            f'"""An Airflow DAG file of Lacre\'s."""\n\n{code}'
        )
    marker, installed = airflow_home() / "migrated", version("apache-airflow-core")
    if database().exists() and marker.exists() and marker.read_text() == installed:
        return
    if not marker.exists():
        for leftover in airflow_home().glob("airflow.db*"):  # of a first start that was cut short
            leftover.unlink()
    command = [sys.executable, "-P", "-m", "airflow", "db", "migrate"]
    if subprocess.run(
        command, env=os.environ | environment(), stdout=log, stderr=log, check=False
    ).returncode:
        raise RunError("Airflow's database could not be created")
    marker.write_text(installed)


def secret(name: str) -> str:
    """A random value that stays the same for this home."""
    path = airflow_home() / f"{name}.secret"
    if not path.exists():
        path.touch(0o600)
        path.write_text(secrets.token_urlsafe(64 if name == "jwt" else 12))
    return path.read_text()
