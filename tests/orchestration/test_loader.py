"""The files of `dags/`, parsed by Airflow in a process of its own."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from support.programs import ROOT

PARSE = f"""
import json, os, pathlib, shutil, sys
from airflow.dag_processing.dagbag import DagBag
from airflow.serialization.serialized_objects import DagSerialization

def next_run(dag):
    as_scheduled = DagSerialization.from_dict(DagSerialization.to_dict(dag))
    info = as_scheduled.next_dagrun_info(last_automated_run_info=None)
    return info and info.run_after.isoformat()

def parsed():
    bag = DagBag({str(ROOT / "dags")!r})
    dags = {{
        name: {{
            "tags": sorted(dag.tags),
            "file": pathlib.Path(dag.tasks[0].study_file).name,
            "next": next_run(dag),
            "tasks": [task.task_id for task in dag.topological_sort()],
        }}
        for name, dag in bag.dags.items()
    }}
    return {{"dags": dags, "errors": list(bag.import_errors.values())}}

def a_month_passes():
    saved = pathlib.Path("airflow/lacre_dags/good.json")
    fields = json.loads(saved.read_text()) | dict.fromkeys(["since", "score_since"], sys.argv[1])
    saved.write_text(json.dumps(fields))

study, before = pathlib.Path("weekly.yaml"), set(sys.modules)
seen = {{"first": parsed()}}
seen["heavy"] = sorted({{"pandas", "sklearn", "mlflow"}} & (set(sys.modules) - before))
a_month_passes()
seen["after a month off"] = parsed()
study.write_text(study.read_text().replace("0 0 * * *", "0 0 * * 0-6"))
seen["rescheduled"] = parsed()
shutil.copy2(study, "good.yaml")
seen["copied"] = parsed()
study.write_text("name: good\\ntarget: [")
seen["broken"] = parsed()
os.remove("good.yaml")
shutil.rmtree("airflow/lacre_dags")
os.environ.update(_AIRFLOW_PARSING_CONTEXT_DAG_ID="good", _AIRFLOW_PARSING_CONTEXT_TASK_ID="train")
print(json.dumps(seen | {{"on a new worker": parsed()}}))
"""
STAGES = ["ingest", "clean", "split", "train", "evaluate", "validate", "register"]


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    """What Airflow makes of a folder after each of the changes above."""
    folder = tmp_path_factory.mktemp("studies")
    keys = {"data": {"source": "rows.csv"}, "target": "y"}
    daily = {"name": "good", "schedule": "0 0 * * *", "score": {"schedule": "@daily"}}
    (folder / "weekly.yaml").write_text(json.dumps(keys | daily))
    (folder / "bad.yaml").write_text(json.dumps(keys | {"metric": "acuracy"}))
    places = {"AIRFLOW_HOME": folder / "airflow", "LACRE_HOME": folder, "LACRE_STUDIES": folder}
    now = datetime.now(UTC)
    command = [sys.executable, "-c", PARSE, (now - timedelta(days=30)).isoformat()]
    said = subprocess.check_output(command, env=os.environ | places, cwd=folder, text=True)
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    slots = {"past": midnight.isoformat(), "next": (midnight + timedelta(days=1)).isoformat()}
    return json.loads(said.splitlines()[-1]) | slots


def test_a_broken_study_takes_no_other_down_and_keeps_the_dags_that_it_had(seen):
    first, broken = seen["first"], seen["broken"]
    assert (sorted(first["dags"]), seen["heavy"]) == (["good", "good_score"], [])
    assert first["dags"]["good"]["tasks"] == STAGES
    (error,) = first["errors"]
    assert "bad.yaml: metric: 'acuracy' is not a metric" in error

    assert sorted(broken["dags"]) == ["good", "good_score"]
    assert broken["dags"]["good"] == first["dags"]["good"] | {"tags": ["lacre", "lacre-broken"]}
    assert "weekly.yaml: line 2 is not valid YAML" in broken["errors"][0]
    assert seen["on a new worker"]["dags"]["good"]["tasks"] == STAGES


def test_a_new_or_changed_schedule_waits_for_its_next_slot_and_a_missed_one_is_made_up(seen):
    def due(moment):
        return [seen[moment]["dags"][dag]["next"] for dag in ("good", "good_score")]

    assert due("first") == [seen["next"], seen["next"]]
    assert due("after a month off") == [seen["past"], seen["past"]]
    assert due("rescheduled") == [seen["next"], seen["past"]]


def test_a_copy_with_the_same_name_never_takes_the_originals_dags(seen):
    for moment in ("copied", "broken"):
        assert {dag["file"] for dag in seen[moment]["dags"].values()} == {"weekly.yaml"}
        assert "good.yaml: the name 'good' is taken by weekly.yaml" in seen[moment]["errors"][0]
