import gc
import json
import os
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MLFLOW_MODEL_CATALOG_URI"] = ""
# Tests run side by side, and threads that wait for a busy core spin for minutes.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
for name in ("LACRE_HOME", "LACRE_STORAGE", "LACRE_STUDIES", "MLFLOW_TRACKING_URI"):
    os.environ.pop(name, None)
if os.environ.get("LACRE_TEST_DATA"):
    os.environ["LACRE_TEST_DATA"] = str(Path(os.environ["LACRE_TEST_DATA"]).resolve())

# As in Lacre's own commands, or a fifth of the time goes into collecting garbage.
gc.set_threshold(20_000, 10, 100)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# These repeat ordinary runs in order to have versions, and never look at their plots.
WITHOUT_PLOTS = re.compile(
    r"/(actions|model|reading|samples|serving)/|/test_(crashes|gate|promises|registered|relocation)\."
)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    place = item.path.relative_to(Path(__file__).parent).as_posix()
    os.environ["LACRE_PLOTS"] = "0" if WITHOUT_PLOTS.search(f"/{place}") else "1"


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """Creating MLflow's store takes seconds, so every test starts from a copy of this one."""
    from lacre.records.mlflow_client import client

    folder = tmp_path_factory.mktemp("store")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LACRE_HOME", str(folder))
        client()
    return folder / "mlflow.db"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def new_home(tmp_path, monkeypatch, empty_store):
    """Call it to start again with no history."""

    def make():
        folder = tmp_path / f"home{len(list(tmp_path.glob('home*')))}"
        folder.mkdir()
        shutil.copy(empty_store, folder)
        monkeypatch.setenv("LACRE_HOME", str(folder))
        return folder

    return make


@pytest.fixture
def home(new_home):
    return new_home()


@pytest.fixture
def mlflow_client(home):
    from mlflow import MlflowClient

    uri = f"sqlite:///{home / 'mlflow.db'}"
    return MlflowClient(uri, uri)


@pytest.fixture
def write_study(tmp_path):
    def write(rows=None, name="study", source=None, **keys):
        if rows is not None:
            rows.to_csv(tmp_path / f"{name}.csv", index=False)
        data = {"source": str(source or f"{name}.csv"), **keys.pop("data", {})}
        path = tmp_path / f"{name}.yaml"
        target = {} if "formula" in keys else {"target": "y"}
        path.write_text(json.dumps({"data": data, **target, **keys}))
        return path

    return write


@pytest.fixture(scope="session")
def real():
    if not os.environ.get("LACRE_TEST_DATA"):
        pytest.skip("LACRE_TEST_DATA does not name the folder of real data")
    return Path(os.environ["LACRE_TEST_DATA"])
