"""Whole studies of series."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.series import shop_study, shops
from support.tables import codes

import lacre
from lacre.orchestration.connections import resolve
from lacre.serving.endpoint import Endpoint

FORECAST = ["prediction", "prediction_low", "prediction_high"]


def from_file(rows, **keys):
    rows.to_csv("shops.csv", index=False)
    return shop_study(data={"source": "shops.csv"}, score={"output": "next.csv"}, **keys)


def scored(study, **how):
    return pd.read_csv(lacre.score(study, **how).output, parse_dates=["month", "target_time"])


def sample(result, name):
    return pd.read_parquet(Path(result.run_dir, f"{name}.parquet"))


def test_series_are_judged_forecast_and_monitored(home, mlflow_client):
    import mlflow

    whole = shops(30, 78)
    known = whole[(whole["month"] < "2021") & ((whole["shop"] != "s3") | (whole["month"] < "2019"))]
    study = from_file(known, interval=0.8)
    result = lacre.run(study)
    assert (result.verdict.outcome, result.metric, result.winner) == ("promoted", "mase", "blend")
    names = {each.name for each in result.leaderboard}
    assert names >= {"pooled", "ets", "theta", "persistence", "seasonal_naive"}
    assert set(codes(result)) <= {"refit_all"}

    train, test, final = (sample(result, n) for n in ("train", "test", "validation_predictions"))
    assert train["target_time"].max() <= test["month"].min()
    assert test["target_time"].max() < final["month"].min()
    sales = known.pivot(index="month", columns="shop", values="sales")
    scale = (
        sales.diff(12)
        .abs()
        .expanding()
        .mean()
        .stack()[[*zip(final["month"], final["shop"], strict=True)]]
    )
    errors = (final["prediction"] - final["sales"]).abs() / scale.to_numpy()
    assert result.final.metrics["mase"].value == pytest.approx(errors.mean())
    by_horizon = {each.ahead: each.metrics["mase"].value for each in result.horizons}
    assert by_horizon == pytest.approx(errors.groupby(final["ahead"]).mean().to_dict())
    assert len(by_horizon) == 6
    report = Path(result.run_dir, "report.html").read_text()
    assert all(
        text in report for text in ("Among the largest: s29", "Among the worst", "MASE by horizon")
    )

    assert "rests most on the past of each series." in report and "is not shuffled" in report

    scoring, made = lacre.score(study), scored(study)
    assert "s3" in scoring.remarks[0] and not scoring.drifted and made["problem"].isna().all()
    truth = made.merge(whole.rename(columns={"month": "target_time"}))
    assert len(truth) == len(made) == 29 * 6
    inside = truth["sales"].between(truth["prediction_low"], truth["prediction_high"])
    assert 0.7 < inside.mean() < 0.9
    width = ((made["prediction_high"] - made["prediction_low"]) / made["prediction"]).groupby(
        made["ahead"]
    )
    assert (
        width.min().min() > 0.03 and width.max().max() < 0.4 and width.mean()[6] > width.mean()[1]
    )

    by_name = lacre.predict(study, pd.DataFrame({"shop": ["s7", "new"]}, index=[4, 9]))
    assert by_name.loc[4, FORECAST].to_numpy() == pytest.approx(
        made[made["shop"] == "s7"][FORECAST].to_numpy()
    )
    assert by_name.loc[9, "prediction"].isna().all() and by_name.loc[9, "problem"].notna().all()
    odd = lacre.predict(study, pd.DataFrame({"shop": "s7", "ahead": [2, 7]}))
    assert odd["prediction"].notna().tolist() == [True, False]
    ready = final.head(20)
    served = mlflow.pyfunc.load_model(mlflow_client.get_model_version("shops", 1).source).predict(
        ready
    )
    looked_up = lacre.predict(study, ready[["shop", "month", "ahead"]])
    assert served[FORECAST].to_numpy() == pytest.approx(looked_up[FORECAST].to_numpy())
    assert served["target_time"].tolist() == ready["target_time"].tolist()

    answers = Endpoint(study, None, resolve).answer([{"shop": "s7"}])
    assert [each["prediction"] for each in answers] == pytest.approx(
        [*by_name.loc[4, "prediction"]]
    )

    newer = whole[(whole["shop"] == "s7") & (whole["month"] == "2021-01-01")]
    brought = lacre.predict(study, newer)
    whole.to_csv("shops.csv", index=False)
    [live] = lacre.monitor(study).versions
    at_origin = sales.diff(12).abs().mean()[truth["shop"]].to_numpy()
    assert live.rows == len(made)
    assert live.metrics["mase"].value == pytest.approx(
        ((truth["prediction"] - truth["sales"]).abs() / at_origin).mean()
    )
    then = scored(study, as_of="2021-01").query("shop == 's7'")
    assert brought[FORECAST].to_numpy() == pytest.approx(then[FORECAST].to_numpy())
    assert lacre.run(study).verdict.champion_version == 1


def test_fourteen_yearly_values_give_a_forecast(home):
    noise = np.random.default_rng(0).normal(0, 2, 14)
    pd.DataFrame({"year": range(2010, 2024), "sales": 100 + 10 * np.arange(14) + noise}).to_csv(
        "a.csv", index=False
    )
    keys = {
        "data": {"source": "a.csv"},
        "split": {"by": "time", "column": "year"},
        "language": "pt",
    }
    study = shop_study(entity=[], **keys)
    assert lacre.run(study).verdict.outcome == "promoted"
    made = pd.read_csv(lacre.score(study).output)
    assert made["target_time"].tolist() == [*range(2024, 2030)]
    assert made["prediction"].to_numpy() == pytest.approx(100 + 10 * np.arange(14, 20), rel=0.07)


def test_one_horizon_is_held_if_the_same_month_last_year_does_better(home):
    rows = shops(8, 60)
    study = shop_study(
        forecast={"ahead": 6}, models=["linear"], metric="mae", gate={"at_most": {"mase": 1e9}}
    )
    result = lacre.run(study, rows)
    final, sales = (
        sample(result, "validation_predictions"),
        rows.set_index(["shop", "month"])["sales"],
    )
    naive = sales[[*zip(final["shop"], final["target_time"] - pd.DateOffset(years=1), strict=True)]]
    assert result.validation.seasonal_naive["mae"].value == pytest.approx(
        np.abs(naive.to_numpy() - final["sales"]).mean()
    )
    assert result.verdict.outcome == "held" and "seasonal_naive" in " ".join(result.verdict.reasons)
    assert final["prediction_low"].min() == 0
    assert "strongest simple rule" in Path(result.run_dir, "report.html").read_text()


@pytest.mark.slow
def test_a_planned_promotion_moves_its_own_month_and_zeros_stay_at_zero(home):
    rows, rng = shops(10, 66), np.random.default_rng(1)
    rows["promotion"] = rng.random(len(rows)) < 0.25
    rows["sales"] *= (1 + 0.8 * rows["promotion"]) * (rows["shop"] != "s0")
    rows.loc[rows["shop"] == "s1", "sales"] = rng.poisson(0.4, 66)
    coming = rows["month"] >= "2020"
    planned = rows.assign(sales=rows["sales"].mask(coming))[rows["month"] < "2020-06"]
    study = from_file(planned, features={"known_ahead": "promotion"})
    assert lacre.run(study).verdict.outcome == "promoted"
    made = scored(study).merge(rows.rename(columns={"month": "target_time"}))
    assert (made["prediction"].isna() == (made["ahead"] == 6)).all()
    made = made[made["ahead"] < 6]
    assert (made.loc[made["shop"] == "s0", FORECAST] == 0).all(axis=None) and made[
        "prediction_low"
    ].min() == 0
    usual = made[made["shop"] > "s1"]
    ratio = (usual["prediction"] / usual["sales"]).groupby(usual["promotion"]).median()
    assert ratio.to_numpy() == pytest.approx([1, 1], abs=0.12)


@pytest.mark.slow
def test_an_event_has_a_probability_and_a_ranking_for_each_horizon(home):
    rows, rng = shops(40, 40), np.random.default_rng(2)
    risk = np.where(rows["shop"].str[1:].astype(int) % 4 == 0, 0.4, 0.03)
    rows["sales"] = (rng.random(len(rows)) < risk).astype(int)
    keys = {"forecast": {"within": [1, 2, 3]}, "models": ["logistic"], "ranking": {"top": 5}}
    study = from_file(rows, features={"auto": True}, **keys)
    result = lacre.run(study)
    assert result.auto_features and [each.ahead for each in result.horizons] == [1, 2, 3]
    lacre.promote(study, 1)
    made = scored(study)
    assert made.groupby("ahead")["selected"].sum().tolist() == [5, 5, 5]
    assert made.groupby("ahead")["probability_1"].mean().to_numpy() == pytest.approx(
        [0.25 * (1 - 0.6**n) + 0.75 * (1 - 0.97**n) for n in (1, 2, 3)], abs=0.07
    )


@pytest.mark.skipif(bool(find_spec("chronos")), reason="the extra is installed")
def test_without_the_extra_the_message_says_what_to_install(home):
    with pytest.raises(lacre.StudyError, match=r"\[pretrained\]"):
        lacre.check(shop_study(models=["chronos"]), shops(2, 30))


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("chronos"), reason="make test-pretrained has the extra")
def test_chronos_gives_its_own_forecast_from_the_hub_and_from_a_folder(home):
    from chronos import Chronos2Pipeline

    rows, pipeline = shops(2, 40), Chronos2Pipeline.from_pretrained("amazon/chronos-2")
    study = from_file(rows, models=["chronos"], forecast={"steps": 2})
    result = lacre.run(study)
    theirs = pipeline.predict_quantiles([rows["sales"].to_numpy(np.float32)[:40]], 2, [0.5])[0][0]
    assert scored(study)["prediction"][:2].tolist() == pytest.approx(
        theirs.ravel().tolist(), rel=1e-3
    )
    assert "revision" in Path(result.run_dir, "work/study.yaml").read_text()
    pipeline.save_pretrained("copy")
    copied = from_file(
        shops(1, 20, seed=1),
        name="copied",
        models=[{"learner": "chronos", "params": {"model": "./copy"}}],
        forecast={"steps": 1},
    )
    assert "sales_chronos" in lacre.check(copied).features
