import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import httpx
import pandas as pd
import pytest
from support.programs import ROOT, free_port, lacre, missing, until
from support.tables import awkward

pytestmark = pytest.mark.install
UV = [sys.executable, "-m", "uv"]
# Airflow's constraints hold each library at a version that existed on the day of its release.
AIRFLOW, RELEASED = "apache-airflow==3.3.2", ["--exclude-newer", "2026-09-18"]


@pytest.fixture
def without_the_checkout(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)


def environment_with(folder, *requirements, python=sys.executable):
    subprocess.run([*UV, "venv", "-q", "--python", python, folder], check=True)
    install(folder, *requirements)
    return folder / "bin"


def install(folder, *requirements):
    subprocess.run([*UV, "pip", "install", "-q", "--python", folder, *requirements], check=True)


def pass_in(folder, *tests):
    """Run some of the other tests with that environment's Lacre and libraries."""
    install(folder, "pytest", "hypothesis", "openpyxl")
    command = [folder / "bin/python", "-m", "pytest", "-q", "-p", "no:cacheprovider", *tests]
    subprocess.run(command, check=True, cwd=ROOT / "tests")


def wheel(folder):
    subprocess.run([*UV, "build", "-q", "--wheel", "--out-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


@pytest.mark.usefixtures("without_the_checkout")
@pytest.mark.parametrize(("origin", "python"), [("git", "3.12"), ("wheel", "3.13")])
def test_an_installed_lacre_runs_its_example_and_opens_what_releases_stored(
    tmp_path, origin, python
):
    found = subprocess.run([*UV, "python", "find", "--system", python], capture_output=True)
    if found.returncode:
        missing(f"Python {python}")
    pinned = [f"git+{ROOT.as_uri()}", "--constraint", ROOT / "constraints.txt"]
    package = pinned if origin == "git" else [f"{wheel(tmp_path / 'dist')}[xgboost]"]
    programs = environment_with(tmp_path / "env", *package, python=found.stdout.decode().strip())
    subprocess.run([programs / "lacre", "init", "--example"], check=True)
    said = subprocess.check_output([programs / "lacre", "run", "anes96.yaml", "--json"])
    result = json.loads(said)
    assert result["verdict"]["outcome"] == "promoted"
    assert result["versions"]["python"].startswith(f"{python}.")
    if origin == "wheel":  # the newest Python, with the newest libraries that are allowed
        pass_in(
            tmp_path / "env",
            *("stored", "learners/test_learners.py", "-k"),
            "predicts_what_it_did or compared or half_finished or c_means or out_of_fold and ridge",
        )


@pytest.mark.usefixtures("without_the_checkout")
def test_the_lowest_version_of_each_dependency_runs_a_study_that_uses_them(tmp_path, write_study):
    lowest = ["--resolution", "lowest-direct", "--requirement", ROOT / "pyproject.toml"]
    programs = environment_with(tmp_path / "env", *lowest, "--extra", "xgboost")
    install(tmp_path / "env", "--no-deps", wheel(tmp_path / "dist"))
    awkward(400).to_excel("study.xlsx", index=False)
    boosters = [{"learner": n, "params": {"n_estimators": 9}} for n in ("catboost", "xgboost")]
    searched = {"learner": "logistic", "search": {"C": {"low": 0.1, "high": 9}}, "trials": 2}
    study = write_study(
        source="study.xlsx",
        schedule="0 6 * * 1",
        derive={"ratio": "a / (age // 10)"},
        models=[searched, *boosters, "lightgbm_shallow", "blend"],
        effects="y ~ a + colour",
        language="pt",
    )
    for command in (["run", study], ["predict", study, "study.xlsx", "-o", "out.xlsx"]):
        subprocess.run([programs / "lacre", *command], check=True)
    assert pd.read_excel("out.xlsx", engine="calamine")["model_version"].tolist() == [1] * 400
    readers = [f"reading/test_{name}.py" for name in ("formats", "surveys", "downloads")]
    pass_in(tmp_path / "env", *readers, "actions/test_alerts.py")


@pytest.mark.usefixtures("without_the_checkout")
def test_an_existing_airflow_takes_lacre_under_its_own_pins_and_runs_a_study(tmp_path, write_study):
    folder = tmp_path / "env"
    programs = environment_with(folder, AIRFLOW, "pandas", "pyarrow", "scikit-learn", *RELEASED)
    pins = tmp_path / "pins.txt"
    pins.write_bytes(subprocess.check_output([*UV, "pip", "freeze", "--python", folder]))
    later = ["--exclude-newer-package", "duckdb=2026-11-21"]  # DuckDB 2 came out after it
    install(folder, wheel(tmp_path / "dist"), "--constraint", pins, *RELEASED, *later)

    dags = shutil.copytree(ROOT / "dags", tmp_path / "airflow/dags")
    study = write_study(awkward(1500), source=tmp_path / "study.csv", budget=20, score={})
    shutil.copy(study, dags)
    environment = os.environ | {
        "AIRFLOW_HOME": str(dags.parent),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "LACRE_RETRY_SECONDS": "0",
    }
    for command in (["db", "migrate"], ["dags", "test", "study"]):
        subprocess.run([programs / "airflow", *command], env=environment, check=True)
    subprocess.run([programs / "lacre", "predict", study, "study.csv", "-o", "out.csv"], check=True)
    assert pd.read_csv("out.csv")["model_version"].tolist() == [1] * 1500


@pytest.mark.usefixtures("without_the_checkout")
def test_awkward_rows_get_one_answer_from_the_command_from_pyfunc_and_from_an_endpoint(
    home, write_study, tmp_path
):
    path = write_study(awkward(1500), budget=20, threshold=0.055)
    assert lacre("run", path, "--direct").returncode == 0
    rows = awkward(4, seed=3).drop(columns="y").astype({"age": "Int64"})
    rows.loc[0, ["age", "colour", "a:b"]] = [None, "violet", None]
    rows.loc[1, ["born", "job"]] = None
    rows.to_csv("rows.csv", index=False)
    assert lacre("predict", path, "rows.csv", "-o", "out.csv").returncode == 0
    written = pd.read_csv("out.csv").drop(columns="model_version")
    expected = json.loads(written.to_json(orient="records"))
    assert "colour: unseen category 'violet'" in expected[0]["problem"]
    assert all(row["prediction"] == (row["probability_1"] >= 0.055) for row in expected)

    programs = environment_with(
        tmp_path / "env", "--requirement", next(home.rglob("requirements.txt"))
    )
    environment = os.environ | {
        "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
        "MLFLOW_TRACKING_URI": f"sqlite:///{home / 'mlflow.db'}",
    }
    code = """
import importlib.util, mlflow, pandas
assert not importlib.util.find_spec("lacre") and not importlib.util.find_spec("airflow")
model = mlflow.pyfunc.load_model("models:/study@champion")
print(model.predict(pandas.read_csv("rows.csv")).to_json(orient="records"))
"""
    answers = [
        json.loads(subprocess.check_output([programs / "python", "-c", code], env=environment))
    ]
    port = free_port()
    serve = [
        "models",
        "serve",
        "-m",
        "models:/study@champion",
        "--env-manager=local",
        "-h",
        "127.0.0.1",
        "-p",
        str(port),
    ]
    with subprocess.Popen(
        [programs / "mlflow", *serve], env=environment, start_new_session=True
    ) as server:
        try:

            def alive():
                with suppress(httpx.HTTPError):
                    return httpx.get(f"http://127.0.0.1:{port}/ping").is_success

            def ask(**request):
                reply = httpx.post(f"http://127.0.0.1:{port}/invocations", timeout=60, **request)
                assert reply.is_success, reply.text
                return reply.json()["predictions"]

            until(alive)
            records = json.loads(rows.to_json(orient="records"))
            answers.append(ask(json={"dataframe_records": records}))
            answers.append([ask(json={"dataframe_records": [record]})[0] for record in records])
            split = json.loads(rows.to_json(orient="split", index=False))
            answers.append(ask(json={"dataframe_split": split}))
            lacking = {"dataframe_records": [{"a": 1}]}
            refusal = httpx.post(f"http://127.0.0.1:{port}/invocations", json=lacking)
            assert refusal.status_code == 400
            assert "'colour'" in refusal.json()["message"]
        finally:
            os.killpg(server.pid, signal.SIGKILL)
    for answer in answers:
        assert answer == [pytest.approx(row, abs=1e-6) for row in expected]
