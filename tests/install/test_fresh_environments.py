import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

import httpx
import pandas as pd
import pytest
from support.programs import ROOT, free_port, lacre, until
from support.tables import awkward

pytestmark = pytest.mark.install
UV = [sys.executable, "-m", "uv"]


def environment_with(folder, *requirements):
    subprocess.run([*UV, "venv", "-q", "--python", sys.executable, folder], check=True)
    subprocess.run(
        [*UV, "pip", "install", "-q", "--compile-bytecode", "--python", folder, *requirements],
        check=True,
    )
    return folder / "bin"


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_lacre_runs_its_example_outside_the_checkout(tmp_path, origin):
    package = f"git+{ROOT.as_uri()}"
    if origin == "wheel":
        subprocess.run(
            [*UV, "build", "-q", "--wheel", "--out-dir", tmp_path / "dist", ROOT], check=True
        )
        package = next((tmp_path / "dist").glob("*.whl"))
    pinned = ["--constraint", ROOT / "constraints.txt"] if origin == "git" else []
    installed = environment_with(tmp_path / "env", package, *pinned) / "lacre"
    subprocess.run([installed, "init", "--example"], check=True)
    result = json.loads(subprocess.check_output([installed, "run", "anes96.yaml", "--json"]))
    assert result["verdict"]["outcome"] == "promoted"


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
    expected = pd.read_csv("out.csv").drop(columns="model_version").to_dict("records")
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
        finally:
            os.killpg(server.pid, signal.SIGKILL)
    for answer in answers:
        assert answer == [pytest.approx(row, abs=1e-6) for row in expected]
