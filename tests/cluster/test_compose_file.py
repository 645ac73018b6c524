import json
import os
import re
import subprocess
import sys

import pytest
from support.cluster import compose_config
from support.programs import ROOT, program

pytestmark = pytest.mark.cluster


def test_services_are_pinned_watched_unprivileged_and_on_loopback(tmp_path):
    services = compose_config(tmp_path)["services"]
    assert {
        "postgres",
        "redis",
        "s3",
        "mlflow",
        "api-server",
        "scheduler",
        "dag-processor",
        "triggerer",
        "worker",
    } <= set(services)
    for name, service in services.items():
        assert re.search(r":\d+\.\d+", service["image"])
        assert service["user"].partition(":")[0] not in ("0", "root")
        assert "healthcheck" in service or name == "init"
        assert {port["host_ip"] for port in service.get("ports", [])} <= {"127.0.0.1"}
    assert (tmp_path / "secrets.env").stat().st_mode & 0o077 == 0


def test_there_is_no_default_password(tmp_path):
    (tmp_path / "empty").touch()
    command = [
        program("docker-compose"),
        "--env-file",
        "empty",
        "-f",
        ROOT / "docker-compose.yml",
        "config",
        "-q",
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode != 0
    assert "run make up" in done.stderr


def test_the_image_is_built_once_and_never_looked_for_in_a_registry(tmp_path):
    services = compose_config(tmp_path)["services"]
    assert [name for name, service in services.items() if "build" in service] == ["init"]
    image = services.pop("init")["image"]
    sharing = [service for service in services.values() if service["image"] == image]
    assert [service["pull_policy"] for service in sharing] == ["never"] * 6
    assert all("init" in service["depends_on"] for service in sharing)


@pytest.mark.parametrize(
    ("settings", "shell", "slots"),
    [
        ("", {}, 4),
        ("LACRE_WORKERS=5\nLACRE_WORKER_SLOTS='3'\n", {}, 15),
        ("LACRE_WORKERS=5\n", {"LACRE_WORKERS": "1"}, 2),
        ("LACRE_TOTAL_SLOTS=7\n", {}, 7),
    ],
)
def test_airflow_sends_as_many_tasks_as_the_workers_have_slots(tmp_path, settings, shell, slots):
    subprocess.run([sys.executable, ROOT / "deploy/secrets_file.py", ".env"], check=True)
    with (tmp_path / ".env").open("a") as file:
        file.write(settings)
    # Compose's own program stands in for the `docker compose` that calls it.
    (tmp_path / "docker").write_text(f'#!/bin/sh\nshift\nexec {program("docker-compose")} "$@"\n')
    (tmp_path / "docker").chmod(0o755)
    command = ["sh", ROOT / "deploy/compose.sh", "--env-file", ".env"]
    command += ["-f", ROOT / "docker-compose.yml", "config", "--format", "json"]
    path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    config = json.loads(subprocess.check_output(command, env=os.environ | shell | {"PATH": path}))
    scheduler = config["services"]["scheduler"]["environment"]
    assert scheduler["AIRFLOW__CORE__PARALLELISM"] == str(slots)


def test_other_ports_reach_the_links_and_another_name_reaches_mlflow(tmp_path):
    chosen = {"LACRE_MLFLOW_PORT": "5001", "LACRE_AIRFLOW_PORT": "8081"}
    services = compose_config(tmp_path, **chosen, LACRE_MLFLOW_HOST="lab.example")["services"]
    published = [services[name]["ports"][0]["published"] for name in ("mlflow", "api-server")]
    assert published == ["5001", "8081"]
    links = services["worker"]["environment"]
    assert links["LACRE_MLFLOW_URL"] == "http://127.0.0.1:5001"
    assert links["AIRFLOW__API__BASE_URL"] == "http://127.0.0.1:8081"
    assert services["mlflow"]["command"][-1].split(",")[-2:] == ["lab.example", "lab.example:*"]


def test_links_can_lead_to_a_proxy(tmp_path):
    chosen = {"LACRE_MLFLOW_URL": "https://ml.example", "LACRE_AIRFLOW_URL": "https://af.example"}
    links = compose_config(tmp_path, **chosen)["services"]["worker"]["environment"]
    assert [links["LACRE_MLFLOW_URL"], links["AIRFLOW__API__BASE_URL"]] == list(chosen.values())
