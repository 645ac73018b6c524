"""The cost of building a table, against the same work written by hand in pandas.

    python benchmarks/building.py [ROWS ...]

Ten derived columns, one join and five history columns, on a panel of 25 years in shuffled order.
Times are CPU seconds, the least of three tries. Prints rows for docs/reference/performance.md.
"""

import sys
import time

import numpy as np
import pandas as pd

from lacre import Study
from lacre.table.building import build
from lacre.table.rows import Sources

YEARS = 25
STUDY = Study(
    data={"join": [{"source": "cities.csv", "by": "city"}]},
    target="y",
    entity="unit",
    split={"by": "time", "column": "year"},
    derive={
        "age": "date_diff('year', born, seen)",
        "days": "seen - born",
        "per_head": "spending / population",
        "log_spending": "ln(1 + spending)",
        "product": "a * b",
        "distance": "sqrt(a * a + b * b)",
        "larger": "greatest(a, b)",
        "band": "case when a < 0 then 'low' else 'high' end",
        "leftist": "party in ('p1', 'p2', 'p3')",
        "label": "party || '-' || city",
    },
    features={
        "history": {
            "last5": {"sum": "y", "over": 5},
            "mean_a": {"mean": "a"},
            "top_b": {"max": "b", "over": 3},
            "calm": {"since": "y"},
            "record": {"mean": "y", "over": 1, "per": "party"},
        }
    },
)


def tables(count):
    rng, place = np.random.default_rng(0), np.arange(count)
    cities = pd.DataFrame({"city": [f"c{n}" for n in range(5000)]})
    cities["population"] = rng.integers(1000, 10**6, len(cities))
    rows = pd.DataFrame(
        {
            "unit": place // YEARS,
            "year": 2000 + place % YEARS,
            "city": cities["city"].take(rng.integers(0, len(cities), count)).array,
            "party": pd.array(rng.choice([f"p{n}" for n in range(30)], count), dtype="str"),
            "born": pd.Timestamp("1950") + pd.to_timedelta(rng.integers(0, 9000, count), "D"),
            "seen": pd.Timestamp("2000") + pd.to_timedelta(rng.integers(0, 9000, count), "D"),
            "spending": rng.gamma(2, 900, count),
            "a": rng.normal(size=count),
            "b": rng.normal(size=count),
            "y": (rng.random(count) < 0.1).astype(int),
        }
    )
    return rows.sample(frac=1, random_state=0).reset_index(drop=True), cities


def by_hand(rows, cities):
    """It may take each unit to have every year, which Lacre may not."""
    t = rows.merge(cities, on="city", how="left", validate="m:1")
    t["age"] = t["seen"].dt.year - t["born"].dt.year
    t["days"] = (t["seen"] - t["born"]).dt.days
    t["per_head"] = t["spending"] / t["population"]
    t["log_spending"] = np.log1p(t["spending"])
    t["product"] = t["a"] * t["b"]
    t["distance"] = np.sqrt(t["a"] ** 2 + t["b"] ** 2)
    t["larger"] = np.maximum(t["a"], t["b"])
    t["band"] = np.where(t["a"] < 0, "low", "high")
    t["leftist"] = t["party"].isin(["p1", "p2", "p3"])
    t["label"] = t["party"] + "-" + t["city"]
    ordered = t[["unit", "year", "y", "a", "b"]].sort_values(["unit", "year"])
    unit = ordered["unit"]
    before = ordered.groupby("unit")[["y", "a", "b"]].shift()
    t["last5"] = before["y"].groupby(unit).rolling(5, min_periods=1).sum().droplevel(0)
    t["mean_a"] = before["a"].groupby(unit).cumsum() / ordered.groupby("unit").cumcount()
    t["top_b"] = before["b"].groupby(unit).rolling(3, min_periods=1).max().droplevel(0)
    t["calm"] = (
        ordered["year"] - (ordered["year"] - 1).where(before["y"] == 1).groupby(unit).ffill()
    )
    record = t.groupby(["party", "year"], as_index=False).agg(record=("y", "mean"))
    return t.merge(record.assign(year=record["year"] + 1), on=["party", "year"], how="left")


def by_lacre(rows, cities):
    return build(STUDY, Sources(rows, [cities])).rows


def timed(work, *given):
    spent = []
    for _ in range(3):
        start = time.process_time()
        result = work(*given)
        spent.append(time.process_time() - start)
    return min(spent), result


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or (250_000, 500_000, 1_000_000)):
        sources = tables(size)
        (ours, built), (theirs, expected) = timed(by_lacre, *sources), timed(by_hand, *sources)
        pd.testing.assert_frame_equal(built, expected[list(built)], check_dtype=False)
        print(
            f"| Building {size:,} rows, against pandas by hand | {ours:.2f} s | {theirs:.2f} s | "
            f"{ours / theirs:.2f} | 1.5 |",
            flush=True,
        )
