import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import RepeatedKFold, cross_val_score
from support.tables import codes, finding, stored, study, table

import lacre


def test_the_run_folder_holds_the_rows_behind_every_score(home):
    rows = table(1000).assign(w=np.arange(1000) % 4 + 0.5, candidate="x")
    plan = study(models=["logistic", "naive_bayes"], threshold=0.055, weight="w", slices=["colour"])
    result = lacre.run(plan, rows)
    assert json.loads(Path(result.run_dir, "result.json").read_text())["threshold"] == 0.055
    assert [len(stored(result, name)) for name in ("train", "test", "validation")] == [
        700,
        200,
        100,
    ]
    tested, final = stored(result, "test_predictions"), stored(result, "validation_predictions")
    red = next(s for s in result.slices if (s.value, s.sample) == ("red", "validation"))
    cards = [(entry, tested[tested["candidate"] == entry.name]) for entry in result.leaderboard]
    for card, scored in [
        *cards,
        (result.validation, final),
        (red, final[final["colour"] == "red"]),
    ]:
        y, p, w = scored["y"], scored["probability_1"], scored["w"]
        assert (scored["prediction"] == (p >= 0.055)).all()
        assert card.metrics["log_loss"].value == pytest.approx(sk.log_loss(y, p, sample_weight=w))
        matrix = sk.confusion_matrix(y, scored["prediction"], sample_weight=w).ravel()
        assert [card.confusion[cell] for cell in ("tn", "fp", "fn", "tp")] == pytest.approx(matrix)
    assert (
        result.winner
        == min(result.leaderboard, key=lambda entry: entry.metrics["log_loss"].value).name
    )
    assert {entry.name: entry.tied_with_winner for entry in result.leaderboard[1:]}[
        "baseline"
    ] is False
    assert "w" not in result.features


@pytest.mark.parametrize(
    ("refit", "samples"),
    [(False, ["train"]), (True, ["train", "test"]), ("all", ["train", "test", "validation"])],
)
def test_refit_decides_which_rows_the_registered_model_learned(home, refit, samples):
    import pandas as pd

    rows, plan = (
        table(task="regression").drop(columns="colour"),
        study(models=["linear"], refit=refit),
    )
    result = lacre.run(plan, rows)

    def fitted_on(names):
        learned = pd.concat([stored(result, name) for name in names])
        return LinearRegression().fit(learned[["a", "b"]], learned["y"])

    expected = fitted_on(samples).predict(rows[["a", "b"]])
    assert lacre.predict(plan, rows)["prediction"].to_numpy() == pytest.approx(expected)
    final = stored(result, "validation_predictions")
    assert final["prediction"].to_numpy() == pytest.approx(
        fitted_on(samples[:2]).predict(final[["a", "b"]])
    )
    again = lacre.run(plan, rows, force=True)
    assert f"on {len(final)} rows that neither has seen" in " ".join(again.verdict.reasons)


def test_a_column_names_the_samples(home):
    rows = table(100).assign(part=["train"] * 60 + ["Teste"] * 25 + ["validation"] * 15)
    result = lacre.run(study(split={"by": "column", "column": "part"}), rows)
    assert [size.rows for size in result.samples.values()] == [60, 25, 15]
    assert result.features == ["a", "b", "colour"]


@pytest.mark.slow
def test_the_default_portfolio_ends_in_a_blend_that_beats_a_line_on_a_curve(home):
    rows = table(600, "regression").eval("y = y + 4 * a * b")
    result = lacre.run(study(models=None, features={"auto": False}), rows)
    error = {entry.name: entry.metrics["rmse"].value for entry in result.leaderboard}
    assert error["blend"] < 0.7 * error["linear"]
    assert sum(result.entry("blend").params.values()) == pytest.approx(1)


@pytest.mark.budgets
def test_a_budget_too_small_for_a_candidate_leaves_it_out_and_the_run_goes_on(home):
    slow = {"learner": "random_forest", "params": {"n_estimators": 10**6}}
    result = lacre.run(study(models=[slow, "naive_bayes"], budget=6), table())
    assert result.winner == "naive_bayes"
    assert "'random_forest'" in finding(result, "candidate_left_out").message


def test_a_candidate_that_does_not_suit_the_rows_is_left_out_and_alone_is_a_fault(home):
    unsuitable = {"learner": "knn", "params": {"n_neighbors": 5000}}
    assert "candidate_left_out" in codes(lacre.run(study(models=[unsuitable, "lda"]), table()))
    with pytest.raises(lacre.StudyError, match=r"no candidate could be fitted.*n_neighbors"):
        lacre.run(study(models=[unsuitable]), table())


def test_conformal_intervals_cover_nine_rows_in_ten(home):
    plan, new = study(models=["linear"]), table(5000, "regression", seed=3)
    result = lacre.run(plan, table(2000, "regression"))

    def covered(rows, predictions):
        return (
            rows["y"].between(predictions["prediction_low"], predictions["prediction_high"]).mean()
        )

    assert covered(new, lacre.predict(plan, new)) == pytest.approx(0.9, abs=0.025)
    final = stored(result, "validation_predictions")
    assert result.validation.coverage.value == pytest.approx(covered(final, final))


def test_a_log_target_is_learned_in_logs_and_reported_in_its_own_units(home):
    rows = table(task="regression").eval("y = exp(3 + 2 * a) - 1").query("y >= 0")
    result = lacre.run(
        study(models=["linear"], target_transform="log", metric="rmsle", features={"trusted": "a"}),
        rows,
    )
    final = stored(result, "validation_predictions")
    assert final["prediction"].to_numpy() == pytest.approx(final["y"].to_numpy())
    assert "skewed_target" not in codes(result)


def test_resample_scores_train_and_test_by_cross_validation_with_wider_intervals(home):
    import pandas as pd

    rows = table(150, "regression").drop(columns="colour")
    result = lacre.run(
        study(models=["linear"], metric="mae", resample={"folds": 5, "repeats": 4}), rows
    )
    both = pd.concat([stored(result, "train"), stored(result, "test")])
    folds = RepeatedKFold(n_splits=5, n_repeats=4, random_state=0)
    expected = -cross_val_score(
        LinearRegression(), both[["a", "b"]], both["y"], cv=folds, scoring="neg_mean_absolute_error"
    )
    found = result.entry("linear").metrics["mae"]
    assert found.value == pytest.approx(expected.mean(), rel=0.03)
    scored = stored(result, "test_predictions").query("candidate == 'linear'")
    assert set(scored["a"]) == set(both["a"])
    naive = 1.96 * (scored["y"] - scored["prediction"]).abs().std() / len(both) ** 0.5
    assert 1.1 < (found.high - found.low) / 2 / naive < 1.5


def test_a_class_that_only_validation_holds_is_scored_and_pointed_out(home):
    rows = table(200, "multiclass").assign(
        part=["train"] * 120 + ["test"] * 40 + ["validation"] * 40
    )
    rows.loc[195:, "y"] = "new"
    result = lacre.run(study(split={"by": "column", "column": "part"}, refit="all"), rows)
    assert result.validation.confusion["labels"] == ["low", "mid", "top", "new"]
    assert "class_unseen" in codes(result)
    assert "probability_new" in lacre.predict(study(), rows, version=1)


def test_overfitting_and_an_accuracy_that_only_matches_the_majority_are_pointed_out(home):
    result = lacre.run(study(models=["random_forest"], metric="roc_auc"), table(1500, signal=0.3))
    assert {"train_test_gap", "majority_accuracy"} <= set(codes(result))


@pytest.mark.budgets
def test_three_thousand_columns_and_a_short_budget_give_a_model_and_hide_no_leak(home):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(64, 3000))).add_prefix("x").assign(y=np.arange(64) % 2)
    rows["x2999"] += 20 * rows["y"]
    result = lacre.run(study(models=None, budget=10), rows)
    assert "linear" in [entry.name for entry in result.leaderboard]
    assert [each.columns for each in result.findings if each.code == "target_leak"] == [["x2999"]]
    assert len(lacre.predict(study(), rows, version=1)) == 64
