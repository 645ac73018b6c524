"""One clock: periods, zones and horizons. Every expected value comes from plain pandas."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.building import built, cells
from support.tables import codes, finding, study

import lacre
from lacre.columns.target import Target
from lacre.table.cleaning import rows_to_forecast
from lacre.table.lookups import Lookups
from lacre.table.rows import Decided, Sources

BY_T = {"by": "time", "column": "t"}
MONTHS_PT = ["Jan", "Fev", "Mar", "Abr", "Mai", "Jun", "Jul", "Ago", "Set", "Out", "Nov", "Dez"]


def spelt(form):
    return lambda t: t.dt.strftime(form)


def zoned(zone):
    return lambda t: t.dt.tz_localize(zone)


def seconds(t):
    return (t - pd.Timestamp(0)) // pd.Timedelta("1s")


def weeks(t):
    iso = t.dt.isocalendar()
    return (iso["year"] * 100 + iso["week"]).astype(int)


SPELLINGS = {
    "MS": [
        spelt("%m/%Y"),
        spelt("%Y %b"),
        lambda t: t.map(lambda d: f"{MONTHS_PT[d.month - 1]}/{d.year}").astype("str"),
        lambda t: t.dt.year * 100 + t.dt.month,
        lambda t: t.dt.year + t.dt.month / 100,
        lambda t: (t.dt.year + (t.dt.month - 1) / 12).round(3),
        lambda t: t + pd.offsets.MonthEnd(),
        zoned("Europe/London"),
        lambda t: zoned("Europe/Berlin")(t).astype("str"),
    ],
    "QS": [
        lambda t: t.dt.year.astype("str") + "-Q" + t.dt.quarter.astype("str"),
        lambda t: t.dt.year.astype("str") + " T" + t.dt.quarter.astype("str"),
        lambda t: t.dt.year * 10 + t.dt.quarter,
        lambda t: t.dt.year + t.dt.quarter / 10,
    ],
    "W-MON": [weeks, spelt("%G-W%V"), lambda t: t + pd.Timedelta(days=6)],
    "B": [lambda t: spelt("%Y%m%d")(t).astype(int), zoned("Asia/Tokyo")],
    "D": [lambda t: spelt("%Y%m%d")(t).astype(int), seconds, lambda t: seconds(t) * 1000],
    "h": [
        seconds,
        lambda t: spelt("%Y%m%d%H")(t).astype(int),
        lambda t: zoned("UTC")(t).dt.tz_convert("Europe/London"),
        lambda t: zoned("UTC")(t).dt.tz_convert("Europe/Lisbon").astype("str"),
    ],
    "YS": [lambda t: t.dt.year],
}
NAMES = dict(
    zip(SPELLINGS, ["month", "quarter", "week", "working_day", "day", "hour", "year"], strict=True)
)
FEATURES = {
    "lags": {"a": [1, 3]},
    "history": {"own": {"sum": "a", "over": 4}, "all": {"mean": "y", "over": 2, "per": []}},
}


def with_a_gap(step, seed):
    """Four entities over 60 periods, of which a run of 13 is missing. The clocks change in them."""
    rng, times = np.random.default_rng(seed), pd.date_range("2020-10-24", periods=60, freq=step)
    rows = pd.MultiIndex.from_product([list("abcd"), range(60)], names=["unit", "n"]).to_frame(
        False
    )
    rows = rows.assign(t=times[rows["n"]], a=rng.normal(size=240), y=rng.normal(size=240))
    kept = ~rows["n"].between(30, 42) & ((rows["unit"] == "a") | (rng.random(240) < 0.9))
    return rows[kept].sample(frac=1, random_state=rng).reset_index(drop=True)


def by_pandas(rows):
    a, y = (rows.pivot(index="n", columns="unit", values=v).reindex(range(60)) for v in "ay")
    pooled = y.sum(axis=1).rolling(2, 1).sum() / y.count(axis=1).rolling(2, 1).sum()
    wide = {
        "a_lag1": a.shift(1),
        "a_lag3": a.shift(3),
        "own": a.rolling(4, 1).sum(),
        "all": pd.DataFrame(dict.fromkeys("abcd", pooled)),
        "y": y.shift(-2),
    }
    return pd.DataFrame({n: w.stack() for n, w in wide.items()}).loc[
        list(zip(rows["n"], rows["unit"], strict=True))
    ]


@pytest.mark.parametrize(
    ("step", "spell"), [(s, each) for s, all_ in SPELLINGS.items() for each in (lambda t: t, *all_)]
)
@settings(max_examples=2)
@given(seed=st.integers(0, 10**6))
def test_one_history_builds_one_table_in_any_spelling_zone_and_order(step, spell, seed):
    rows = with_a_gap(step, seed)
    keys = {"entity": "unit", "split": BY_T, "features": FEATURES, "forecast": {"ahead": 2}}
    made, expected = built(rows.assign(t=spell(rows["t"])), **keys), by_pandas(rows)
    np.testing.assert_allclose(made.rows[list(expected)].to_numpy(float), expected)
    assert made.line.axis.calendar.name == NAMES[step]


def flights(seed, count=150):
    rng = np.random.default_rng(seed)
    due = pd.Timestamp("2013-03-09") + pd.to_timedelta(rng.integers(0, 4000, count), "min")
    delay = rng.integers(-10, 240, count)
    rows = pd.DataFrame({"t": due, "y": delay * 1.0, "origin": rng.choice(["JFK", "EWR"], count)})
    return rows.assign(left=due + pd.to_timedelta(delay, "min"), a=rng.normal(size=count))


DELAYS = {"history": {"recent": {"mean": "y", "over": "3 hours", "per": "origin"}}}


@pytest.mark.parametrize(
    ("forecast", "known"),
    [
        (None, lambda rows: rows["t"]),
        ({"known_at": "left"}, lambda rows: rows[["t", "left"]].max(axis=1)),
        ({"known_after": "2 hours"}, lambda rows: rows["t"] + pd.Timedelta("2h")),
    ],
)
def test_a_duration_goes_by_the_clock_and_sees_only_what_had_arrived(forecast, known):
    rows = flights(0)
    at = known(rows)
    expected = [
        rows["y"][
            (rows["origin"] == row.origin) & (at < row.t) & (at >= row.t - pd.Timedelta("3h"))
        ].mean()
        for row in rows.itertuples()
    ]
    made = built(rows, split=BY_T, features=DELAYS, forecast=forecast)
    np.testing.assert_allclose(made.rows["recent"], expected)


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from([None, "America/New_York", "Asia/Kolkata"]))
def test_nothing_that_became_known_at_or_after_a_rows_time_changes_its_features(seed, zone):
    rows, rng = flights(seed), np.random.default_rng(seed)
    weather = pd.DataFrame({"seen": pd.date_range("2013-03-08", periods=100, freq="h")})
    weather["wind"] = rng.normal(size=100)
    history = {how: {how: "y", "per": "origin", "over": "1 day"} for how in ("sum", "max", "since")}
    history |= {"count": {"count": "y", "per": []}, "a_mean": {"mean": "a", "per": "origin"}}
    keys = {"split": BY_T, "forecast": {"known_at": "left"}, "features": {"history": history}}
    keys["data"] = {"join": [{"source": "w.csv", "as_of": {"t": "seen"}}]}
    now = rows["t"].iloc[0]
    changed = pd.concat([rows, flights(seed + 1).query("t >= @now")], ignore_index=True)
    changed.loc[changed["left"] >= now, "y"] = 1e6
    changed.loc[changed["t"] >= now, "a"] = 1e6
    stormy = weather.assign(wind=weather["wind"].mask(weather["seen"] > now, 1e6))

    def features(ours, theirs):
        if zone:
            ours = ours.assign(t=ours["t"].dt.tz_localize("UTC").dt.tz_convert(zone))
            ours = ours.assign(left=ours["left"].dt.tz_localize("UTC"))
            theirs = theirs.assign(seen=theirs["seen"].dt.tz_localize("UTC"))
        table = built(ours, theirs, **keys).rows.head(len(rows))
        return table.loc[rows["t"] <= now, [*history, "wind"]].to_numpy(float)

    np.testing.assert_array_equal(features(rows, weather), features(changed, stormy))


def as_of(ours, theirs, **keys):
    data = {"join": [{"source": "other.csv", "as_of": {"t": "seen"}}]}
    other = pd.DataFrame({"seen": theirs, "v": range(len(theirs))})
    return cells(built(pd.DataFrame({"t": ours, "y": 1.0}), other, data=data, **keys).rows["v"])


DAYS = ["2023-01-01", "2023-01-02", "2023-01-03"]
HOURS = [f"2023-01-01 {hour}:00" for hour in range(18, 24)]


@pytest.mark.parametrize(
    ("ours", "theirs", "zone", "expected"),
    [
        (["2023-01-01T21:30-03:00"], DAYS, None, [0]),
        (["2023-01-01 19:30:00 -0300"], HOURS, None, [1]),
        (["2023-01-01 19:30"], [f"{hour}-03:00" for hour in HOURS], None, [1]),
        (["2023-01-01T19:30-03:00"], [f"{hour}Z" for hour in HOURS], None, [4]),
        (["2023-01-01 19:30"], [f"{hour}Z" for hour in HOURS], "America/Sao_Paulo", [4]),
        (["2023-01-02T00:30Z"], DAYS, "America/Sao_Paulo", [0]),
        ([200412, 200503, 200701], [2005, 2006, 2007, 2008], None, [None, 0, 2]),
        ([2005, 2006], [200412, 200501, 200502, 200701], None, [1, 2]),
        ([1672617600_000, 1672617599_000], [1672531200, 1672617600, 1672704000], None, [1, 0]),
        ([20230102], DAYS, None, [1]),
        (["2021-Q2"], ["Mar/2021", "Abr/2021", "Mai/2021"], None, [1]),
        ([3, 7], [1, 5, 9], None, [0, 1]),
    ],
)
def test_as_of_compares_two_times_on_one_scale(ours, theirs, zone, expected):
    assert as_of(ours, theirs, split={"zone": zone}) == expected


@pytest.mark.parametrize("theirs", [DAYS, [44927, 44928]])
def test_as_of_stops_where_the_two_sides_count_differently(theirs):
    with pytest.raises(lacre.StudyError, match="as_of needs times on both sides"):
        as_of([1, 2, 3], theirs)


def test_a_forecasts_row_knows_all_of_its_own_period_and_nothing_later():
    polls = ["2020-01-01", "2020-01-31", "2020-02-01", "2020-03-15", "2020-04-01"]
    months = [202001, 202002, 202003]
    assert as_of(months, polls, split=BY_T) == [0, 2, 2]
    assert as_of(months, polls, split=BY_T, forecast={"ahead": 1}) == [1, 2, 3]


def test_a_file_keeps_each_times_local_day(write_study):
    stamps = pd.Series(pd.date_range("2021-03-20", periods=40, tz="Europe/Berlin"))
    rows = pd.DataFrame({"t": stamps, "y": np.arange(40.0)})
    keys = {"derive": {"day": "day(t)"}, "features": {"include": "day"}, "task": "regression"}
    path = write_study(rows, split={**BY_T, "test_from": "2021-04-10"}, **keys)
    found = lacre.check(path)
    assert (found.period, found.samples["train"].rows) == ("day", 21)
    from lacre.actions.check import check_study
    from lacre.study.loading import load_study

    check_study(load_study(path), None, None, "built.csv")
    assert pd.read_csv("built.csv")["day"].tolist() == stamps.dt.day.tolist()


def test_local_midnights_in_utc_need_their_zone():
    local = pd.Series(pd.date_range("2020-01-01", periods=24, freq="MS", tz="Europe/London"))
    rows, ahead = pd.DataFrame({"t": local.dt.tz_convert("UTC"), "y": range(24)}), {"ahead": 1}
    with pytest.raises(lacre.StudyError, match=r"split\.zone"):
        built(rows, split=BY_T, forecast=ahead)
    made = built(rows, split={**BY_T, "zone": "Europe/London"}, forecast=ahead)
    assert cells(made.labels) == [*range(1, 24), None]


@pytest.mark.parametrize("period", ["month", "1 month", "1 mês"])
def test_a_stated_period_gathers_times_and_a_duration_counts_as_its_periods(period):
    rows = flights(1).assign(t=lambda r: r["t"] + pd.to_timedelta(r.index * 3, "D"))
    history = {n: {"sum": "a", "over": over} for n, over in (("two", 2), ("same", "2 months"))}
    made = built(rows, split={**BY_T, "period": period}, features={"history": history}).rows
    month = rows["t"].dt.to_period("M")
    expected = month.map(rows.groupby(month)["a"].sum().rolling(2, 1).sum().shift())
    np.testing.assert_allclose(made[["two", "same"]], np.column_stack([expected] * 2))


def test_a_lag_of_a_year_is_the_same_date_and_needs_no_entity():
    days = pd.date_range("2019-01-01", "2021-03-05")
    rows = pd.DataFrame({"t": days, "y": np.arange(len(days)) * 1.0})
    made = built(rows, split=BY_T, features={"lags": {"y": ["1 year", 7]}}).rows
    expected = rows.set_index("t")["y"].reindex(days - pd.DateOffset(years=1))
    assert cells(made["y_lag1_year"]) == cells(expected)
    assert cells(made["y_lag7"]) == cells(rows["y"].shift(7))


def test_a_holiday_is_skipped_and_only_the_next_working_day_has_a_lag():
    days = pd.bdate_range("2023-01-02", "2023-03-06").drop(["2023-02-20", "2023-02-21"])
    rows = pd.DataFrame({"t": days, "y": np.arange(len(days)) * 1.0})
    keys = {"split": BY_T, "features": {"lags": {"y": 1}}}
    made = built(rows, **keys)
    assert cells(made.rows["y_lag1"]) == cells(rows["y"].shift())
    decided = Decided(Target("y", "regression"), made.line.axis)
    new = pd.DataFrame({"t": ["2023-03-07", "2023-03-08", "2023-03-09"]})
    filled, (problem,) = Lookups(study(**keys), lambda: Sources(rows), decided).fill(
        new, ["y_lag1"]
    )
    assert cells(filled["y_lag1"]) == [len(days) - 1, None, None]
    assert problem.cells.to_dict() == {1: "t '2023-03-08'", 2: "t '2023-03-09'"}


def test_epidemiological_weeks_follow_each_other_across_a_year_of_53():
    codes_ = [*range(201440, 201454), *range(201501, 201553), *range(201601, 201610)]
    made = built(pd.DataFrame({"t": codes_, "y": range(75)}), split=BY_T, forecast={"ahead": 1})
    assert cells(made.labels) == [*range(1, 75), None]


def spells(seed=0, count=400, last=2019):
    """Each leader has a row a year until they fall, with a chance of 0.15 a year."""
    rng = np.random.default_rng(seed)
    start = rng.integers(1980, last + 1, count)
    fall = start + rng.geometric(0.15, count) - 1
    rows = [
        (n, t, f)
        for n, (s, f) in enumerate(zip(start, fall, strict=True))
        for t in range(s, min(f, last) + 1)
    ]
    return pd.DataFrame(rows, columns=["unit", "t", "fall"]).eval("y = (t == fall) * 1")


def test_an_event_that_ends_its_entity_counts_except_at_the_tables_end():
    rows = spells()
    made = built(rows.drop(columns="fall"), entity="unit", split=BY_T, forecast={"within": 3})
    expected = (rows["fall"] <= rows["t"] + 3).astype(float)
    assert cells(made.labels) == cells(expected.where((rows["y"] == 0) & (rows["t"] <= 2016)))
    assert made.labels.mean() == pytest.approx(1 - 0.85**3, abs=0.04)


@pytest.mark.parametrize("forecast", [{"within": 3}, {"ahead": 2}, {"known_after": 3}])
def test_a_scoring_forecasts_from_the_latest_period_alone(forecast):
    rows = spells().drop(columns="fall")
    if "known_after" in forecast:
        rows["y"] = rows["y"].where(rows["t"] <= 2016)
    keys = {"entity": "unit", "split": BY_T, "forecast": forecast}
    asked = rows_to_forecast(study(**keys), built(rows, **keys))
    assert asked.tolist() == rows.index[rows["t"] == 2019].tolist()


def snapshots(months):
    rng, times = np.random.default_rng(0), pd.date_range("2023-01-01", periods=months, freq="MS")
    rows = pd.MultiIndex.from_product([range(40), times], names=["unit", "t"]).to_frame(False)
    return rows.assign(a=rng.normal(size=len(rows)), y=rng.integers(0, 2, len(rows)))


@pytest.mark.parametrize("wait", [3, "3 months", "90 days"])
@pytest.mark.parametrize("months", [8, 10, 14, 30])
def test_the_default_cut_offs_leave_room_for_the_horizon(months, wait):
    plan = study(entity="unit", split=BY_T, forecast={"known_after": wait})
    assert all(size.rows >= 40 for size in lacre.check(plan, snapshots(months)).samples.values())


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"features": {"history": {"h": {"sum": "a", "over": 5}}}}, "no step. Write a duration"),
        ({"forecast": {"ahead": "1 day"}}, r"Say what a period is, as in split\.period"),
        (
            {"forecast": {"ahead": "45 days"}, "split": {**BY_T, "period": "month"}},
            "no whole number",
        ),
        ({"forecast": {"known_after": "3 fortnights"}}, "is not a duration"),
        ({"forecast": {"known_at": "origin"}}, "must hold numbers or dates"),
        (
            {"forecast": {"known_at": "left"}, "features": {"include": "left"}},
            "cannot be a feature",
        ),
        ({"split": {**BY_T, "period": "monthly"}}, "is no period"),
        ({"split": {**BY_T, "zone": "America/Sao Paulo"}}, "Did you mean 'America/Sao_Paulo'"),
    ],
)
def test_a_length_of_time_that_could_be_misread_is_refused(keys, message):
    with pytest.raises(lacre.StudyError, match=message):
        lacre.check(study(**{"split": BY_T, "models": None, **keys}), flights(0))


def test_what_is_assumed_about_time_is_said(write_study):
    rows = flights(0)
    assert finding(
        lacre.check(study(split=BY_T, features=DELAYS, models=None), rows), "known_at_assumed"
    ).columns == ["recent"]
    told = lacre.check(
        study(split=BY_T, features=DELAYS, forecast={"known_at": "left"}, models=None), rows
    )
    assert "known_at_assumed" not in codes(told)
    assert (told.period, told.features) == ("none", ["origin", "a", "recent"])
    pd.DataFrame(
        {"seen": pd.date_range("2013-03-08", periods=99, freq="h", tz="UTC"), "wind": range(99)}
    ).to_csv("w.csv", index=False)
    data = {"join": [{"source": "w.csv", "as_of": {"t": "seen"}}]}
    assert (
        "'seen' has a time zone"
        in finding(lacre.check(write_study(rows, data=data)), "zone_assumed").message
    )
    assert "zone_assumed" not in codes(
        lacre.check(write_study(rows, data=data, split={"zone": "UTC"}))
    )


def test_a_file_with_a_column_a_year_is_held_until_it_is_unpivoted(write_study, tmp_path):
    rng, years = np.random.default_rng(0), list(range(1960, 1972))
    wide = pd.DataFrame(rng.random((8, 12)).round(2) * 100, columns=years).mask(
        rng.random((8, 12)) < 0.1
    )
    wide.insert(0, "Country Code", list("ABCDEFGH"))
    title = '"Data Source","World Development Indicators",\n\n"Last Updated Date","2024-06-28",\n\n'
    (tmp_path / "bank.csv").write_text(title + wide.to_csv(index=False).replace("\n", ",\n"))
    rows = wide.melt("Country Code", var_name="t", value_name="deaths")
    ours = rows[["Country Code", "t"]].assign(y=rng.normal(size=96))
    join = {"source": "bank.csv", "by": ["Country Code"]}
    for split in (BY_T, None):
        names = {"t": "t" if split else "year"}
        held = finding(
            lacre.check(
                write_study(ours.rename(columns=names), data={"join": [join]}, split=split)
            ),
            "future_columns",
        )
        assert held.holds
        assert held.columns == list(map(str, years[1:]))

    from lacre.reading.study_sources import read_sources
    from lacre.study.loading import load_study
    from lacre.table.building import build

    unpivot = {"names": "t", "values": "deaths"}
    join |= {"unpivot": unpivot, "by": ["Country Code", "t"]}
    path = write_study(ours, data={"join": [join]}, split=BY_T)
    assert "future_columns" not in codes(lacre.check(path))
    plan = load_study(path)
    np.testing.assert_allclose(
        build(plan, read_sources(plan, None, None)).rows["deaths"], rows["deaths"]
    )
    own = lacre.check(
        write_study(source="bank.csv", data={"unpivot": unpivot}, target="deaths", split=BY_T)
    )
    assert (own.rows, own.period) == (rows["deaths"].count(), "year")


@pytest.mark.parametrize(
    ("folder", "period", "rows_lost"),
    [
        ("coded_gap", "month", 2),
        ("workdays_gap", "working_day", 2),
        ("mm_yyyy", "month", 1),
        ("single_series_lags", "year", 1),
    ],
)
def test_a_saved_series_loses_only_the_targets_before_its_gap_and_its_end(
    real, folder, period, rows_lost
):
    found = lacre.check(next((real / "saved" / folder).glob("*.yaml")))
    assert (found.period, found.dropped) == (period, {"no_target": rows_lost})


@pytest.mark.slow
def test_a_forecast_says_which_period_it_predicts_on_every_route(home, write_study, mlflow_client):
    import mlflow

    rows = snapshots(30).assign(t=lambda r: r["t"].dt.year * 100 + r["t"].dt.month)
    rows["y"] = rows.groupby("unit")["a"].shift(12).fillna(0) * 10
    keys = {"entity": "unit", "split": BY_T, "forecast": {"ahead": "1 year"}, "models": "linear"}
    path = write_study(
        rows.query("unit > 0 or t < 202401"),
        backtest=None,
        score={"output": "out.csv"},
        **keys | {"forecast": {"ahead": "6 months"}},
    )
    result = lacre.run(path)
    lacre.promote(path, 1)
    final = pd.read_parquet(f"{result.run_dir}/validation_predictions.parquet")
    assert set(zip(final["t"], final["target_time"], final["ahead"], strict=True)) >= {
        (202412, 202506, 6)
    }
    lacre.score(path)
    served = mlflow.pyfunc.load_model(mlflow_client.get_model_version_download_uri("study", "1"))
    latest = rows.query("t == 202506 and unit > 0")
    for found in (pd.read_csv("out.csv"), lacre.predict(path, latest), served.predict(latest)):
        assert found[["target_time", "ahead"]].to_numpy().tolist() == [[202512, 6]] * 39
