"""What a study's `models`, `features.select` and `budget` mean, through whole runs."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from support.tables import codes, finding, panel, stored, study, table

import lacre
from lacre.learners.deadline import OutOfTime
from lacre.learners.recipes import Recipe

BY_YEAR = {"by": "time", "column": "year", "test_from": 2009, "validation_from": 2011}


def predicted_by(result, name):
    rows = stored(result, "test_predictions")
    return rows[rows["candidate"] == name]


def least_squares(train, test, columns):
    return LinearRegression().fit(train[columns], train["y"]).predict(test[columns])


def test_each_model_keeps_to_its_own_rows_and_columns_and_a_gate_changes_no_prediction(home):
    rows = table(300, "regression").assign(y=lambda rows: np.maximum(rows["y"] - 10, 0))
    models = [
        "linear",
        {"name": "wider", "learner": "linear", "features": ["a", "b"]},
        {"name": "reds", "learner": "linear", "where": "colour = 'red'"},
        {"name": "hasty", "learner": "mlp", "params": {"max_iter": 2}},
    ]
    keys = {"features": {"include": ["a"]}, "gate": {"at_most": {"rmsle": 5}}}
    result = lacre.run(study(models=models, **keys), rows)
    train, test = stored(result, "train"), stored(result, "test")
    for name, expected in {
        "linear": least_squares(train, test, ["a"]),
        "wider": least_squares(train, test, ["a", "b"]),
        "reds": least_squares(train[train["colour"] == "red"], test, ["a"]),
    }.items():
        assert predicted_by(result, name)["prediction"].tolist() == pytest.approx(expected)
    assert predicted_by(result, "linear")["prediction"].min() < 0
    assert codes(result).count("not_converged") == 1
    assert "'hasty'" in finding(result, "not_converged").message


def test_listed_models_are_blended_and_the_version_needs_only_the_selected_columns(home):
    rows = table(500, signal=3)
    noise = pd.DataFrame(np.random.default_rng(5).normal(size=(500, 12))).add_prefix("noise")
    models = ["linear", "kernel", "lightgbm_extra", "blend"]
    models += [{"name": "pair", "learner": "blend", "members": ["kernel", "lightgbm_extra"]}]
    chosen = study(models=models, features={"select": {"max": 2}}, refit="all")
    result = lacre.run(chosen, rows.join(noise))
    assert finding(result, "features_selected").columns == ["a", "colour"]
    assert set(result.entry("pair").params) <= {"kernel", "lightgbm_extra"}
    assert sum(result.entry("blend").params.values()) == pytest.approx(1)
    assert result.entry("blend").metrics["roc_auc"].value > 0.85
    assert len(lacre.predict(chosen, rows[["a", "colour"]])) == 500


def test_persistence_stands_on_the_leaderboard_but_does_not_win(home):
    rows = panel(task="regression")
    rows["y"] += 20 * np.repeat(np.random.default_rng(3).normal(size=40), 12)
    result = lacre.run(study(models=["linear"], entity="unit", split=BY_YEAR), rows)
    change = rows.groupby("unit")["y"].diff()[rows["year"].between(2009, 2010)]
    rmse = {entry.name: entry.metrics["rmse"].value for entry in result.leaderboard}
    assert rmse["persistence"] == pytest.approx(np.sqrt((change**2).mean()))
    assert rmse["persistence"] < rmse[result.winner] / 3
    assert result.leaderboard[1].name == "persistence"


def test_members_that_run_out_of_time_after_the_verdict_are_named(home, monkeypatch):
    rows = panel(task="regression").assign(y=lambda rows: rows["y"] + 1.2 * rows["b"] ** 2)
    rows["y"] += 2 * rows["a"]
    fit = Recipe.fit

    def late_on_many_rows(recipe, rows, seed, deadline):
        if recipe.learner == "knn" and len(rows) > 400:
            raise OutOfTime
        return fit(recipe, rows, seed, deadline)

    monkeypatch.setattr(Recipe, "fit", late_on_many_rows)
    models = ["linear", {"learner": "knn", "features": ["b"]}, "blend"]
    keys = {"split": BY_YEAR, "refit": "all", "backtest": {"from": 2011}}
    result = lacre.run(study(models=models, features={"exclude": "unit"}, **keys), rows)
    assert result.winner == "blend"
    in_backtest, in_refit = (f.message for f in result.findings if f.code == "members_dropped")
    assert "1 of the backtest's 2 periods" in in_backtest
    assert "'knn'" in in_backtest
    assert f"{result.entry('blend').params['knn']:.1%}" in in_refit


@pytest.mark.budgets
def test_under_a_budget_a_booster_stops_early_and_is_blended_with_a_plain_model(home):
    endless = {"learner": "lightgbm", "params": {"n_estimators": 10**7, "learning_rate": 0.001}}
    result = lacre.run(study(models=[endless, "logistic", "blend"], budget=6), table(2000))
    assert "candidate_left_out" not in codes(result)
    assert "'lightgbm'" in finding(result, "stopped_early").message
    assert result.entry("lightgbm").metrics["roc_auc"].value > 0.75
