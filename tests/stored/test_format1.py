"""A whole project of the first release, unpacked in another place. README.md says what it holds."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.programs import ROOT

import lacre
from lacre.actions.run import result_of
from lacre.judging.result import SAMPLES
from lacre.records.registered import open_registered
from lacre.records.registry import Registry
from lacre.records.run_folder import RunFolder
from lacre.records.study_store import StudyStore
from lacre.runs.manifests import TrainManifest
from lacre.stages import RunRequest, perform
from lacre.study.loading import load_study

pytestmark = pytest.mark.usefixtures("project")
STORED = ROOT / "tests/stored/format1"
EXPECTED = json.loads((STORED / "project.json").read_text("utf-8"))
SPLITS = ("random", "group", "time", "column", "none")


def within(stored, found):
    """Whether every stored field still has its value; later releases may add fields."""
    if isinstance(stored, dict):
        return all(key in found and within(value, found[key]) for key, value in stored.items())
    if isinstance(stored, list):
        return len(found) >= len(stored) and all(map(within, stored, found))
    return stored == found


def members(folder):
    """Column `a` tells the rows apart, with or without an id."""
    return {name: set(pd.read_parquet(f"{folder}/{name}.parquet")["a"]) for name in SAMPLES}


def finish(name, run):
    perform("clean", name, run)
    for place in range(len(perform("split", name, run).plan.candidates)):
        perform("train", name, run, candidate=place)
    for stage in ("evaluate", "validate", "register"):
        perform(stage, name, run)
    return result_of(name, run)


@pytest.mark.parametrize("name", EXPECTED["history"])
def test_history_and_results_open_whole(project, name):
    assert within(EXPECTED["history"][name], lacre.history(f"{name}.yaml").model_dump(mode="json"))
    for finished in StudyStore(name).finished():
        folder = project / f".lacre/studies/{name}/runs/{finished.run}"
        stored = json.loads((folder / "result.json").read_text("utf-8")) | {"run_dir": str(folder)}
        assert within(stored, result_of(name, finished.run).model_dump(mode="json"))


@pytest.mark.parametrize("version", EXPECTED["predictions"])
def test_each_version_predicts_what_it_did(version):
    name, number = version.split("/")
    source = "pessoas.csv" if name == "amounts" else "people.csv"
    expected = pd.DataFrame(EXPECTED["predictions"][version])
    found = lacre.predict(f"{name}.yaml", source, version=int(number))[::8].reset_index(drop=True)
    pd.testing.assert_frame_equal(found[list(expected)], expected, check_dtype=False, atol=1e-5)


@pytest.mark.parametrize("name", ["blend", "boosters", "amounts"])
def test_a_model_opens_without_the_classes_of_its_libraries(name):
    data = Path(Registry(name).find(1).source) / "data/lacre"
    assert open_registered(data, 1, requirements="scikit-learn==0.1").caution is None


def test_mlflow_itself_loads_the_moved_model(project):
    import mlflow

    uri = f"sqlite:///{project}/.lacre/mlflow.db"
    lacre.history("moves.yaml")
    source = mlflow.MlflowClient(uri, uri).get_model_version_download_uri("moves", "3")
    assert Path(source).is_relative_to(project)
    found = mlflow.pyfunc.load_model(source).predict(pd.read_csv("people.csv")[::8])
    expected = EXPECTED["predictions"]["moves/3"]["probability_sim"]
    assert list(found["probability_sim"]) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["blend", "boosters"])
def test_each_candidate_predicts_what_it_did(name):
    folder = RunFolder(StudyStore(name), StudyStore(name).finished()[0].run)
    stored = dict(list(folder.table("test_predictions.parquet").groupby("candidate")))
    model, rows = Registry(name).load(1).model, folder.table("test.parquet")
    for number in range(len(stored) - (name == "blend")):
        done = folder.manifest(f"train-{number}", TrainManifest)
        candidate = replace(model, predictor=folder.unpickle(done.file).predictor)
        expected = stored[done.name][model.task.probability_columns]
        np.testing.assert_allclose(candidate.scores(model.typed(rows)[0]), expected, atol=1e-5)


@pytest.mark.parametrize("ids", ["id", "plain"])
@pytest.mark.parametrize("split", SPLITS)
def test_each_ledger_moves_no_row(project, split, ids):
    name, rows = f"{split}_{ids}", pd.read_csv("people.csv").sample(frac=1, random_state=0)
    perform("ingest", name, "third", request=RunRequest(load_study(Path(f"{name}.yaml")), None, rows))
    perform("clean", name, "third")
    findings = perform("split", name, "third").layout.findings
    runs = project / f".lacre/studies/{name}/runs"
    assert members(runs / "third") == members(runs / "second")
    for sample in SAMPLES:
        keys = [set(np.load(runs / run / f"work/{sample}_keys.npy")) for run in ("second", "third")]
        assert keys[0] == keys[1]
    assert not {"split_changed", "rows_edited"} & {finding.code for finding in findings}


@pytest.mark.parametrize(
    "name",
    [
        "moves",
        *(pytest.param(name, marks=pytest.mark.slow) for name in ("amounts", "boosters", "blend")),
    ],
)
def test_a_further_run_keeps_the_rows_the_looks_and_the_champion(project, name):
    study, before = load_study(Path(f"{name}.yaml")), lacre.history(f"{name}.yaml")
    last = result_of(name, StudyStore(name).latest().run)
    assert lacre.export(study, "out")
    if not study.models:
        study = lacre.Study(**json.loads(study.text), name=name, models="logistic")
        result = lacre.run(study, pd.read_csv("people.csv"))
    else:
        result = lacre.run(study, force=True)
    assert members(result.run_dir) == members(last.run_dir)
    assert result.validation.looks == last.validation.looks + 1
    assert result.verdict.champion_version == before.champion is not None
    assert result.model_version == len(before.versions) + 1
    source = Registry(name).find(result.model_version).source
    assert Path(source).is_relative_to(project)


def test_the_journal_of_moves_still_rolls_back():
    assert lacre.prune("moves.yaml", 5) == []
    assert lacre.rollback("moves.yaml").version == 1
    assert lacre.score("moves.yaml").model_version == 1


@pytest.mark.parametrize(
    "task",
    [
        "train-1",
        *(
            pytest.param(task, marks=pytest.mark.slow)
            for task in ("ingest", "split", "evaluate", "validate")
        ),
    ],
)
def test_a_half_finished_run_ends_as_it_would_have(task):
    result, expected = (
        finish("stopped", f"after-{task}"),
        EXPECTED["finished"][f"stopped/after-{task}"],
    )
    scores = {row.name: row.metrics["log_loss"].value for row in result.leaderboard}
    assert scores == pytest.approx(expected["test"], rel=1e-4)
    assert result.final.metrics["log_loss"].value == pytest.approx(expected["validation"], rel=1e-4)
    assert (result.winner, result.refit, result.threshold) == (expected["winner"], "all", 0.4)
    assert len(lacre.predict("stopped.yaml", "people.csv", version=result.model_version)) == 240


@pytest.mark.slow
def test_a_stored_blend_is_judged_and_then_fitted_again_on_all_rows():
    result = finish("blend_of_amounts", "after-evaluate")
    expected = EXPECTED["finished"]["blend_of_amounts/after-evaluate"]
    assert result.final.metrics["rmse"].value == pytest.approx(expected["validation"], rel=1e-4)
    assert (result.winner, result.refit) == ("blend", "all")
    found = lacre.predict("blend_of_amounts.yaml", "people.csv", version=1)["prediction"]
    errors = found - pd.read_csv("people.csv")["amount"]
    assert np.sqrt(np.mean(errors**2)) < expected["validation"]


@pytest.mark.slow
def test_members_trained_by_two_releases_are_blended():
    result = finish("half_trained", "after-train-1")
    expected = EXPECTED["finished"]["half_trained/after-train-1"]["test"]
    scores = {row.name: row.metrics["log_loss"].value for row in result.leaderboard}
    assert scores.keys() >= expected.keys()
    assert scores["linear"] == pytest.approx(expected["linear"], rel=1e-4)
