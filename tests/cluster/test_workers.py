"""The production topology: two Celery workers that share only S3, PostgreSQL and MLflow."""

import json
import os
import signal
import time
from datetime import datetime

import httpx
import psutil
import pytest
import sqlalchemy
from mlflow import MlflowClient
from support.cluster import Cluster
from support.programs import until
from support.tables import numbers, table

import lacre
from lacre.actions.run import result_of
from lacre.orchestration.services.served import Airflow
from lacre.records.storage import StoragePath
from lacre.records.study_store import StudyStore, run_id
from lacre.stages import STAGES

pytestmark = pytest.mark.cluster
MODELS = [
    "logistic",
    {"learner": "random_forest", "params": {"n_estimators": 400}},
    "lightgbm",
]
ROWS, MANY = table(1000), [f"many{n}" for n in range(3)]


class Team:
    """What a team does with the cluster: trigger runs, and read results from a laptop."""

    def __init__(self, cluster):
        self.cluster, settings = cluster, cluster.environment("api-server")
        self.airflow = Airflow(
            settings["AIRFLOW__API__BASE_URL"], "admin", settings["AIRFLOW_PASSWORD"]
        )
        self.database = sqlalchemy.create_engine(settings["AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"])
        self.mlflow = MlflowClient(settings["MLFLOW_TRACKING_URI"], settings["MLFLOW_TRACKING_URI"])

    def trigger(self, name):
        until(lambda: self.airflow.call("GET", f"/dags/{name}"))
        return self.airflow.call(
            "POST", f"/dags/{name}/dagRuns", {"logical_date": None, "conf": {"force": True}}
        )

    def tasks(self, run):
        query = "select * from task_instance where dag_id = :dag_id and run_id = :dag_run_id"
        with self.database.connect() as link:
            return link.execute(sqlalchemy.text(query), run).all()

    def running(self, run, stage, place=None):
        def found():
            tasks = [
                t for t in self.tasks(run) if (t.task_id, t.state) == (stage, "running") and t.pid
            ]
            return next((task for task in tasks if place in (None, task.map_index)), None)

        return until(found, 240, 0.04)

    def finish(self, run, seconds=400):
        path = f"/dags/{run['dag_id']}/dagRuns/{run['dag_run_id']}"
        until(lambda: self.airflow.call("GET", path)["state"] in ("success", "failed"), seconds, 1)
        result = result_of(
            run["dag_id"], run_id(datetime.fromisoformat(run["run_after"]), run["dag_run_id"])
        )
        assert self.airflow.call("GET", path)["state"] == "success"
        return result

    def assert_one_of_everything(self, result):
        experiment = self.mlflow.get_experiment_by_name(result.study).experiment_id
        runs = self.mlflow.search_runs([experiment])
        ours = [run for run in runs if result.run_dir.endswith(run.data.tags["lacre.run"])]
        assert [run.info.status for run in ours] == ["FINISHED"] * (1 + len(result.leaderboard))
        assert "RUNNING" not in {run.info.status for run in runs}
        versions = self.mlflow.search_model_versions(f"run_id = '{result.mlflow_run_id}'")
        assert [int(version.version) for version in versions] == [result.model_version]


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    quick = {
        "LACRE_RETRY_SECONDS": "8",
        "LACRE_LOST_AFTER_SECONDS": "30",
        "LACRE_WORKER_SLOTS": "1",
        "LACRE_TOTAL_SLOTS": "2",
        "LACRE_CORES": "1",
        "LACRE_MLFLOW_HOST": "lab.example",
    }
    cluster = Cluster(tmp_path_factory.mktemp("cluster"), **quick)
    for name in ["shared", *MANY]:
        models = MODELS if name == "shared" else ["logistic"]
        study = {"data": {"source": f"s3://lacre/data/{name}.csv"}, "target": "y", "models": models}
        (cluster.studies / f"{name}.yaml").write_text(
            json.dumps(study | {"gate": {"promote": "not_worse"}})
        )
    try:
        cluster.start_all()
        with pytest.MonkeyPatch.context() as patch:
            for key, value in cluster.environment("worker.laptop").items():
                if key.startswith(("AWS_", "MLFLOW_")) or key == "LACRE_STORAGE":
                    patch.setenv(key, value)
            StoragePath("s3://lacre/data/shared.csv").write(ROWS.to_csv(index=False).encode())
            yield Team(cluster)
    finally:
        cluster.stop()


@pytest.fixture(scope="module")
def first(team):
    run = team.trigger("shared")
    return run, team.finish(run)


@pytest.fixture
def nothing_is_lost(team, first):
    """Call it during trouble: the champion predicts as it did, and the first run is untouched."""
    study, folder = team.cluster.studies / "shared.yaml", StoragePath(first[1].run_dir)

    def state():
        files = folder.system.cat(folder.system.find(folder.path))
        return files, lacre.predict(study, ROWS)["probability_1"].tolist()

    before = state()

    def check():
        assert state() == before

    yield check
    check()


def assert_right(team, run, first):
    result = team.finish(run)
    assert numbers(result) == numbers(first[1])
    team.assert_one_of_everything(result)
    assert lacre.history(team.cluster.studies / "shared.yaml").champion == result.model_version


def test_two_workers_share_the_candidates_and_give_the_numbers_of_a_direct_run(
    team, first, home, monkeypatch
):
    run, result = first
    assert len(list(team.cluster.folder.glob("worker.*/logs/dag_id=shared/*/task_id=train"))) == 2
    assert result.run_dir.startswith("s3://")
    team.assert_one_of_everything(result)
    assert (
        "Verdict: promoted"
        in team.airflow.web.get(f"/lacre/report/shared/{run['dag_run_id']}").text
    )
    for key in ("LACRE_STORAGE", "MLFLOW_TRACKING_URI"):
        monkeypatch.delenv(key)
    assert numbers(lacre.run(team.cluster.studies / "shared.yaml")) == numbers(result)


def test_mlflow_answers_on_any_port_of_this_machines_names_and_to_no_other_name(team):
    address = f"{team.mlflow.tracking_uri}/api/2.0/mlflow/experiments/get?experiment_id=0"
    hosts = ("localhost:15000", "127.0.0.1:5001", "elsewhere.example:5000")
    assert [httpx.get(address, headers={"Host": h}).status_code for h in hosts] == [200, 200, 403]


def test_behind_a_proxy_mlflow_takes_its_own_pages_searches_and_no_others(team):
    def status(host, origin):
        address = f"{team.mlflow.tracking_uri}/ajax-api/2.0/mlflow/runs/search"
        headers = {"Host": host, "Origin": origin}
        return httpx.post(address, json={"experiment_ids": ["0"]}, headers=headers).status_code

    assert status("lab.example", "https://lab.example") == 200
    assert status("lab.example:8443", "https://lab.example:8443") == 200
    assert status("lab.example", "https://lab.example.org") == 403


def test_the_object_store_lets_only_one_writer_create_a_file(team):
    place = StoragePath("s3://lacre/race")
    place.write(b"first", exclusive=True)
    with pytest.raises(FileExistsError):
        place.write(b"second", exclusive=True)
    assert place.read() == b"first"


def test_sigkill_in_each_of_the_seven_tasks(team, first, nothing_is_lost):
    run = team.trigger("shared")
    for stage in STAGES:
        os.kill(team.running(run, stage).pid, signal.SIGKILL)
        nothing_is_lost()
    assert_right(team, run, first)
    assert {task.task_id for task in team.tasks(run) if task.try_number > 1} == set(STAGES)


def test_a_worker_lost_during_training(team, first, nothing_is_lost):
    run = team.trigger("shared")
    forest = team.running(run, "train", place=2)
    time.sleep(1)
    above = {process.pid for process in psutil.Process(forest.pid).parents()}
    (worker,) = [name for name, process in team.cluster.running.items() if process.pid in above]
    team.cluster.kill(worker)
    nothing_is_lost()
    assert_right(team, run, first)
    team.cluster.start(worker)


def test_mlflow_down_for_a_while_and_then_storage_that_refuses_a_write(
    team, first, nothing_is_lost
):
    run = team.trigger("shared")
    team.running(run, "train")
    team.cluster.kill("mlflow")
    until(lambda: any(task.state == "up_for_retry" for task in team.tasks(run)))
    team.cluster.start("mlflow")
    team.running(run, "evaluate")
    team.cluster.gate.refusing = True
    try:
        until(lambda: any(task.state == "up_for_retry" for task in team.tasks(run)))
        nothing_is_lost()
    finally:
        team.cluster.gate.refusing = False
    assert team.cluster.gate.refused
    assert_right(team, run, first)


def test_a_cleared_run_adds_nothing_and_prune_spares_champions_and_runs_under_way(
    team, first, nothing_is_lost
):
    run, study = first[0], team.cluster.studies / "shared.yaml"
    before = lacre.history(study)
    team.airflow.call("POST", f"/dags/shared/dagRuns/{run['dag_run_id']}/clear", {"dry_run": False})
    team.assert_one_of_everything(team.finish(run))
    assert lacre.history(study) == before
    (StudyStore("shared").runs / "20200101T000000-backfill/source.parquet").write(b"")
    assert lacre.prune(study, 1) == []


def test_more_studies_than_slots_at_once_finish_with_nothing_crossed(team):
    for n, name in enumerate(MANY):
        rows = table(500 + 10 * n, seed=n).rename(columns={"b": name})
        StoragePath(f"s3://lacre/data/{name}.csv").write(rows.to_csv(index=False).encode())
    runs = [team.trigger(name) for name in MANY]
    for n, (name, run) in enumerate(zip(MANY, runs, strict=True)):
        result = team.finish(run, 1200)
        assert (result.study, result.features, result.model_version) == (
            name,
            ["a", name, "colour"],
            1,
        )
        assert sum(size.rows for size in result.samples.values()) == 500 + 10 * n
        team.assert_one_of_everything(result)
        with pytest.raises(lacre.StudyError, match=f"lack '{name}'"):
            lacre.predict(team.cluster.studies / f"{name}.yaml", ROWS, version=1)
