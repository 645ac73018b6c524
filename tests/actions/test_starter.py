"""`lacre init` writes the kind of study that a file calls for."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lacre
from lacre.actions.starter.examples import write_example
from lacre.actions.starter.writing import write_study
from lacre.actions.studies import opened


def started(rows, target=None, kind=None):
    rows.to_csv("rows.csv", index=False)
    path, written = write_study("rows.csv", target, None, {}, None, kind)
    with opened(path) as study:
        return written, study


def purchases():
    rng = np.random.default_rng(0)
    days = pd.to_datetime(rng.integers(0, 730, 1500), unit="D", origin="2020-01-01")
    return pd.DataFrame(
        {
            "order_id": range(1500),
            "product_id": rng.integers(0, 300, 1500),
            "customer_id": rng.integers(0, 80, 1500),
            "date": days,
            "amount": rng.lognormal(3, 1, 1500).round(2),
            "returned": rng.choice(["yes", "no"], 1500),
        }
    )


def sales(step="MS", periods=72):
    times = pd.date_range("1950-01-01", periods=periods, freq=step)
    index = pd.MultiIndex.from_product([["SP", "RJ"], ["rice", "beans"], times])
    rows = index.to_frame(index=False, name=["state", "good", "date"])
    return rows.assign(sold=np.random.default_rng(0).gamma(5, 10, len(rows)).round(1))


@pytest.mark.parametrize(
    ("target", "named", "outcome"),
    [
        (None, "another_event", ("any", "events")),
        ("comes_back", "comes_back", ("any", "events")),
        ("amount", "future_amount", ("sum", "events.amount")),
    ],
)
def test_a_list_of_purchases_gets_a_study_of_events(home, target, named, outcome):
    kind, study = started(purchases(), target)
    assert (kind, study.entity, study.target) == ("events", ["customer_id"], named)
    assert (study.outcome.how, study.outcome.column) == outcome
    assert lacre.check("rows.yaml").rows > 1000


def test_a_date_in_three_columns_is_put_together(home):
    rows = purchases()
    when = rows.pop("date").dt
    assert started(rows.assign(ano=when.year, mes=when.month, dia=when.day))[0] == "events"
    assert lacre.check("rows.yaml").rows > 1000


@pytest.mark.parametrize(("target", "kind"), [("returned", None), ("amount", "table")])
def test_a_purchase_can_keep_a_target_of_its_own(home, target, kind):
    written, study = started(purchases(), target, kind)
    assert (written, study.target, study.outcome) == ("table", target, None)


def test_a_misspelt_column_is_not_taken_for_the_name_of_an_outcome(home):
    with pytest.raises(lacre.StudyError, match="Did you mean 'returned'"):
        started(purchases(), "retuned")


@pytest.mark.parametrize(("step", "steps"), [("MS", 12), ("QS", 4), ("YS", 3), ("D", 12)])
def test_series_get_a_forecast_that_suits_their_period_and_length(home, step, steps):
    kind, study = started(sales(step))
    assert (kind, study.target, study.entity) == ("series", "sold", ["state", "good"])
    assert (study.time_column, study.forecast.steps) == ("date", steps)


def test_one_series_with_its_year_and_month_apart(home):
    rows = sales().query("state == 'SP' and good == 'rice'")
    rows = rows[["sold"]].assign(year=rows["date"].dt.year, month=rows["date"].dt.month)
    kind, study = started(rows, "sold")
    assert (kind, study.entity, lacre.check("rows.yaml").period) == ("series", [], "month")


@pytest.mark.parametrize(("kind", "expected"), [(None, "table"), ("series", "series")])
def test_a_yearly_panel_with_other_measures_is_series_only_on_request(home, kind, expected):
    rows = sales("YS").assign(price=lambda rows: rows["sold"].to_numpy()[::-1])
    assert started(rows, "sold", kind)[0] == expected


@pytest.mark.parametrize(
    ("kind", "words"), [(None, "--target"), ("events", "a date"), ("series", "even steps")]
)
def test_a_file_that_allows_no_such_study_is_told_what_it_lacks(home, kind, words):
    with pytest.raises(lacre.StudyError, match=words):
        started(purchases().drop(columns="date"), None, kind)
    assert not Path("rows.yaml").exists()


@pytest.mark.parametrize(
    ("kind", "rows"), [("table", 944), ("events", 10_000), ("series", 200), ("text", 900)]
)
def test_there_is_an_example_of_each_kind(home, kind, rows):
    path = write_example(kind, Path())
    assert write_example(path.stem, Path()) == path
    assert lacre.check(path).rows >= rows


@pytest.mark.slow
def test_real_files_are_taken_for_what_they_are(real, home):
    def kind_of(file, target):
        return write_study(str(real / file), target, None, {}, None)[1]

    for file in ("cdnow.txt", "coup_attempts.csv", "baseball_batting.parquet"):
        assert kind_of(f"events/{file}", None) == "events"
    for file in ("retail.csv.gz", "m1_yearly.csv.gz", "m1_quarterly.csv.gz"):
        assert kind_of(f"series/{file}", None) == "series"
    tables = ["domain/coups_next_year.csv", "bench/house_prices.csv", "events/leader_spells.csv"]
    suite = json.loads((real / "small/suite.json").read_text())
    for file in [*tables, *(f"small/{each['file']}" for each in suite)]:
        with pytest.raises(lacre.StudyError, match="--target"):
            kind_of(file, None)


def test_free_text_is_a_feature_and_not_the_id():
    rng = np.random.default_rng(0)
    words = ["the", "vote", "was", "a", "shame", "and", "disgrace", "for", "all", "of", "us"]
    said = [" ".join(rng.choice(words, 9)) for _ in range(80)]
    rows = pd.DataFrame({"comment": said, "post": [f"p{n}" for n in range(80)]})
    study = started(rows.assign(angry=rng.integers(0, 2, 80)), "angry")[1]
    assert (study.id, study.features.include) == (["post"], ["comment"])
