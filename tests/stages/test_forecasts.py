import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from support.tables import panel, stored, study

import lacre

pytestmark = pytest.mark.slow

BY_TIME = {"by": "time", "column": "year", "test_from": 2007, "validation_from": 2010}
LAGGED = {"entity": "unit", "split": BY_TIME, "features": {"lags": {"a": [1, 2], "y": [1]}}}


def test_two_rows_for_one_entity_and_period_are_refused():
    with pytest.raises(lacre.StudyError, match="two have unit = u0, year = 2001"):
        lacre.check(study(**LAGGED), pd.concat([panel(), panel().head(1)]))


@pytest.mark.parametrize(
    ("seed", "learner"), [(0, "logistic"), (1, "random_forest"), (2, "lightgbm")]
)
def test_changing_a_row_changes_no_backtest_prediction_of_an_earlier_period(home, seed, learner):
    rows, rng = panel(seed=seed), np.random.default_rng(seed)
    model = {"learner": learner, "params": {} if learner == "logistic" else {"n_estimators": 20}}
    plan = study(
        **LAGGED, id=["unit", "year"], backtest={"from": 2005}, models=[model], metric="roc_auc"
    )
    first, year = stored(lacre.run(plan, rows), "backtest_predictions"), 2006 + 2 * seed
    chosen = rng.choice(rows.index[rows["year"] == year], 5, replace=False)
    rows.loc[chosen, ["a", "colour"]] = [50.0, "amber"]
    rows.loc[chosen, "y"] = 1 - rows["y"][chosen]
    second = stored(lacre.run(plan, rows), "backtest_predictions")
    assert second.query(f"year < {year}").equals(first.query(f"year < {year}"))
    assert not second.query(f"year > {year}")["probability_1"].equals(
        first.query(f"year > {year}")["probability_1"]
    )


def test_a_backtest_refits_before_each_period_and_marks_those_that_chose(home):
    rows = panel(task="regression").drop(columns="colour")
    result = lacre.run(
        study(models=["linear"], entity="unit", split=BY_TIME, backtest={"from": 2009, "gap": 1}),
        rows,
    )
    assert [(p.period, p.used_in_choice) for p in result.backtest.periods] == [
        (2009, True),
        (2010, False),
        (2011, False),
        (2012, False),
    ]
    past, now = (
        rows.query("year <= 2009"),
        stored(result, "backtest_predictions").query("year == 2011"),
    )
    expected = LinearRegression().fit(past[["a", "b"]], past["y"]).predict(now[["a", "b"]])
    assert now["prediction"].to_numpy() == pytest.approx(expected)
    assert (result.backtest.pooled.rows, result.backtest.pooled_after_choice.rows) == (160, 120)


def test_predict_and_score_fill_lags_from_the_studys_history(home, write_study):
    rows = panel(60).astype({"y": "Int64"})
    rows.loc[rows["year"] == 2012, "y"] = None
    path = write_study(rows, **LAGGED, models=["logistic"], score={"output": "out/{version}.csv"})
    final = stored(lacre.run(path), "validation_predictions")
    raw = final[["unit", "year", "a", "b", "colour"]]
    assert lacre.predict(path, raw)["probability_1"].to_numpy() == pytest.approx(
        final["probability_1"].to_numpy()
    )
    assert lacre.score(path).rows == 60
    expected = lacre.predict(path, rows.query("year == 2012"))["probability_1"].to_numpy()
    assert pd.read_csv("out/1.csv")["probability_1"].to_numpy() == pytest.approx(expected)
