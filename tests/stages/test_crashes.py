"""Nothing lost, on one machine."""

import itertools
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.programs import BIN, give_airflow, lacre
from support.tables import numbers, table

import lacre as library

pytestmark = pytest.mark.slow


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def running(client):
    experiment = client.get_experiment_by_name("study").experiment_id
    return client.search_runs([experiment], "attributes.status = 'RUNNING'")


def test_a_kill_at_any_step_leaves_the_champion_and_the_stored_runs_whole(
    mlflow_client, write_study
):
    rows = table(600)
    path = write_study(rows, models=["logistic"], gate={"promote": "not_worse"})
    first = library.run(path)
    stored, expected = contents(first.run_dir), library.predict(path, rows)["probability_1"]
    command = [sys.executable, Path(__file__).with_name("crash_at.py"), path]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as crasher:
        for step in itertools.count():
            print(step, file=crasher.stdin, flush=True)
            status = int(crasher.stdout.readline())
            assert library.predict(path, rows)["probability_1"].equals(expected)
            assert contents(first.run_dir) == stored
            assert numbers(library.run(path)) == numbers(first)
            assert not running(mlflow_client)
            if status != -signal.SIGKILL:
                break
    assert (status, step > 25) == (0, True)
    history = library.history(path)
    assert history.champion == history.moves[-1].version == history.versions[-1].version


def test_the_next_embedded_run_works_after_one_was_stopped(home, mlflow_client, write_study):
    give_airflow(home)
    slow = {"learner": "random_forest", "params": {"n_estimators": 3000}}
    command = [BIN / "lacre", "run", write_study(table(1000), models=[slow])]
    for sent, status in ((signal.SIGTERM, 130), (signal.SIGINT, 130), (signal.SIGKILL, -9)):
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
            next(line for line in run.stderr if "train random_forest" in line)
            run.send_signal(sent)
            assert run.wait(60) == status
    assert lacre("run", write_study(models=["logistic"])).returncode == 0
    assert not running(mlflow_client)
