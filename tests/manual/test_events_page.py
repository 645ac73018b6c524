"""The three studies of the page on events run from the raw files, and build what pandas builds."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.manual import follow

import lacre

pytestmark = pytest.mark.slow


def final_rows(study, verdict="promoted"):
    result = lacre.run(study)
    assert result.unchanged
    assert result.verdict.outcome == verdict
    return pd.read_parquet(f"{result.run_dir}/validation.parquet")


def test_the_page_on_events(real, home):
    for file in [*(real / "events").iterdir(), real / "domain/coups_next_year.csv"]:
        Path(file.name).symlink_to(file)
    head, *lines = Path("cdnow.txt").read_text().splitlines(keepends=True)
    Path("cdnow.txt").unlink()
    every_tenth_customer = [line for line in lines if int(line.split()[0]) % 10 == 0]
    Path("cdnow.txt").write_text("".join([head, *every_tenth_customer]))
    follow("docs/guide/events.md")

    bought = pd.read_csv("cdnow.txt", sep=r"\s+", parse_dates=["date"])
    rows = final_rows("shop.yaml").query("as_of >= '1998-04-01'")
    again = set(bought["customer_id"][bought["date"].between("1998-04-01", "1998-06-29")])
    assert set(rows["customer_id"][rows["buys_again"]].astype(int)) == again
    scored = pd.read_csv("likely_buyers.csv")
    assert (len(scored), set(scored["as_of"])) == (2_357, {"1998-07-01"})

    attempts, rows = pd.read_csv("coup_attempts.csv"), final_rows("attempts.yaml")
    tried = set(zip(attempts["ccode"], attempts["year"], strict=True))
    assert rows["attempt"].tolist() == [
        each in tried for each in zip(rows["gwcode"], rows["year"], strict=True)
    ]
    african = attempts.query("400 <= ccode < 630 and 2010 <= year <= 2011")
    assert set(rows.query("year == 2012 and region == 'Africa'")["in_region"]) == {len(african)}

    flights, rows = (
        pd.read_parquet("flights.parquet").query("origin == 'LGA'"),
        final_rows("flights.yaml", "held")[::40],
    )
    due = pd.to_datetime(flights[["year", "month", "day", "hour", "minute"]])
    gone = due + pd.to_timedelta(flights["dep_delay"], "min")
    expected = [
        flights["dep_delay"][gone.between(t - pd.Timedelta("2h"), t, inclusive="left")].mean()
        for t in rows["asked"]
    ]
    np.testing.assert_allclose(rows["airport_delay"], expected)
    assert not rows.filter(regex="departures_(arr|air)_").columns.tolist()
