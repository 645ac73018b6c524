import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

from support.programs import ROOT, lacre
from support.tables import numbers, table

import lacre as library


def last_run(home):
    """Its state, and each task's state and tries, from Airflow's own database."""
    with closing(sqlite3.connect(home / "airflow/airflow.db")) as link:
        run, state = link.execute("select run_id, state from dag_run order by id desc").fetchone()
        query = "select coalesce(rendered_map_index, task_id), state, try_number"
        query += " from task_instance where run_id = ?"
        return state, {name: (state, tries) for name, state, tries in link.execute(query, [run])}


def test_a_study_through_the_real_dag_from_success_to_each_kind_of_failure(new_home, write_study):
    path = write_study(table(1000), models=["logistic", "lightgbm"])
    new_home()
    direct = library.run(path)
    home = new_home()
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


def test_a_broken_study_is_an_import_error_that_takes_no_other_down(tmp_path, write_study):
    write_study(name="good", schedule="@weekly", score={"schedule": "@daily"})
    write_study(name="bad", metric="acuracy")
    code = f"""
import json, sys
from airflow.dag_processing.dagbag import DagBag
before = set(sys.modules)
bag = DagBag({str(ROOT / "dags")!r})
heavy = sorted({{"pandas", "sklearn", "mlflow"}} & (set(sys.modules) - before))
tasks = [task.task_id for task in bag.dags["good"].topological_sort()]
print(json.dumps([sorted(bag.dags), list(bag.import_errors.values()), heavy, tasks]))
"""
    environment = os.environ | {
        "AIRFLOW_HOME": str(tmp_path / "airflow"),
        "LACRE_STUDIES": str(tmp_path),
    }
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    dags, (error,), heavy, tasks = json.loads(output.splitlines()[-1])
    assert (dags, heavy) == (["good", "good_score"], [])
    assert "bad.yaml: metric: 'acuracy' is not a metric" in error
    assert tasks == ["ingest", "clean", "split", "train", "evaluate", "validate", "register"]
