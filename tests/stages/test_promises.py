"""Sealed, Fair and Repeatable, through whole runs."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support.tables import awkward, codes, numbers, panel, stored, study, table

import lacre
from lacre.records.run_folder import RunFolder, SealBroken
from lacre.records.study_store import StudyStore


@pytest.mark.parametrize(
    ("seed", "task", "keys"),
    [
        pytest.param(0, "binary", {"models": None, "metric": "f1"}, marks=pytest.mark.slow),
        (
            1,
            "multiclass",
            {"split": {"by": "group", "column": "town"}, "resample": {"folds": 3, "repeats": 1}},
        ),
        (2, "regression", {"models": [{"learner": "ridge", "search": {"alpha": [0.1, 30]}}]}),
    ],
)
def test_rewriting_the_validation_rows_changes_no_choice_and_no_model(home, seed, task, keys):
    rows = awkward(260, task, seed).drop(columns="job").assign(n=range(260))
    plan = study(id="n", **keys)
    first = lacre.run(plan, rows)
    sealed, rng = rows["n"].isin(stored(first, "validation")["n"]), np.random.default_rng(seed)
    changed = rows.astype({"age": str})
    changed.loc[sealed, "y"] = rng.permutation(rows["y"])[: sealed.sum()]
    changed.loc[sealed, ["a", "colour", "age", "born"]] = [1e6, "aaa new", "unknown", None]
    second = lacre.run(plan, changed)
    assert numbers(second)[3] == numbers(first)[3]
    assert second.validation.metrics != first.validation.metrics
    assert stored(second, "test_predictions").equals(stored(first, "test_predictions"))
    before, after = (
        lacre.predict(plan, rows, version=v).drop(columns="model_version") for v in (1, 2)
    )
    assert before.equals(after)


@pytest.mark.parametrize("task", ["train-0", "evaluate", "register"])
@pytest.mark.parametrize("file", ["source.parquet", "validation.parquet"])
def test_no_other_task_can_open_the_validation_rows(task, file):
    with pytest.raises(SealBroken):
        RunFolder(StudyStore("study"), "run", task).table(file)


def test_the_champion_is_compared_only_on_rows_that_it_never_saw(home):
    rows, by_time = panel(60), {"by": "time", "column": "year"}
    first = lacre.run(study(id=["unit", "year"]), rows)
    second = lacre.run(study(id=["unit", "year"], split=by_time, features={"exclude": ["b"]}), rows)
    fresh = stored(second, "validation").merge(stored(first, "validation"), on=["unit", "year"])
    assert 0 < len(fresh) < second.samples["validation"].rows
    assert f"on {len(fresh)} rows that neither has seen" in " ".join(second.verdict.reasons)


def test_without_unseen_rows_the_challenger_is_held(home):
    plan = study(split={"sizes": {"train": 0.7, "test": 0.3}}, gate={"promote": "not_worse"})
    assert lacre.run(plan, table()).verdict.outcome == "promoted"
    again = lacre.run(plan, table(), force=True)
    assert again.verdict.outcome == "held"
    assert "all of these rows" in again.verdict.reasons[0]


def test_a_champion_that_cannot_score_todays_rows_holds_the_challenger(home):
    rows = table(1500).assign(n=range(1500))
    lacre.run(study(id="n"), rows)
    verdict = lacre.run(study(id="n"), rows.drop(columns="b")).verdict
    assert verdict.outcome == "held"
    assert "the rows lack 'b'" in verdict.reasons[0]


def test_a_better_challenger_takes_over_and_an_equal_one_does_not(home):
    rows = table(10_000)
    outcomes = [
        lacre.run(study(features=features), rows, force=True).verdict.outcome
        for features in ({"exclude": ["a"]}, {}, {})
    ]
    assert outcomes == ["promoted", "promoted", "held"]
    assert lacre.history(study()).champion == 2


def test_a_model_that_rests_on_a_leak_is_held_until_the_column_is_trusted(home):
    rows = table().eval("after = y * 3")
    assert lacre.run(study(), rows).verdict.outcome == "held"
    assert lacre.run(study(features={"trusted": ["after"]}), rows).verdict.outcome == "promoted"


def test_a_random_target_with_a_many_level_category_is_not_promoted(home):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"c": rng.integers(0, 31, 2000).astype(str) + "x", "y": rng.integers(0, 2, 2000)}
    )
    result = lacre.run(study(models=["logistic", "random_forest"], metric="roc_auc"), rows)
    assert all(abs(entry.metrics["roc_auc"].value - 0.5) < 0.08 for entry in result.leaderboard)
    assert result.verdict.outcome != "promoted"


def test_an_unchanged_run_spends_nothing_and_an_appended_row_is_a_change(home, write_study):
    path = write_study(table(), models=["logistic"])
    first, second = lacre.run(path), lacre.run(path)
    assert second.model_dump() == first.model_dump() | {"unchanged": True}
    with path.with_suffix(".csv").open("a") as file:
        file.write("0.5,0.5,red,1\n")
    third = lacre.run(path)
    assert (third.unchanged, third.model_version, third.validation.looks) == (False, 2, 2)
    assert len(StudyStore("study").runs.names()) == 2


def test_the_fifth_look_warns_that_the_sample_is_worn(home):
    results = [lacre.run(study(models=["baseline"]), table(100), force=True) for _ in range(5)]
    assert ["validation_worn" in codes(result) for result in results] == [False] * 4 + [True]


@pytest.mark.slow
def test_the_same_study_gives_the_same_numbers_on_one_busy_core(new_home, monkeypatch):
    rows, plan = awkward(200).drop(columns="job"), study(models=None)
    new_home()
    calm = lacre.run(plan, rows)
    new_home()
    monkeypatch.setenv("LACRE_CORES", "1")
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as load:
        try:
            busy = lacre.run(plan, rows)
        finally:
            load.kill()
    assert numbers(busy) == numbers(calm)
    assert stored(busy, "validation_predictions").equals(stored(calm, "validation_predictions"))
