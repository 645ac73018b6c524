import re
import subprocess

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
