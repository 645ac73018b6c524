"""The Dockerfile without a container engine: its own steps, in a new folder and environment."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from support.programs import BIN, ROOT, program

pytestmark = pytest.mark.install


def instructions(kind):
    lines = (ROOT / "Dockerfile").read_text().replace("\\\n", " ").splitlines()
    return [line.split(None, 1) for line in lines if line.startswith(kind)]


def test_hadolint_has_nothing_to_say():
    done = subprocess.run([BIN / "hadolint", ROOT / "Dockerfile"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_the_systems_packages_exist():
    (step,) = [text for _, text in instructions("RUN") if "apt-get install" in text]
    words = re.search(r"apt-get (install [^&]*)", step)[1].split()
    subprocess.run([program("apt-get"), "--simulate", *words], check=True)


def test_its_steps_install_a_lacre_that_has_all_that_the_services_start(tmp_path):
    workdir, environment = tmp_path / "workdir", tmp_path / "env"
    workdir.mkdir()
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    clean = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    clean["PATH"] = f"{environment / 'bin'}{os.pathsep}{os.defpath}"
    in_context = re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    for kind, text in instructions(("COPY", "RUN")):
        if kind == "COPY":
            *sources, place = text.split()
            for source in sources:
                assert source in in_context
                copy = shutil.copytree if (ROOT / source).is_dir() else shutil.copy
                copy(ROOT / source, workdir / place)
        elif not text.startswith(("apt-get", "useradd")):  # which would change this machine
            subprocess.run(["sh", "-c", text], cwd=workdir, env=clean, check=True)

    def run(*command, **variables):
        return subprocess.check_output(command, env=clean | variables, text=True)

    run("pip", "check")
    assert (workdir / "deploy/provision.py").is_file()
    assert all((environment / "bin" / name).exists() for name in ("airflow", "celery", "mlflow"))
    run("lacre", "init", "--example")
    code = f"""
import json, boto3, psycopg2, redis, s3fs
from airflow.dag_processing.dagbag import DagBag
from airflow.providers.celery.executors.celery_executor import CeleryExecutor
from lacre.orchestration import warm
from lacre.orchestration.plugin import routes
warm.preload_stages()
warm.preload_parsing()
bag = DagBag({str(workdir / "dags")!r})
print(json.dumps([list(bag.dags), bag.import_errors, warm.__file__]))
"""
    said = run(
        "python", "-c", code, AIRFLOW_HOME=str(tmp_path / "airflow"), LACRE_STUDIES=str(tmp_path)
    )
    dags, errors, origin = json.loads(said.splitlines()[-1])
    assert (dags, errors) == (["anes96"], {})
    assert origin.startswith(str(environment))
