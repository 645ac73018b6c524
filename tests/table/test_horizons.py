import numpy as np
import pandas as pd
import pytest
from support.series import shop_study, shops

import lacre
from lacre.table import horizons
from lacre.table.building import build
from lacre.table.cleaning import at_horizons, clean, rows_to_forecast
from lacre.table.rows import Sources


def questions(rows, **keys):
    study = shop_study(**keys)
    built = build(study, Sources(rows))
    return at_horizons(built, clean(study, built))[0].rows.set_index(["shop", "month", "ahead"])


def ragged():
    rows = shops(3, 40)
    return rows.drop(index=[7, 8, 30, *range(40, 55), 119]).reset_index(drop=True)


def test_targets_and_rules_are_the_values_that_pandas_looks_up():
    rows = ragged()
    asked, sales = (
        questions(rows, forecast={"ahead": [1, 12]}),
        rows.set_index(["shop", "month"])["sales"],
    )
    assert set(asked.index.get_level_values("ahead")) == {1, 12}
    for (shop, month, ahead), row in asked.iterrows():
        then, own = month + pd.DateOffset(months=ahead), sales[shop][:month].asfreq("MS")
        assert (row["sales"], row["sales_persistence"]) == (sales[shop, then], own.iloc[-1])
        if (a_year_before := sales.get((shop, then - pd.DateOffset(years=1)))) is not None:
            assert row["sales_seasonal_naive"] == a_year_before
        if own.diff(12).count():
            assert row["sales_scale"] == pytest.approx(own.diff(12).abs().mean())


@pytest.mark.parametrize("cut", ["2016-02-01", "2016-08-01", "2017-07-01"])
def test_no_value_after_an_origin_changes_its_features(cut):
    rows = ragged()
    changed = rows.assign(sales=rows["sales"].mask(rows["month"] > cut, -1e9))
    before, after = (
        questions(each).query(f"month <= '{cut}'").drop(columns="sales") for each in (rows, changed)
    )
    assert len(before) > 10
    pd.testing.assert_frame_equal(before, after, rtol=1e-9)


def test_a_series_has_the_same_features_in_any_unit():
    rows = shops(2, 30)
    plain, scaled = questions(rows), questions(rows.assign(sales=rows["sales"] * 1e-7))
    in_units = ["sales_expected", "sales_usual_change"]
    assert scaled[in_units].to_numpy() * 1e7 == pytest.approx(plain[in_units].to_numpy())
    relative = ["sales_ets", "sales_recent2", "sales_slope_long", "sales_uncertainty"]
    assert scaled[relative].to_numpy() == pytest.approx(plain[relative].to_numpy(), abs=1e-4)


def test_within_sums_numbers_and_waits_for_events():
    rows = shops(2, 30)
    sums = questions(rows, forecast={"within": [1, 3]}).loc["s0", "2016-06-01"]
    assert sums["sales"].tolist() == pytest.approx([rows["sales"][18], rows["sales"][18:21].sum()])
    assert sums["sales_persistence"][3] == pytest.approx(rows["sales"][15:18].sum())
    events = rows.assign(sales=rows.index.isin([20, 50]).astype(int))
    came = questions(events, forecast={"within": [1, 2, 3]})
    assert came.loc["s0", "2016-06-01"]["sales"].tolist() == [0, 0, 1]
    assert "sales_expected" not in came


def test_a_column_that_is_known_ahead_is_read_at_the_predicted_period():
    rows = shops(1, 30).assign(promotion=np.arange(30))
    asked = questions(rows, features={"known_ahead": "promotion"}).reset_index()
    assert (asked["promotion_ahead"] == asked["promotion"] + asked["ahead"]).all()


def test_a_plan_is_expected_to_do_what_it_did_to_its_own_series():
    rows, rng = shops(2, 60), np.random.default_rng(0)
    promoted, price = rng.random(120) < 0.3, rng.uniform(1, 2, 120)
    lift = np.where(rows["shop"] == "s0", 1.6, 1.0) ** promoted * np.exp(-0.5 * price)
    plain = questions(rows)
    rows = rows.assign(
        sales=rows["sales"] * lift,
        promotion=np.where(promoted, "sim", "não"),
        price=price,
        idle=rng.normal(size=120),
    )
    plans = {"known_ahead": ["promotion", "price", "idle"]}
    asked = questions(rows, features=plans)
    late = asked.query("month > '2018'")
    lifts = [(late[name] / plain[name][late.index]) for name in ("sales_expected", "sales")]
    ratio = lifts[0] / lifts[1]
    kinds = ["shop", late["promotion_ahead"], late["price_ahead"] > 1.5]
    assert ratio.groupby(kinds).median().to_numpy() == pytest.approx([1] * 8, abs=0.08)

    # Plans beyond the predicted period say nothing.
    changed = rows.assign(price=rows["price"].mask(rows["month"] > "2018-12-01", 50))
    pd.testing.assert_frame_equal(
        *(
            each.query("month <= '2018-06-01'")
            for each in (asked, questions(changed, features=plans))
        )
    )


def test_a_second_name_for_the_series_is_no_feature(home):
    rows = shops(4, 30)
    rows = rows.assign(code="A" + rows["shop"], side=np.where(rows["shop"] < "s2", "east", "west"))
    features = lacre.check(shop_study(), rows).features
    assert ("code" in features, "side" in features) == (False, True)


def test_of_many_questions_a_share_is_drawn_that_more_rows_leave_alone(monkeypatch):
    monkeypatch.setattr(horizons, "_MOST_QUESTIONS", 300)
    rows = shops(4, 40)
    earlier, later = questions(rows[rows["month"] < "2018-04"]), questions(rows)
    assert 200 < len(later) < 350
    assert earlier.index.isin(later.index).mean() > 0.9


def test_a_series_is_live_if_it_is_late_or_awaited_but_not_if_it_has_stopped():
    rows = shops(4, 30).drop(index=[59, *range(85, 90), *range(115, 120)])
    awaited = pd.DataFrame({"shop": ["s3"], "month": [pd.Timestamp("2017-07-01")]})
    rows, study = pd.concat([rows, awaited], ignore_index=True), shop_study()
    origins = rows.iloc[rows_to_forecast(study, build(study, Sources(rows)))]
    assert dict(zip(origins["shop"], origins["month"].dt.month, strict=True)) == {
        "s0": 6,
        "s1": 5,
        "s3": 1,
    }


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"forecast": {"steps": 3, "ahead": 2}}, "give one of steps"),
        ({"forecast": {"ahead": [1, 0]}}, "0 is not a number of periods"),
        ({"forecast": {"steps": "10 days"}}, "no whole number of periods"),
        ({"forecast": {"ahead": [40]}}, "seen for 40 more periods"),
        ({"forecast": None, "metric": "mase"}, "mase needs forecast"),
        ({"forecast": {"ahead": 1}, "models": ["ets"]}, "forecasts series"),
        ({"target_transform": "log"}, "leave target_transform out"),
        (
            {"derive": {"twice": "2 * sales"}, "features": {"known_ahead": "twice"}},
            "tells the target",
        ),
    ],
)
def test_a_mistake_gets_a_message(home, keys, message):
    with pytest.raises(lacre.StudyError, match=message):
        lacre.check(shop_study(**keys), shops(2, 30))
