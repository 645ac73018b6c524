"""`lacre up`: the scheduler and both web UIs, on loopback, for as long as one command runs."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
from filelock import Timeout

from lacre.columns.errors import StudyError
from lacre.orchestration.services import home
from lacre.orchestration.services.served import Served, state_file
from lacre.records import settings
from lacre.records.mlflow_client import client
from lacre.study.errors import RunError

_STARTUP_SECONDS = 300
_AIRFLOW = "lacre.orchestration.warm"
_WATCHED = ("scheduler", "dag_processor", "triggerer")
_AUTH_MANAGER = "airflow.api_fastapi.auth.managers.simple.simple_auth_manager.SimpleAuthManager"
QUICK = {
    "AIRFLOW__CORE__PARALLELISM": "4",
    "AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "0.2",
    "AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "10",
    "AIRFLOW__CORE__MIN_SERIALIZED_DAG_UPDATE_INTERVAL": "0",
    "AIRFLOW__DAG_PROCESSOR__PARSING_PROCESSES": "1",
    # A task that has ended may hold its slot until the next heartbeat is due.
    "AIRFLOW__WORKERS__MIN_HEARTBEAT_INTERVAL": "2",
}


def serve(
    folder: Path, airflow_port: int | None, mlflow_port: int | None, ready: Callable[[Served], None]
) -> None:
    """Returns on Ctrl-C, SIGTERM or SIGHUP, when every service has ended."""
    if not folder.is_dir():
        raise StudyError(f"'{folder}' is not a folder; give the one that holds the studies.")
    try:
        lock = home.owner_lock().acquire(timeout=0)
    except Timeout:
        raise StudyError(
            f"`lacre up` or `lacre run` is already running for {settings.home()}."
        ) from None
    airflow_port = airflow_port or settings.ports()["airflow"]
    mlflow_port = mlflow_port or settings.ports()["mlflow"]
    own_mlflow = not settings.tracking_uri().startswith("http")
    if own_mlflow and airflow_port == mlflow_port:
        raise StudyError(f"--airflow-port and --mlflow-port are both {airflow_port}.")
    _require_free(
        {"--airflow-port": airflow_port, **({"--mlflow-port": mlflow_port} if own_mlflow else {})}
    )
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    running: dict[str, subprocess.Popen[bytes]] = {}
    with lock:
        try:
            settings.save_ports(airflow=airflow_port, mlflow=mlflow_port)
            served = _start(
                folder.resolve(), airflow_port, mlflow_port if own_mlflow else None, running
            )
            _wait_until_ready(served, running, own_mlflow)
            state_file().write_text(served.model_dump_json())
            ready(served)
            while True:
                _require_alive(running)
                time.sleep(0.5)
        except KeyboardInterrupt:
            return
        finally:
            for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(stop, signal.SIG_IGN)
            state_file().unlink(missing_ok=True)
            stop_all(list(running.values()))


def _require_free(ports: dict[str, int]) -> None:
    for flag, port in ports.items():
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except (OSError, OverflowError):
            raise StudyError(
                f"port {port} is taken or not allowed; choose another with {flag}."
            ) from None


def _log(name: str) -> Path:
    (settings.home() / "logs").mkdir(exist_ok=True)
    return settings.home() / "logs" / f"{name}.log"


def _start(
    folder: Path,
    airflow_port: int,
    mlflow_port: int | None,
    running: dict[str, subprocess.Popen[bytes]],
) -> Served:
    with _log("setup").open("ab") as log:
        home.prepare(log.fileno())
    client()  # creates MLflow's store before several processes want it
    passwords = home.airflow_home() / "passwords.json"
    passwords.write_text(json.dumps({"admin": home.secret("password")}))
    served = Served(
        pid=os.getpid(),
        folder=str(folder),
        airflow_url=f"http://127.0.0.1:{airflow_port}",
        mlflow_url=f"http://127.0.0.1:{mlflow_port}" if mlflow_port else settings.mlflow_url(),
    )
    environment = {
        **QUICK,
        **os.environ,
        **home.environment(airflow_port),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")]),
        "LACRE_STUDIES": str(folder),
        "LACRE_MLFLOW_URL": served.mlflow_url,
        "AIRFLOW__CORE__AUTH_MANAGER": _AUTH_MANAGER,
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": "admin:admin",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS": "False",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(passwords),
        "AIRFLOW__API_AUTH__JWT_SECRET": home.secret("jwt"),
        "AIRFLOW__API__WORKERS": "1",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    commands = {
        "api-server": [_AIRFLOW, "api-server"],
        "dag-processor": [_AIRFLOW, "dag-processor"],
        "scheduler": [_AIRFLOW, "scheduler", "--skip-serve-logs"],
        "triggerer": [_AIRFLOW, "triggerer", "--skip-serve-logs"],
    }
    if mlflow_port:
        commands["mlflow"] = [
            "mlflow",
            "server",
            "--host=127.0.0.1",
            f"--port={mlflow_port}",
            "--workers=1",
        ]
        commands["mlflow"] += [f"--artifacts-destination={settings.home() / 'artifacts'}"]
        environment["MLFLOW_BACKEND_STORE_URI"] = settings.tracking_uri()
    for name, command in commands.items():
        with _log(name).open("ab") as log:
            running[name] = subprocess.Popen(
                [sys.executable, "-P", "-m", *command],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
    return served


def _require_alive(running: dict[str, subprocess.Popen[bytes]]) -> None:
    for name, process in running.items():
        if process.poll() is not None:
            raise RunError(f"the {name} stopped with status {process.returncode}; see {_log(name)}")


def _wait_until_ready(
    served: Served, running: dict[str, subprocess.Popen[bytes]], own_mlflow: bool
) -> None:
    end = time.monotonic() + _STARTUP_SECONDS
    with httpx.Client(trust_env=False, timeout=5) as web:
        while time.monotonic() < end:
            _require_alive(running)
            with suppress(httpx.HTTPError):
                health = (
                    web.get(f"{served.airflow_url}/api/v2/monitor/health").raise_for_status().json()
                )
                if own_mlflow:
                    web.get(f"{served.mlflow_url}/health").raise_for_status()
                if all(health[part]["status"] == "healthy" for part in _WATCHED):
                    return
            time.sleep(0.5)
    raise RunError(
        f"the services did not answer in {_STARTUP_SECONDS} s; see {_log('scheduler').parent}"
    )


def stop_all(processes: list[subprocess.Popen[bytes]]) -> None:
    """End the processes and all that they started, which Airflow's own shutdown leaves behind."""
    family = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(process.pid)
            family += [parent, *parent.children(recursive=True)]
    for sent, seconds in ((signal.SIGTERM, 6), (signal.SIGKILL, 5)):
        for process in processes:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, sent)
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.send_signal(sent)
        family = psutil.wait_procs(family, seconds)[1]
