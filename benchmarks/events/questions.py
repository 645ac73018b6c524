"""Seven questions about lists of events, each with the features that an analyst would write.

Each function writes its tables into a folder, and returns the study's keys and the hand-written
features. Entities are thinned so that the whole benchmark takes minutes.
"""

import numpy as np
import pandas as pd

FOR_PUBLISHING_ONLY = ("grocery_visit", "baseball_home_runs")


def windows(name, entry, *overs):
    return {f"{name}_{over or 'ever'}".replace(" ", "_"): entry | {"over": over} for over in overs}


def saved(rows, folder, name):
    rows.to_parquet(folder / f"{name}.parquet", index=False)
    return str(folder / f"{name}.parquet")


def snapshots(entity, every, start, test_from, active=None):
    return {
        "entity": entity,
        "target": "y",
        "snapshots": {"every": every, "from": start, "active": active},
        "split": by_time("as_of", test_from),
    }


def by_time(column, test_from):
    sizes = {"train": 0.7, "test": 0.3}
    return {"by": "time", "column": column, "test_from": test_from, "sizes": sizes}


def shop(data, folder, outcome):
    rows = pd.read_csv(data / "events/cdnow.txt", sep=r"\s+")
    rows = rows[rows["customer_id"] % 12 == 0]
    rows["date"] = pd.to_datetime(rows["date"], format="%Y%m%d")
    keys = snapshots("customer_id", "month", "1997-04-01", "1998-01-01") | {
        "events": {"orders": {"source": saved(rows, folder, "orders"), "time": "date"}},
        "outcome": outcome | {"within": "90 days"},
    }
    history = {
        "recency": {"since": "orders"},
        "tenure": {"since_first": "orders"},
        "gap": {"gap": "orders"},
        "usual_order": {"mean": "orders.dollar_value"},
        "last_order": {"last": "orders.dollar_value"},
        "discs": {"sum": "orders.number_of_cds"},
        **windows("orders", {"count": "orders"}, "30 days", "90 days", "180 days", None),
        **windows("spent", {"sum": "orders.dollar_value"}, "90 days", None),
    }
    derive = {"rate": "orders_ever / (tenure + 30)", "overdue": "recency / (gap + 1)"}
    return keys, history, derive


def shop_return(data, folder):
    return shop(data, folder, {"any": "orders"})


def grocery(data, folder, outcome):
    rows = pd.read_parquet(data / "events/grocery_transactions.parquet")
    rows = rows[rows["household_id"] % 8 == 0]
    products = pd.read_parquet(data / "events/grocery_products.parquet")
    rows = rows.merge(products[["product_id", "department", "brand"]], how="left")
    source = saved(rows, folder, "lines")
    keys = snapshots("household_id", "2 weeks", "2017-02-26", "2017-09-24") | {
        "events": {"lines": {"source": source, "time": "transaction_timestamp"}},
        "outcome": outcome,
    }
    overs = ("7 days", "28 days", "84 days", None)
    history = {
        "recency": {"since": "lines"},
        "tenure": {"since_first": "lines"},
        "gap": {"gap": "lines"},
        "stores": {"distinct": "lines.store_id", "over": "84 days"},
        "products": {"distinct": "lines.product_id", "over": "84 days"},
        "discount": {"sum": "lines.retail_disc", "over": "84 days"},
        **windows("baskets", {"distinct": "lines.basket_id"}, *overs),
        **windows("spent", {"sum": "lines.sales_value"}, *overs),
    }
    derive = {
        "basket_size": "spent_ever / baskets_ever",
        "daily_spend": "spent_ever / (tenure + 7)",
        "momentum": "spent_28_days / (spent_84_days + 1)",
    }
    return keys, history, derive


def grocery_spend(data, folder):
    return grocery(data, folder, {"sum": "lines.sales_value", "within": "28 days"})


def grocery_visit(data, folder):
    return grocery(data, folder, {"any": "lines", "within": "7 days"})


def baseball(data, folder, outcome):
    people = pd.read_parquet(data / "events/baseball_people.parquet").iloc[::4]
    people = people[["playerID", "birthYear", "weight", "height", "bats", "throws"]]
    rows = pd.read_parquet(data / "events/baseball_batting.parquet")
    rows = rows[rows["playerID"].isin(people["playerID"]) & (rows["yearID"] >= 1960)]
    rows["ended"] = pd.to_datetime(rows.pop("yearID").astype(str) + "-12-31")
    keys = snapshots("playerID", "year", "1985-01-01", "2008-01-01", "1 year") | {
        "data": {"source": saved(people, folder, "people")},
        "events": {"seasons": {"source": saved(rows, folder, "seasons"), "time": "ended"}},
        "outcome": outcome | {"within": "1 year"},
    }
    history = {"career": {"since_first": "seasons"}, "teams": {"distinct": "seasons.teamID"}}
    for column in ("G", "AB", "H", "HR"):
        history |= windows(column, {"sum": f"seasons.{column}"}, "1 year", "3 years", None)
    for column in ("BB", "SO", "RBI"):
        history |= windows(column, {"sum": f"seasons.{column}"}, "1 year")
    derive = {
        "age": "year(as_of) - birthYear",
        "average": "H_1_year / (AB_1_year + 10)",
        "power": "HR_3_years / (AB_3_years + 50)",
    }
    return keys, history, derive


def baseball_stays(data, folder):
    return baseball(data, folder, {"any": "seasons"})


def baseball_home_runs(data, folder):
    return baseball(data, folder, {"sum": "seasons.HR"})


def coups(data, folder):
    panel = pd.read_csv(data / "domain/coups_next_year.csv").query("year < 2018")
    panel["asked"] = pd.to_datetime((panel.pop("year") + 1).astype(str))
    facts = ["elected", "age", "militarycareer", "tenure_months", "government", "prev_conflict"]
    attempts = pd.read_csv(data / "events/coup_attempts.csv").rename(columns={"ccode": "gwcode"})
    attempts["date"] = pd.to_datetime(attempts[["year", "month", "day"]])
    attempts["succeeded"] = attempts["coup"] - 1
    for rows in (panel, attempts):
        rows["region"] = "r" + (rows["gwcode"] // 100).astype(str)
    source = saved(attempts[["gwcode", "region", "date", "succeeded"]], folder, "attempts")
    keys = {
        "data": {"source": saved(panel[["gwcode", "asked", "region", *facts]], folder, "panel")},
        "entity": "gwcode",
        "target": "y",
        "split": by_time("asked", "1991-01-01"),
        "events": {"attempts": {"source": source, "time": "date"}},
        "outcome": {"any": "attempts", "within": "1 year"},
    }
    history = {
        "quiet": {"since": "attempts"},
        **windows("attempts", {"count": "attempts"}, "1 year", "5 years", "10 years", None),
        **windows("successes", {"sum": "attempts.succeeded"}, "10 years"),
        **windows("nearby", {"count": "attempts", "per": "region"}, "1 year", "5 years"),
    }
    return keys, history, {}


def flight_delay(data, folder):
    flights = pd.read_parquet(data / "events/flights.parquet").dropna(subset="dep_delay")
    due = pd.to_datetime(flights[["year", "month", "day", "hour"]])
    flights["asked"] = due - pd.Timedelta(hours=2)
    flights["left"] = due + pd.to_timedelta(flights["minute"] + flights["dep_delay"], unit="min")
    flights["y"], flights["weekday"] = (flights["dep_delay"] > 15).astype(int), due.dt.weekday
    hours = np.random.default_rng(0).choice(due.unique(), 240, replace=False)
    facts = ["origin", "carrier", "dest", "distance", "hour", "weekday", "asked", "left", "y"]
    weather = pd.read_parquet(data / "events/flights_weather.parquet")
    weather["seen"] = pd.to_datetime(weather[["year", "month", "day", "hour"]])
    weather = weather[["origin", "seen", "temp", "humid", "wind_speed", "precip", "visib"]]
    gone = flights[["origin", "carrier", "left", "dep_delay"]].iloc[::4]
    keys = {
        "data": {"source": saved(flights.loc[due.isin(hours), facts], folder, "flights")},
        "target": "y",
        "split": by_time("asked", "2013-09-01") | {"period": "hour"},
        "forecast": {"known_at": "left"},
        "events": {
            "gone": {"source": saved(gone, folder, "gone"), "time": "left", "by": "origin"},
            "sky": {"source": saved(weather, folder, "sky"), "time": "seen", "by": "origin"},
        },
    }
    delay = {"mean": "gone.dep_delay"}
    history = {
        **windows("delay", delay, "1 hour", "3 hours", "1 day"),
        **windows("late", {"share": "gone", "where": "dep_delay > 15"}, "3 hours"),
        **windows("traffic", {"count": "gone"}, "3 hours"),
        **windows("airline", delay | {"per": "carrier"}, "6 hours", "30 days"),
        **{name: {"last": f"sky.{name}"} for name in weather.columns[2:]},
        **windows("rain", {"sum": "sky.precip"}, "6 hours"),
    }
    return keys, history, {}


QUESTIONS = {
    each.__name__: each
    for each in (
        shop_return,
        grocery_spend,
        baseball_stays,
        coups,
        flight_delay,
        grocery_visit,
        baseball_home_runs,
    )
}
