import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.building import IN_TIME, built, cells
from support.tables import codes, finding, panel, study

import lacre
from lacre.columns.target import Target
from lacre.table.lookups import Lookups
from lacre.table.rows import Decided, Sources
from lacre.table.time import known_from, last_known, timeline_of

HISTORY = {
    "sum3": {"sum": "a", "over": 3},
    "mean_all": {"mean": "a"},
    "low": {"min": "a", "over": 2},
    "high": {"max": "a"},
    "seen": {"count": "a", "over": 4},
    "peace": {"since": "y"},
    "record": {"mean": "y", "over": 1, "per": "colour"},
    "everyone": {"sum": "y", "over": 2, "per": []},
    "faded": {"mean": "a", "half_life": 2},
}
FEATURES = {"history": HISTORY, "lags": {"a": [2], "y": [1]}}
MADE = [*HISTORY, "a_lag2", "y_lag1"]


def ragged(seed, entities=9, years=9):
    rng = np.random.default_rng(seed)
    rows = panel(entities, years, seed).sample(frac=0.85, random_state=rng).reset_index(drop=True)
    return rows.assign(a=rows["a"].mask(rng.random(len(rows)) < 0.2))


def by_hand(rows, row):
    own = rows[rows["unit"] == row.unit]

    def last(table, years, column):
        return table[table["year"].between(row.year - years, row.year - 1)][column]

    known = last(own, 99, "a").dropna()
    return [
        last(own, 3, "a").sum(min_count=1),
        last(own, 99, "a").mean(),
        last(own, 2, "a").min(),
        last(own, 99, "a").max(),
        last(own, 4, "a").count(),
        row.year - last(own[own["y"] == 1], 99, "year").max(),
        last(rows[rows["colour"] == row.colour], 1, "y").mean(),
        last(rows, 2, "y").sum(min_count=1),
        np.average(known, weights=2 ** ((own["year"][known.index] - row.year) / 2))
        if len(known)
        else np.nan,
        own[own["year"] == row.year - 2]["a"].max(),
        last(own, 1, "y").max(),
    ]


def test_history_is_what_plain_pandas_finds_row_by_row():
    rows = ragged(0)
    expected = np.array([by_hand(rows, row) for row in rows.itertuples()], dtype=float)
    found = built(rows, **IN_TIME, features=FEATURES).rows[MADE].to_numpy(float)
    np.testing.assert_allclose(found, expected)


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from([None, "within", "ahead", "known_after"]))
def test_nothing_in_a_period_or_later_changes_the_history_of_a_row_up_to_then(seed, forecast):
    rng, rows = np.random.default_rng(seed), ragged(seed)
    keys = {**IN_TIME, "features": FEATURES, "forecast": forecast and {forecast: 3}}
    year, other = rng.integers(2003, 2009), ragged(seed + 1, 12, 11)
    changed = pd.concat(
        [rows[rows["year"] <= year], other[other["year"] > year]], ignore_index=True
    )
    # With `ahead` and `within`, a row stands at its period's end, and so knows all of that period.
    unseen = year + (forecast in ("within", "ahead"))
    changed.loc[changed["year"] == unseen, "a"] = 1e9
    # A target that is known only after three periods belongs to the period in which it arrives.
    unknown = changed["year"] >= unseen - (2 if forecast == "known_after" else 0)
    changed.loc[unknown, "y"] = rng.integers(0, 2, unknown.sum())
    before, after = (
        built(table, **keys).rows.query(f"year <= {year}")[MADE].to_numpy(float)
        for table in (rows, changed)
    )
    np.testing.assert_array_equal(before, after)


def test_new_rows_get_the_same_history_alone_or_together_and_none_from_far_back():
    rows, plan = ragged(1), study(**IN_TIME, features=FEATURES)
    lookups = Lookups(plan, lambda: Sources(rows), Decided(Target("y", "binary", [0, 1])))
    new = pd.DataFrame(
        {"unit": ["u1", "U2", "u1", "new"], "year": [2010, 2005, 2050, 2010], "colour": "red"}
    )
    filled = lookups.fill(new, MADE)[0][MADE].to_numpy(float)
    lower = new.assign(unit=new["unit"].str.lower())
    np.testing.assert_allclose(filled, [by_hand(rows, row) for row in lower.itertuples()])
    alone = lookups.fill(new.iloc[[2]].astype("str"), MADE)[0]
    np.testing.assert_array_equal(alone[MADE].to_numpy(float)[0], filled[2])
    assert alone["y_lag1"].isna().all()
    with pytest.raises(lacre.StudyError, match="the rows lack 'colour', which 'record'"):
        lookups.fill(new.drop(columns="colour"), MADE)


def test_an_entity_without_a_past_is_a_problem_only_where_newcomers_are_rare():
    plan = study(**IN_TIME, features={"history": {"wins": {"sum": "y"}}})
    new, steady = pd.DataFrame({"unit": ["u1", "u 1"], "year": 2010}), panel(9, 9)
    changing = steady.assign(
        unit=steady["unit"].mask(steady.index % 2 == 0, steady.index.astype("str"))
    )
    for rows, expected in ((steady, [[1]]), (changing, [])):
        lookups = Lookups(
            plan, lambda rows=rows: Sources(rows), Decided(Target("y", "binary", [0, 1]))
        )
        assert [each.cells.index.tolist() for each in lookups.fill(new, ["wins"])[1]] == expected


def one_unit(values, **keys):
    rows = pd.DataFrame({"unit": "u", "year": range(2000, 2000 + len(values)), "y": values})
    return built(rows, **IN_TIME, **keys)


@pytest.mark.parametrize(
    ("values", "keys", "expected"),
    [
        ([0, 0, 0, 1, 0, 0, 1], {}, [0, 1, 1, 0, 1, None, None]),
        ([1, 1, 1, 0, 0, 1], {}, [1, 1, 0, 1, None, None]),
        ([0, 0, None, 1, 0, 0], {}, [None, None, 1, 0, None, None]),
        (["paz", "paz", "paz", "golpe", "paz"], {}, ["paz", "golpe", "golpe", None, None]),
        (["b", "a", "a", "c", "a"], {"positive": ["b", "c"]}, ["a", "b", "b", None, None]),
        ([0, 2, 1, 0, 0, 3], {}, [3, 1, 0, 3, None, None]),
        ([0, 2, 1, 0, 0, 3], {"task": "binary"}, [1, 1, 0, 1, None, None]),
    ],
)
def test_within_is_the_event_or_the_sum_and_blank_until_the_window_is_whole(values, keys, expected):
    made = one_unit(values, forecast={"within": 2}, **keys)
    assert cells(made.labels) == expected
    assert cells(made.rows["y_now"]) == values


def test_ahead_is_the_entitys_value_that_many_periods_later():
    rows = ragged(2)
    later = rows[["unit", "year", "y"]].eval("year = year - 2")
    expected = rows[["unit", "year"]].merge(later, how="left")["y"]
    assert cells(built(rows, **IN_TIME, forecast={"ahead": 2}).labels) == cells(expected)


def test_a_condition_on_todays_value_picks_rows_without_hiding_their_future():
    made = one_unit([0, 1, 0, 0, 1], forecast={"ahead": 1}, clean={"where": "y_now = 0"})
    assert cells(made.labels[made.own.wanted]) == [1, 0, 1]


def test_a_twin_without_a_target_or_that_clean_removes_does_not_block_lags():
    rows = panel(5, 6)
    twins = pd.concat([rows, rows.head(2).assign(y=None, a=9), rows.tail(2).assign(a=99)])
    keys = {**IN_TIME, "features": {"lags": {"a": 1}}, "clean": {"drop": {"a": 99}}}
    found = built(twins.astype({"y": float}), **keys).rows["a_lag1"].head(len(rows))
    assert cells(found) == cells(rows.groupby("unit")["a"].shift())


def dated(first, step, count, spread=0, units=30):
    """Each unit is seen once in each step, up to `spread` days after the step begins."""
    starts = pd.date_range(first, periods=count, freq=step)
    late = np.random.default_rng(0).integers(0, spread + 1, (units, count))
    return [starts + pd.to_timedelta(days, "D") for days in late]


@pytest.mark.parametrize(
    "times",
    [
        dated("2001-01-01", "YS", 8, 360),
        dated("2001-11-01", "YS-NOV", 8, 110),
        dated("2001-01-01", "QS", 8, 80),
        dated("2001-01-01", "MS", 14, 27),
        dated("2001-01-31", "ME", 14),
        dated("2024-01-01", "W-MON", 9, 6),
        dated("2024-01-01", "B", 15),
        dated("2024-01-01", "h", 30),
        dated("2002-10-01", "4YS-OCT", 5, 30),
        [pd.to_datetime(["2020-01-10", "2020-03-02", "2020-11-20", "2023-01-01"])] * 3,
        [[2014, 2018, 2022]] * 3,
        [[1994, 1998, 2001, 2006]] * 3,
        [[2000 + unit % 4 + 4 * turn for turn in range(5)] for unit in range(12)],
        [[202311, 202312, 202401, 202402]] * 3,
        [[20231, 20232, 20233, 20234, 20241, 20242]] * 3,
        [[2023.1, 2023.2, 2024.1, 2024.2]] * 3,
        [[0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]] * 3,
    ],
    ids=lambda times: str(times[0][1]),
)
def test_lag_1_is_the_entitys_previous_visit_whatever_the_calendar(times):
    rows = pd.concat(pd.DataFrame({"unit": unit, "year": own}) for unit, own in enumerate(times))
    rows = rows.reset_index(drop=True).assign(y=1, a=range(len(rows)))
    found = built(rows, **IN_TIME, features={"lags": {"a": 1}}).rows["a_lag1"]
    assert cells(found) == cells(rows.groupby("unit")["a"].shift())


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ([2001, 2002, 2003, 2005, 2006], [0, 1, 2, 4, 5]),
        ([202311, 202312, 202401, 202403], [0, 1, 2, 4]),
        (pd.to_datetime(["2010-10-03", "2014-10-05", "2018-10-07", "2026-10-04"]), [0, 1, 2, 4]),
    ],
)
def test_a_period_that_the_table_lacks_still_counts(times, expected):
    rows = pd.DataFrame({"unit": "u", "year": times})
    assert timeline_of(study(**IN_TIME), rows).periods.tolist() == expected


def test_a_target_is_known_once_its_horizon_has_passed():
    rows = pd.DataFrame({"unit": list("aaaab"), "year": [2004, 2001, 2002, 2003, 2004]})
    plan = study(**IN_TIME, forecast={"known_after": 2})
    line = timeline_of(plan, rows)
    known = pd.to_datetime(known_from(plan, line, rows), unit="s").round("s")
    assert known.year.tolist() == [2006, 2003, 2004, 2005, 2006]
    assert last_known(plan, line, rows).tolist() == [2, -1, -1, 1, -1]
    assert last_known(study(**IN_TIME), line, rows).tolist() == [3, -1, 1, 2, -1]


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_a_lag_that_overlaps_a_target_made_by_hand_gets_a_finding(task):
    rng, rows = np.random.default_rng(0), panel(40, 30, task=task)
    keys = {**IN_TIME, "features": {"lags": {"y": [1, 3]}}, "models": None}
    noise = rng.random((40, 33)) < 0.1 if task == "binary" else rng.normal(size=(40, 33))
    window = noise[:, 1:-2] + noise[:, 2:-1] + noise[:, 3:]
    overlapping = rows.assign(y=window.ravel() * 1)
    found = finding(lacre.check(study(**keys), overlapping), "lag_overlaps_target")
    assert found.columns == ["y_lag1"]
    assert "known_after: 3" in found.remedy
    declared = codes(lacre.check(study(**keys, forecast={"known_after": 3}), overlapping))
    assert "history_delayed" in declared
    assert "lag_overlaps_target" not in declared
    lasting = noise[:, 3:].cumsum(axis=1).ravel()
    lasting = rows.assign(y=lasting % 2 if task == "binary" else lasting)
    assert "lag_overlaps_target" not in codes(lacre.check(study(**keys), lasting))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"features": {"history": {"h": {"sum": "colour"}}}}, "sum needs numbers.*derive"),
        ({"features": {"history": {"h": {"sum": "aa"}}}}, "history.h 'aa' is not a column"),
        ({"features": {"history": {"h": {"sum": "a", "max": "a"}}}}, "give one of sum"),
        ({"features": {"history": {"h": {"sum": "h"}}}}, "cycle"),
        ({"forecast": {"within": 1, "ahead": 1}}, "give one of steps, ahead"),
        ({"forecast": {"within": 50}}, "seen for 50 more periods"),
        ({"forecast": {"within": 1}, "target": "colour"}, "needs an event or a number"),
        ({"forecast": {"ahead": 1}, "entity": []}, "forecast needs one row per entity"),
        ({"forecast": {"ahead": 1}, "split": {}}, "forecast needs a time split"),
    ],
)
def test_a_mistake_about_time_is_found_by_check(keys, message):
    with pytest.raises(lacre.StudyError, match=message):
        lacre.check(study(**{**IN_TIME, **keys}), panel(10))
