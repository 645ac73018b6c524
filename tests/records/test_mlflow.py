import html
import os
import re
import subprocess
import sys

import mlflow
import numpy as np
import pandas as pd
import pytest
from support.tables import study, table

import lacre
from lacre.actions.run import result_of
from lacre.records.moves import Champion
from lacre.records.registry import Registry
from lacre.records.study_store import StudyStore
from lacre.stages import RunRequest, perform

pytestmark = pytest.mark.slow

STEPS = [("ingest", None), ("clean", None), ("split", None), ("train", 0), ("train", 1)]
STEPS += [("evaluate", None), ("validate", None), ("register", None)]


def step(stage, candidate, run="r1", rows=None, plan=None):
    request = (
        RunRequest(plan or study(), None, table(1000) if rows is None else rows, True)
        if stage == "ingest"
        else None
    )
    return perform(stage, "study", run, request=request, candidate=candidate)


def runs(client):
    return client.search_runs(
        [client.get_experiment_by_name("study").experiment_id], run_view_type=3
    )


def test_a_run_is_one_parent_with_a_child_for_each_candidate(mlflow_client, write_study):
    rows = table(1000).assign(y=lambda t: t["y"].map({0: "<=50K", 1: ">50K"}))
    rows["one class"] = np.where(rows["y"] == ">50K", "rich", "a")
    models = ["logistic", {"learner": "lda", "features": ["b", "a"]}]
    path = write_study(
        rows, models=models, slices=["one class"], features={"exclude": ["one class"]}
    )
    result = lacre.run(path)
    parent = mlflow_client.get_run(result.mlflow_run_id)
    children = [
        r
        for r in runs(mlflow_client)
        if r.data.tags.get("mlflow.parentRunId") == parent.info.run_id
    ]
    assert {r.info.run_name: r.data.metrics["test_log_loss"] for r in children} == {
        entry.name: entry.metrics["log_loss"].value for entry in result.leaderboard
    }
    features = {r.info.run_name: r.data.params.get("features") for r in children}
    assert (features["lda"], features["logistic"]) == ("b, a", ", ".join(result.features))
    assert {r.info.status for r in runs(mlflow_client)} == {"FINISHED"}
    assert parent.data.metrics["validation_roc_auc"] == result.validation.metrics["roc_auc"].value
    assert (parent.data.tags["verdict"], parent.data.params["data_hash"]) == (
        "promoted",
        result.data_hash,
    )
    assert parent.inputs.dataset_inputs[0].dataset.name == "study.csv"
    files = {each.path for each in mlflow_client.list_artifacts(parent.info.run_id)}
    assert files == {
        "model",
        "plots",
        "tables",
        "report.html",
        "result.json",
        "study.yaml",
        "verdict.json",
    }
    assert (
        "Log loss on validation (final)"
        in mlflow_client.get_model_version_by_alias("study", "champion").description
    )
    assert result.slices[0].metrics["roc_auc"].reason == "the rows hold only one class"

    assert parent.info.run_name.startswith(f"promoted: {result.winner}")
    assert (parent.data.tags["winner"], parent.data.tags["in_sample"]) == (result.winner, "False")
    (logged,) = mlflow_client.search_logged_models([parent.info.experiment_id])
    assert [each.model_id for each in parent.outputs.model_outputs] == [logged.model_id]
    score = {each.key: each.value for each in logged.metrics}["validation_log_loss"]
    assert score == result.validation.metrics["log_loss"].value
    assert "report.html" in {
        f.path for f in mlflow_client.list_logged_model_artifacts(logged.model_id)
    }
    served = mlflow.pyfunc.load_model(logged.artifact_location).predict(rows)
    assert list(served["prediction"]) == list(lacre.predict(path, rows)["prediction"])


def test_in_sample_scores_are_marked_and_labels_stay_text(mlflow_client):
    labels = {"low": "<img src=x>", "mid": "**[a](b)**", "top": "www.c.d_"}
    rows = table(300, "multiclass").replace({"y": labels})
    result = lacre.run(study(split={"by": "none"}), rows)
    parent = mlflow_client.get_run(result.mlflow_run_id)
    assert "test_log_loss" in parent.data.metrics
    assert (parent.data.tags["in_sample"], parent.data.tags["selection"]) == ("True", "in_sample")
    assert "in-sample" in parent.info.run_name

    text = " ".join(labels.values())
    Registry("study").describe(1, "held", text)
    described = mlflow_client.get_model_version("study", "1").description
    assert html.unescape(described) == text
    for description in (described, parent.data.tags["mlflow.note.content"]):
        assert not re.search(r"[<*\[]|www\.", description)


def test_six_hundred_columns_are_logged(mlflow_client):
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 600))).add_prefix(
        "a rather long name "
    )
    result = lacre.run(study(models=["naive_bayes"]), wide.assign(y=[0, 1] * 30))
    assert mlflow_client.get_run(result.mlflow_run_id).data.params["feature_count"] == "600"


def test_tasks_done_again_leave_one_of_everything(mlflow_client, home):
    """Each task runs, loses its manifest as if it had died at the very end, and runs twice more."""
    for stage, candidate in STEPS:
        step(stage, candidate)
        (
            home
            / f"studies/study/runs/r1/manifests/{stage}{'' if candidate is None else f'-{candidate}'}.json"
        ).unlink()
        step(stage, candidate)
        step(stage, candidate)
    result, history = result_of("study", "r1"), lacre.history(study())
    names = sorted(r.info.run_name for r in runs(mlflow_client))
    assert names == ["baseline", "logistic", "promoted: logistic, r1"]
    assert len(mlflow_client.search_logged_models([runs(mlflow_client)[0].info.experiment_id])) == 1
    assert (result.verdict.outcome, result.validation.looks) == ("promoted", 1)
    assert (len(history.versions), len(history.moves), len(StudyStore("study").finished())) == (
        1,
        1,
        1,
    )


def test_a_request_repeated_after_a_lost_reply_leaves_no_twin(mlflow_client):
    step("ingest", None, "r0")
    first = runs(mlflow_client)[0]
    for _ in range(2):
        mlflow_client.create_run(
            first.info.experiment_id, tags={"lacre.run": "r1", "lacre.key": "r1/"}
        )
    step("ingest", None)
    alive = [
        r
        for r in runs(mlflow_client)
        if r.info.lifecycle_stage == "active" and r.data.tags["lacre.run"] == "r1"
    ]
    assert len(alive) == 1


def test_a_failed_or_abandoned_run_does_not_stay_running(mlflow_client):
    step("ingest", None, "abandoned")
    with pytest.raises(lacre.StudyError):
        lacre.run(study(), table().assign(y=1))
    ended = {r.info.status: r.data.tags for r in runs(mlflow_client)}
    assert sorted(ended) == ["FAILED", "KILLED"]
    assert "has only one value" in ended["FAILED"]["failure"]
    assert "has only one value" in ended["FAILED"]["mlflow.note.content"]
    assert "a later run" in ended["KILLED"]["failure"]

    step("clean", None, "abandoned")
    (alive,) = (r for r in runs(mlflow_client) if r.info.status == "RUNNING")
    assert ("failure" in alive.data.tags, alive.data.tags["mlflow.note.content"]) == (False, "")


def test_the_next_run_works_after_the_experiment_or_the_model_was_deleted(mlflow_client):
    lacre.run(study(), table(1000))
    mlflow_client.delete_experiment(mlflow_client.get_experiment_by_name("study").experiment_id)
    assert lacre.run(study(), table(1000)).model_version == 2
    mlflow_client.delete_registered_model("study")
    again = lacre.run(study(), table(1000))
    assert (again.unchanged, again.verdict.outcome) == (False, "promoted")


def test_a_rollback_during_a_run_is_not_overruled(home):
    plan = study(gate={"promote": "not_worse"})
    for _ in range(2):
        lacre.run(plan, table(1000), force=True)
    for stage, candidate in STEPS[:-1]:
        step(stage, candidate, plan=plan)
    lacre.rollback(plan)
    assert step(*STEPS[-1]).verdict.outcome == "held"
    assert lacre.history(plan).champion == 1


def test_of_two_movers_from_one_champion_only_one_succeeds(home):
    from concurrent.futures import ThreadPoolExecutor

    for _ in range(3):
        lacre.run(study(), table(1000), force=True)
    champion = Champion(StudyStore("study"), Registry("study"))
    with ThreadPoolExecutor() as pool:
        moves = [
            move for move in pool.map(lambda v: champion.move(1, v, "promote", ""), [2, 3]) if move
        ]
    assert [move.version for move in moves] == [champion.current()]


def test_runs_that_race_to_a_new_home_share_one_store_and_one_ledger(
    tmp_path, write_study, monkeypatch
):
    monkeypatch.setenv("LACRE_HOME", str(tmp_path / "fresh"))
    rows = table(900).assign(n=range(900))
    path = write_study(rows, name="one", id="n", models=["logistic"])
    rows.to_parquet(whole := tmp_path / "whole.parquet")
    racers = [
        subprocess.Popen(
            [
                sys.executable,
                "-c",
                f"import lacre, pandas as pd, sys; rows = pd.read_parquet(sys.argv[2])[{part}]\n"
                "print(lacre.run(sys.argv[1], rows).run_dir)",
                path,
                whole,
            ],
            stdout=subprocess.PIPE,
            env=os.environ,
        )
        for part in (":600", "300:")
    ]
    folders = [racer.communicate()[0].decode().strip() for racer in racers]
    for sample in ("train", "test", "validation"):
        first, second = (
            set(pd.read_parquet(f"{f}/{sample}.parquet").query("300 <= n < 600")["n"])
            for f in folders
        )
        assert first == second
    assert len(lacre.history(study(name="one")).versions) == 2
