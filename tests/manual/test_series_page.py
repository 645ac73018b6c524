"""The page on series forecasts the real file, and beats the rule that it names."""

import pandas as pd
import pytest
from support.manual import follow

import lacre

pytestmark = pytest.mark.slow


def test_the_page_on_series(real, home):
    rows = pd.read_csv(real / "series/retail.csv.gz").query(
        "state == 'Victoria' and month > '2008'"
    )
    rows[rows["month"] < "2018"].to_csv("retail.csv.gz", index=False)
    follow("docs/guide/series.md")
    assert lacre.run("retail.yaml").verdict.outcome == "promoted"

    forecast = pd.read_csv("next_year.csv", parse_dates=["target_time"])
    real_values = rows.pivot(index="month", columns="industry", values="turnover")
    made = forecast.pivot(index="target_time", columns="industry", values="prediction")
    came, year_before = real_values[-12:].to_numpy(), real_values[-24:-12].to_numpy()
    assert made.index.tolist() == pd.date_range("2018-01", periods=12, freq="MS").tolist()
    assert abs(made.to_numpy() - came).mean() < abs(year_before - came).mean()
