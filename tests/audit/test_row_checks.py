import json

import numpy as np
import pandas as pd
import pytest
from support.tables import codes, finding, panel, study, table

import lacre


def chance(y):
    return np.random.default_rng(0).random(len(y))


def leaks(checked):
    return {name for f in checked.findings if f.code == "target_leak" for name in f.columns}


@pytest.mark.parametrize(
    ("task", "make"),
    [
        ("binary", lambda y: y),
        ("binary", lambda y: y.map({0: "lost", 1: "won"})),
        ("binary", lambda y: y * (1 + 3 * chance(y)).astype(int)),
        ("binary", lambda y: y + chance(y)),
        ("binary", lambda y: pd.Series(chance(y)).where(y == 1)),
        ("multiclass", lambda y: y.map({"low": 7, "mid": 2, "top": 5})),
        ("multiclass", lambda y: y.map({"low": 0, "mid": 1, "top": 2}) + chance(y)),
        ("multiclass", lambda y: pd.Series(chance(y)).where(y != "mid")),
        ("regression", lambda y: y),
        ("regression", lambda y: np.exp(-y / 3)),
    ],
)
def test_a_column_that_gives_the_target_away_is_found(task, make):
    rows = table(task=task)
    rows["after"] = make(rows["y"])
    assert leaks(lacre.check(study(models=None), rows)) == {"after"}
    assert not leaks(lacre.check(study(models=None, features={"trusted": ["after"]}), rows))


def test_a_strong_column_is_questioned_but_is_no_leak():
    checked = lacre.check(study(), table(signal=6).eval("a = a + (colour == 'red')"))
    assert finding(checked, "strong_predictor").columns == ["a"]
    assert not leaks(checked)


def test_a_plain_table_raises_nothing():
    assert codes(lacre.check(study(), table(2000))) == []


@pytest.mark.parametrize(
    ("code", "rows", "keys"),
    [
        ("identifier_feature", table().assign(row_id=range(400)), {}),
        ("unique_text", table().assign(name=[f"person {n}" for n in range(400)]), {}),
        ("duplicates_across_samples", pd.concat([table(200)] * 2), {}),
        ("entity_across_samples", panel(), {"entity": "unit"}),
        ("time_ordered", panel(), {}),
        ("few_events", table(100), {}),
        ("no_validation", table(), {"split": {"sizes": {"train": 0.7, "test": 0.3}}}),
        (
            "train_test_shift",
            panel().eval("b = b + (year - 2000) / 2"),
            {"split": {"by": "time", "column": "year"}},
        ),
        ("skewed_target", table(task="regression").eval("y = exp(y)"), {"models": None}),
        ("words_in_numbers", table().assign(b=["Unknown"] * 9 + [*range(391)]), {}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_check_fires_with_a_remedy(code, rows, keys):
    assert finding(lacre.check(study(**keys), rows), code).remedy


def test_the_two_leaks_of_the_coups_table_are_found(real):
    checked = lacre.check(
        lacre.Study(target="pt_attempt", data={"source": str(real / "domain/ptcoups.csv")})
    )
    assert leaks(checked) == {"pt_attempt_num", "years_since_last_pt_attempt"}


def test_rows_that_are_alike_by_chance_are_no_duplicates():
    rows = table(2000).round({"a": 0, "b": 0})
    assert rows.duplicated().mean() > 0.9
    assert codes(lacre.check(study(), rows)) == []


@pytest.mark.parametrize(("trend", "found"), [(1, True), (0, False)])
def test_a_trend_is_noticed_in_unsorted_dates(trend, found):
    days = np.random.default_rng(3).integers(0, 1000, 600)
    rows = table(600, "regression").assign(day=pd.Timestamp("2020") + pd.to_timedelta(days, "D"))
    checked = lacre.check(study(models=None), rows.assign(y=rows["y"] + trend * days / 200))
    assert ("time_ordered" in codes(checked)) == found
    assert not found or "split: {by: time, column: day}" in finding(checked, "time_ordered").remedy


def test_the_year_in_which_a_house_was_built_does_not_date_its_row():
    years = np.random.default_rng(3).integers(1900, 2020, 600)
    rows = table(600, "regression").assign(YearBuilt=years).eval("y = y + YearBuilt / 20")
    assert "time_ordered" not in codes(lacre.check(study(models=None), rows))


def test_values_far_beyond_those_of_train_are_reported():
    rows = panel().assign(b=lambda rows: rows["b"] * np.where(rows["year"] > 2008, 1000, 1))
    checked = lacre.check(study(split={"by": "time", "column": "year", "test_from": 2009}), rows)
    assert finding(checked, "outside_training_range").columns == ["b"]


@pytest.mark.slow
@pytest.mark.parametrize("suite", ["bench", "small"])
def test_no_leak_is_claimed_in_the_standard_tables(real, suite):
    for entry in json.loads((real / suite / "suite.json").read_text()):
        keys = {key: entry[key] for key in ("target", "task", "positive") if key in entry}
        features = {"exclude": entry["drop"], "categorical": entry.get("categorical", [])}
        source = {"source": str(real / suite / entry["file"])}
        checked = lacre.check(lacre.Study(data=source, features=features, **keys))
        assert not [each for each in checked.findings if each.holds], entry["name"]
        assert "entity_across_samples" not in codes(checked), entry["name"]
