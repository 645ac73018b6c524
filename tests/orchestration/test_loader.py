"""The files of `dags/`, parsed by Airflow in a process of its own."""

import json
import os
import subprocess
import sys

from support.programs import ROOT

PARSE = f"""
import json, os, pathlib, shutil, sys
from airflow.dag_processing.dagbag import DagBag

def parsed():
    bag = DagBag({str(ROOT / "dags")!r})
    dags = {{
        name: {{
            "tags": sorted(dag.tags),
            "schedule": getattr(dag.timetable, "expression", None),
            "tasks": [task.task_id for task in dag.topological_sort()],
        }}
        for name, dag in bag.dags.items()
    }}
    return {{"dags": dags, "errors": list(bag.import_errors.values())}}

before = set(sys.modules)
first = parsed()
heavy = sorted({{"pandas", "sklearn", "mlflow"}} & (set(sys.modules) - before))
pathlib.Path("weekly.yaml").write_text("name: good\\ntarget: [")
broken = parsed()
shutil.rmtree("airflow/lacre_outlines")
os.environ.update(_AIRFLOW_PARSING_CONTEXT_DAG_ID="good", _AIRFLOW_PARSING_CONTEXT_TASK_ID="train")
print(json.dumps([first, heavy, broken, parsed()]))
"""
STAGES = ["ingest", "clean", "split", "train", "evaluate", "validate", "register"]


def test_a_broken_study_takes_no_other_down_and_keeps_the_dags_that_it_had(tmp_path, write_study):
    good = write_study(name="weekly", schedule="0 6 * * 1", score={"schedule": "@daily"})
    good.write_text(json.dumps(json.loads(good.read_text()) | {"name": "good"}))
    write_study(name="bad", metric="acuracy")
    places = {"AIRFLOW_HOME": str(tmp_path / "airflow"), "LACRE_STUDIES": str(tmp_path)}
    said = subprocess.check_output(
        [sys.executable, "-c", PARSE], env=os.environ | places, text=True
    )
    first, heavy, broken, on_a_new_worker = json.loads(said.splitlines()[-1])

    assert (sorted(first["dags"]), heavy) == (["good", "good_score"], [])
    assert first["dags"]["good"] == {"tags": ["lacre"], "schedule": "0 6 * * 1", "tasks": STAGES}
    (error,) = first["errors"]
    assert "bad.yaml: metric: 'acuracy' is not a metric" in error

    assert sorted(broken["dags"]) == ["good", "good_score"]
    assert broken["dags"]["good"] == first["dags"]["good"] | {"tags": ["lacre", "lacre-broken"]}
    assert "weekly.yaml: line 2 is not valid YAML" in broken["errors"][0]
    assert on_a_new_worker["dags"]["good"]["tasks"] == STAGES
