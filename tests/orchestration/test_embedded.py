import json
import sqlite3
from contextlib import closing

import pytest
from support.programs import give_airflow, lacre
from support.tables import numbers, table

import lacre as library


def last_run(home):
    """Its state, and each task's state and tries, from Airflow's own database."""
    with closing(sqlite3.connect(home / "airflow/airflow.db")) as link:
        run, state = link.execute("select run_id, state from dag_run order by id desc").fetchone()
        query = "select coalesce(rendered_map_index, task_id), state, try_number"
        query += " from task_instance where run_id = ?"
        return state, {name: (state, tries) for name, state, tries in link.execute(query, [run])}


@pytest.mark.slow
def test_a_study_through_the_real_dag_from_success_to_each_kind_of_failure(new_home, write_study):
    path = write_study(table(1000), models=["logistic", "lightgbm"])
    new_home()
    direct = library.run(path)
    home = new_home()
    give_airflow(home)
    done = lacre("run", path, "--json")
    assert done.returncode == 0, done.stderr
    assert numbers(library.Result.model_validate_json(done.stdout)) == numbers(direct)
    assert len(done.stderr.splitlines()) <= 11
    names = [
        "ingest",
        "clean",
        "split",
        "baseline",
        "logistic",
        "lightgbm",
        "evaluate",
        "validate",
        "register",
    ]
    assert last_run(home) == ("success", dict.fromkeys(names, ("success", 1)))

    assert json.loads(lacre("run", path, "--json").stdout)["unchanged"]
    state, tasks = last_run(home)
    assert (state, {state for state, _ in tasks.values()}) == ("success", {"skipped"})

    rejected = lacre("run", write_study(models=["lda"], gate={"at_least": {"roc_auc": 0.999}}))
    state, tasks = last_run(home)
    assert (rejected.returncode, state, tasks["register"]) == (3, "failed", ("failed", 1))

    fault = lacre("run", write_study(table().assign(y=1)))
    state, tasks = last_run(home)
    assert (fault.returncode, state, tasks["split"]) == (2, "failed", ("failed", 1))
    assert fault.stderr.splitlines()[-1].startswith("study.yaml: target 'y' has only one value")
    assert "Traceback" not in fault.stderr

    next((home / "studies/study/ledger").glob("*.parquet")).write_bytes(b"")
    crash = lacre("run", write_study(table(900)))
    state, tasks = last_run(home)
    assert (crash.returncode, state, tasks["split"]) == (1, "failed", ("failed", 4))
