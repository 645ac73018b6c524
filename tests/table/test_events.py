"""Events, snapshots and outcomes. Every expected value comes from plain pandas, row by row."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.building import cells
from support.tables import codes, finding

import lacre
from lacre.columns.target import Target
from lacre.table.building import build
from lacre.table.lookups import Lookups
from lacre.table.rows import Decided, Sources
from lacre.table.windows import Records

DAY = pd.Timedelta("1D")
PURCHASES = {"purchases": {"source": "purchases.csv", "time": "at"}}
SHOP = {
    "entity": "customer",
    "events": PURCHASES,
    "snapshots": {"every": "month"},
    "target": "y",
    "outcome": {"any": "purchases", "within": "90 days", "where": "amount > 0"},
}
HISTORY = {
    "n": {"count": "purchases", "over": "60 days"},
    "refunds": {"count": "purchases", "where": "amount < 0"},
    "share": {"share": "purchases", "where": "kind = 'a'", "over": "1 year"},
    **{
        how: {how: "purchases.amount", "over": "3 months"}
        for how in ("sum", "mean", "min", "max", "std", "trend")
    },
    "kinds": {"distinct": "purchases.kind", "over": 2},
    "last": {"last": "purchases.amount"},
    **{how: {how: "purchases"} for how in ("since", "since_first", "gap")},
    "nearby": {"count": "purchases", "over": "30 days", "per": "region"},
    "all": {"mean": "purchases.amount", "over": "1 week", "per": []},
    **{
        f"faded_{how}": {how: "purchases.amount", "half_life": "30 days"} for how in ("sum", "mean")
    },
    "faded_refunds": {"count": "purchases", "where": "amount < 0", "half_life": "30 days"},
}


def purchases(seed, count=160, unit="D"):
    rng, steps = np.random.default_rng(seed), {"D": 365, "h": 365 * 24}[unit]
    rows = pd.DataFrame(
        {"customer": rng.integers(0, 12, count), "kind": rng.choice(list("abcd"), count)}
    )
    rows["at"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, steps, count), unit)
    rows["amount"] = np.where(rng.random(count) < 0.1, np.nan, rng.normal(20, 20, count).round(2))
    return rows.drop_duplicates(["customer", "at"]).reset_index(drop=True)


def customers():
    return pd.DataFrame({"customer": range(14), "region": list("NS") * 7})


def shop(events, entities=None, **keys):
    sources = Sources(
        pd.DataFrame() if entities is None else entities, [], {"purchases": Sources(events)}
    )
    return lacre.Study(**{**SHOP, **keys}), sources


def table(events, entities=None, **keys):
    return build(*shop(events, entities, **keys)).rows


def by_hand(events, customer, as_of):
    past = events[events["at"] < as_of].sort_values("at")
    own = past[past["customer"] == customer]

    def last(rows, **length):
        return rows[rows["at"] >= as_of - pd.DateOffset(**length)]

    recent = last(own, months=3).dropna()
    days = (recent["at"] - as_of) / DAY
    dated = (events["at"] == events["at"].dt.normalize()).all()  # a date counts from its day's end
    left = 0.5 ** (((as_of - own["at"]) / DAY - dated) / 30)
    return [
        len(last(own, days=60)),
        (own["amount"] < 0).sum(),
        (last(own, years=1)["kind"] == "a").mean(),
        *recent["amount"].agg(["sum", "mean", "min", "max", "std"]),
        np.polyfit(days, recent["amount"], 1)[0] if len(recent) > 1 else np.nan,
        last(own, months=2)["kind"].nunique(),
        [np.nan, *own["amount"].dropna()][-1],
        (as_of - own["at"].max()) / DAY,
        (as_of - own["at"].min()) / DAY,
        own["at"].diff().mean() / DAY if len(own) > 1 else np.nan,
        (last(past, days=30)["customer"] % 2 == customer % 2).sum(),
        last(past, weeks=1)["amount"].mean(),
        (left * own["amount"]).sum(),
        (left * own["amount"]).sum() / (left[own["amount"].notna()].sum() or np.nan),
        left[own["amount"] < 0].sum(),
    ]


@pytest.mark.parametrize("unit", ["D", "h"])
def test_each_summary_of_events_is_what_plain_pandas_finds(unit):
    events = purchases(0, unit=unit)
    rows = table(events, customers(), features={"history": HISTORY})[::3]
    expected = [by_hand(events, row.customer, row.as_of) for row in rows.itertuples()]
    np.testing.assert_allclose(rows[list(HISTORY)].to_numpy(float), expected, rtol=1e-4, atol=1e-6)


@settings(max_examples=8)
@given(st.integers(0, 10**6), st.sampled_from("Dh"), st.integers(3, 11))
def test_no_event_at_or_after_a_rows_time_changes_its_features(seed, unit, month):
    events, now = purchases(seed, unit=unit), pd.Timestamp(2020, month, 1)
    other = purchases(seed + 1, 300, unit).query("at >= @now")
    at_once = events.head(9).assign(at=now, amount=-1e6)
    changed = pd.concat([events.query("at < @now"), other, at_once]).sample(
        frac=1, random_state=seed
    )
    before, after = (
        table(each.reset_index(drop=True), customers(), features={"history": HISTORY})
        .query(f"as_of <= '{now}'")
        .drop(columns="y")
        for each in (events, changed)
    )
    pd.testing.assert_frame_equal(before, after)


def test_a_window_of_thousands_of_events_is_summed_like_a_short_one():
    events = purchases(4, 9000, "h")
    history = {how: {how: "purchases.amount", "per": []} for how in ("sum", "min")}
    rows = table(events, features={"history": history}).drop_duplicates("as_of")
    expected = [events["amount"][events["at"] < t].agg(list(history)) for t in rows["as_of"]]
    np.testing.assert_allclose(rows[list(history)], expected)


def test_events_a_microsecond_apart_keep_their_order_among_centuries():
    times = pd.Timestamp("1970-01-02") + pd.to_timedelta(np.arange(3000)[::-1] - 1500, "us")
    ticks = (times - pd.Timestamp(0)).total_seconds().to_numpy()
    records = Records(np.zeros(3001, int), np.append(ticks, 1e12))
    window = records.window(np.zeros(3000, int), np.full(3000, -np.inf), ticks)
    assert records.count(window, np.ones(3001)).tolist() == list(range(3000))[::-1]


def test_a_row_that_is_asked_alone_gets_the_features_that_it_has_in_the_table():
    study, sources = shop(purchases(1, 2000, "h"), customers(), features={"history": HISTORY})
    made = build(study, sources)
    lookups = Lookups(
        study, lambda: sources, Decided(Target("y", "binary", [False, True]), made.line.axis)
    )
    for at in (5, 77):
        row = made.rows.iloc[[at]].reset_index(drop=True)
        filled, failed = lookups.fill(row[["customer", "as_of"]].astype("str"), HISTORY)
        np.testing.assert_array_equal(
            filled[list(HISTORY)].to_numpy(float), row[list(HISTORY)].to_numpy(float)
        )
        assert failed == []


@pytest.mark.parametrize(
    ("snapshots", "steps", "active"),
    [
        ({"every": "month"}, pd.date_range("2020-02-01", "2020-12-31", freq="MS"), 999),
        (
            {"every": "week", "active": "30 days"},
            pd.date_range("2020-01-06", "2020-12-31", freq="W-MON"),
            30,
        ),
        (
            {"every": "10 days", "from": "2020-03-05", "to": "2020-06-03"},
            pd.date_range("2020-03-05", "2020-06-03", freq="10D"),
            999,
        ),
        (
            {"every": "quarter", "from": "2020-02-15"},
            pd.to_datetime(["2020-02-15", "2020-05-15", "2020-08-15", "2020-11-15"]),
            999,
        ),
    ],
)
def test_a_snapshot_has_each_entity_that_has_had_an_event(snapshots, steps, active):
    events = purchases(2)
    events = pd.concat([events, events.head(1).assign(at=pd.Timestamp("2020-12-30"))]).query(
        "at <= '2020-12-30'"
    )
    expected = [
        (customer, step)
        for step in steps
        for customer in sorted(
            set(events["customer"][events["at"].between(step - active * DAY, step - DAY)])
        )
    ]
    rows = table(events.reset_index(drop=True), snapshots=snapshots)
    assert list(zip(rows["customer"], rows["as_of"], strict=True)) == expected


@pytest.mark.parametrize("how", ["any", "count", "sum", "mean", "min", "max"])
def test_an_outcome_takes_the_events_from_the_rows_time_until_the_window_closes(how):
    events = purchases(3)
    of = "purchases" if how in ("any", "count") else "purchases.amount"
    rows = table(events, outcome={how: of, "within": "45 days", "where": "amount > 0"})

    def expected(row):
        if row.as_of + 44 * DAY > events["at"].max():
            return np.nan
        coming = events["at"].between(row.as_of, row.as_of + 44 * DAY)
        return events["amount"][
            coming & (events["customer"] == row.customer) & (events["amount"] > 0)
        ].agg(how)

    found = rows["y"].to_numpy(float, na_value=np.nan)
    np.testing.assert_allclose(found, np.array([*map(expected, rows.itertuples())], dtype=float))
    assert 0 < np.isnan(found).sum() < len(found)


def test_a_time_in_the_entitys_table_is_blank_until_it_has_passed():
    facts = customers().assign(
        left=pd.Timestamp("2020-06-01"), deathYear=2020, born=1980, size=2021
    )
    study, sources = shop(purchases(0), facts, derive={"gone": '"left" is not null'})
    made = build(study, sources)
    rows = made.rows
    assert (rows["gone"] == (rows["as_of"] > "2020-06-01")).all()
    assert rows["deathYear"][rows["as_of"] < "2021"].isna().all()
    assert rows[["born", "size"]].notna().all(axis=None)
    lookups = Lookups(
        study, lambda: sources, Decided(Target("y", "binary", [False, True]), made.line.axis)
    )
    sent = facts.head(2).assign(as_of=["2020-03-01", "2020-09-01"])
    assert cells(lookups.fill(sent, ["left"])[0]["left"]) == [None, pd.Timestamp("2020-06-01")]


@pytest.mark.parametrize("trusted", [[], ["left"]])
def test_so_it_is_in_a_table_of_entities_that_is_joined_to_the_users_own_rows(trusted):
    asked = pd.DataFrame({"customer": 1, "t": pd.date_range("2020-04-01", periods=4, freq="MS")})
    facts = customers().assign(left=pd.Timestamp("2020-05-15"), ended=pd.Timestamp("2020-05-15"))
    study = lacre.Study(
        entity="customer",
        events=PURCHASES,
        target="y",
        derive={"y": "ended < t + interval 1 month"},
        data={"join": [{"source": "customers.csv", "by": ["customer"]}]},
        split={"by": "time", "column": "t"},
        features={"trusted": trusted},
    )
    sources = Sources(asked, [facts], {"purchases": Sources(purchases(0))})
    made, known = build(study, sources), [bool(trusted)] * 2 + [True] * 2
    assert made.rows["left"].notna().tolist() == known
    assert made.rows["y"].tolist() == [False, True, True, True]
    decided = Decided(Target("y", "binary", [False, True]), made.line.axis)
    lookups = Lookups(study, lambda: sources, decided)
    for sent in (asked, asked.merge(facts)):
        assert lookups.fill(sent, ["left"])[0]["left"].notna().tolist() == known
    assert lookups.fill(asked[["customer"]], ["left"])[0]["left"].notna().all()


def test_another_name_for_each_entity_is_no_feature_but_its_description_is(write_study):
    rng, people = np.random.default_rng(0), np.arange(300)
    words = ["likes", "old", "new", "jazz", "and", "rock", "buys", "often", "for", "friends"]
    about = [" ".join(rng.choice(words, 8)) for _ in people]
    facts = {"customer": people, "login": [f"u{n}x" for n in people], "about": about}
    pd.DataFrame(facts).assign(region=list("NS") * 150, left="2030-01-01").to_csv(
        "study.csv", index=False
    )
    events = purchases(0, 3000)
    events["customer"] = rng.choice(people, len(events))
    found = lacre.check(write_shop(write_study, events, data={}))
    assert (set(found.features), finding(found, "unique_text").columns) == (
        {"about", "region"},
        ["login"],
    )


def test_events_join_a_panel_and_take_the_region_that_their_entity_had_by_then():
    panel = pd.DataFrame(
        {"country": list("AAABBB"), "year": [2000, 2001, 2002] * 2, "region": list("NNNSNN")}
    )
    coups = pd.DataFrame(
        {
            "ccode": list("BBAAZ"),
            "on": pd.to_datetime(
                ["2000-05-01", "2001-12-31", "2002-01-01", "2002-12-31", "2001-01-01"]
            ),
        }
    )
    study = lacre.Study(
        target="y",
        entity="country",
        split={"by": "time", "column": "year"},
        events={"coups": {"source": "coups.csv", "by": {"country": "ccode"}, "time": "on"}},
        outcome={"count": "coups", "within": "1 year"},
        features={"history": {"near": {"count": "coups", "over": 2, "per": "region"}}},
    )
    made = build(study, Sources(panel, [], {"coups": Sources(coups)}))
    assert cells(made.labels) == [0, 0, 2, 1, 1, 0]
    assert cells(made.rows["near"]) == [0, 0, 1, 0, 0, 1]


def test_a_season_is_not_known_until_it_is_over():
    seasons = pd.DataFrame(
        {"customer": 1, "at": [2000, 2001, 2002, 2003], "amount": [1.0, 2, 4, 8]}
    )
    keys = {
        "snapshots": {"every": "year", "from": "2001-07-01"},
        "outcome": {"sum": "purchases.amount", "within": "1 year"},
    }
    rows = table(seasons, features={"history": {"so_far": {"sum": "purchases.amount"}}}, **keys)
    assert (cells(rows["so_far"]), cells(rows["y"])) == ([1, 3, 7], [2, 4, None])


def write_shop(write_study, bought, **keys):
    bought.to_csv("purchases.csv", index=False)
    path = write_study(**{**SHOP, "models": "logistic", **keys})
    if "data" not in keys:
        path.write_text(path.read_text().replace('"source": "study.csv"', ""))
    return path


def test_check_counts_the_events_that_take_no_part(write_study):
    events = purchases(0, 90)
    customers().iloc[1:].to_csv("study.csv", index=False)
    untimed = events.tail(3).assign(at=None, customer=5)
    found = lacre.check(write_shop(write_study, pd.concat([events, untimed]), data={}))
    assert f"{(events['customer'] == 0).sum()} events" in finding(found, "events_unmatched").message
    assert "3 events" in finding(found, "events_without_time").message
    assert (found.period, found.positive, found.columns["as_of"]) == ("month", True, "date")
    assert "events_begin_late" not in codes(found)


@pytest.mark.parametrize(
    "keys",
    [
        {"outcome": {"sum": "purchases.amount", "within": "30 days"}, "models": "linear"},
        {"outcome": {"any": "purchases", "within": "30 days", "where": "amount > 0"}},
    ],
)
def test_a_word_among_the_amounts_of_events_is_not_lost_in_silence(write_study, keys):
    events = purchases(0).astype({"amount": object})
    events.loc[[3, 9], "amount"] = "about 12"
    lost = finding(lacre.check(write_shop(write_study, events, **keys)), "words_in_numbers")
    assert lost.columns == ["purchases.amount"]
    assert "'about 12' (2 in all)" in lost.message
    assert "events.purchases.missing" in lost.remedy
    listed = {"purchases": PURCHASES["purchases"] | {"missing": ["about 12"]}}
    study = write_shop(write_study, events, events=listed, **keys)
    assert "words_in_numbers" not in codes(lacre.check(study))


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"at": 44566}, "'at' in events.purchases holds plain numbers, such as '44566'"),
        ({"customer": None}, "no event has both a time and 'customer'"),
    ],
)
def test_events_that_cannot_give_snapshots_are_refused_with_the_cause(write_study, cells, cause):
    with pytest.raises(lacre.StudyError, match=cause):
        lacre.check(write_shop(write_study, purchases(0).assign(**cells)))


def test_a_finding_about_the_events_own_join_names_that_join(write_study):
    pd.DataFrame({"kind": list("abc"), "rate": [1, 2, 3]}).to_csv("kinds.csv", index=False)
    joined = PURCHASES["purchases"] | {"join": [{"source": "kinds.csv", "by": ["kind"]}]}
    history = {"history": {"rates": {"sum": "purchases.rate"}}}
    study = write_shop(
        write_study, purchases(0, 90), events={"purchases": joined}, features=history
    )
    assert "In events.purchases.join[1]," in finding(lacre.check(study), "join_unmatched").message


def test_rows_from_before_the_list_begins_are_pointed_out(write_study):
    rows = pd.MultiIndex.from_product(
        [range(12), pd.date_range("2019-01-01", "2020-12-01", freq="MS")], names=["customer", "t"]
    )
    rows.to_frame(False).assign(a=1).to_csv("study.csv", index=False)
    keys = {
        "snapshots": None,
        "split": {"by": "time", "column": "t"},
        "data": {},
        "outcome": {"any": "purchases", "within": 1},
    }
    assert (
        "144 earlier rows"
        in finding(
            lacre.check(write_shop(write_study, purchases(0), **keys)), "events_begin_late"
        ).message
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"snapshots": {"every": "1 second"}}, r"would make 3\d\d,\d{3},\d{3} rows.*longer step"),
        ({"snapshots": {"every": "month", "to": 2019}}, "would make no row"),
        ({"snapshots": {"every": 3}}, "need a unit"),
        ({"entity": None}, "snapshots needs an entity"),
        ({"snapshots": None, "data": {}}, "events needs a time split"),
        ({"forecast": {"ahead": 1}}, "leave forecast out"),
        ({"outcome": {"any": "purchase", "within": 1}}, "Did you mean 'purchases'"),
        ({"outcome": {"sum": "purchases", "within": 1}}, "sum needs a column"),
        (
            {"outcome": {"any": "purchases", "within": "5 years"}},
            "events go on for another 5 years",
        ),
        ({"features": {"history": {"h": {"sum": "purchases.amont"}}}}, "Did you mean 'amount'"),
        ({"features": {"history": {"h": {"sum": "purchases.kind"}}}}, "sum needs numbers"),
        (
            {"features": {"history": {"h": {"count": "purchases", "where": "amout > 1"}}}},
            "h.where.*Did you mean",
        ),
        (
            {"events": {"purchases": {"source": "purchases.csv", "time": "when"}}},
            "events.purchases: time 'when' is not",
        ),
        (
            {"events": {"purchases": {"source": "purchases.csv", "time": "kind"}}},
            "must hold numbers or dates",
        ),
        (
            {"events": {"purchases": {"source": "nowhere.csv", "time": "at"}}},
            "events.purchases: .*nowhere",
        ),
    ],
)
def test_a_mistake_about_events_is_named(write_study, keys, message):
    with pytest.raises(lacre.StudyError, match=message):
        lacre.check(write_shop(write_study, purchases(0), **keys))


def test_one_mistyped_year_does_not_pass_for_years_without_events():
    events = purchases(0)
    events.loc[0, "at"] = pd.Timestamp("2202-03-01")
    with pytest.raises(lacre.StudyError, match=r"2202-03-01.*until"):
        table(events)
    complete = {"purchases": {**PURCHASES["purchases"], "until": "2020-12-31"}}
    rows = build(lacre.Study(**{**SHOP, "events": complete}), shop(events)[1]).rows
    assert rows["as_of"].max() == pd.Timestamp("2021-01-01")


def test_the_tables_own_past_takes_the_same_summaries():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "t": range(2000, 2030),
            "a": rng.normal(size=30),
            "k": rng.choice(list("xyz"), 30),
            "y": 1.0,
        }
    )
    history = {how: {how: "a", "over": 4} for how in ("std", "trend", "last")}
    history |= {
        "kinds": {"distinct": "k", "over": 3},
        "xs": {"sum": "a", "where": "k = 'x'"},
        "was": {"last": "k"},
    }
    found = build(
        lacre.Study(target="y", split={"by": "time", "column": "t"}, features={"history": history}),
        Sources(rows),
    ).rows
    past = rows["a"].shift()
    np.testing.assert_allclose(found["std"], past.rolling(4, 2).std())
    np.testing.assert_allclose(
        found["trend"][4:], past.rolling(4).apply(lambda v: np.polyfit(range(4), v, 1)[0])[4:]
    )
    assert cells(found["last"]) == cells(past)
    assert cells(found["was"]) == cells(rows["k"].shift())
    assert cells(found["kinds"]) == [rows["k"][max(n - 3, 0) : n].nunique() for n in range(30)]
    np.testing.assert_allclose(found["xs"], past.where(rows["k"].shift() == "x").expanding(1).sum())
